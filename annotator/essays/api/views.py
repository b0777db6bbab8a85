"""Feedback against a project's ideal explanation, and edits to that ideal."""

from dataclasses import asdict
from typing import Any

import msgspec
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.exceptions import APIException
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import context_for, project_for, signed_in
from annotator.actions.schemes import SchemeConflict
from annotator.api.paging import paginate, paginated
from annotator.api.serializers import ErrorSerializer, JobSerializer, SchemeVersionSerializer, validated
from annotator.corpus.errors import InputError
from annotator.corpus.markup import Span
from annotator.corpus.text import Text
from annotator.essays import queries
from annotator.essays.actions import feedback as actions
from annotator.essays.actions.ideal import save_ideal
from annotator.essays.api import serializers
from annotator.essays.class_summary import ClassSummary
from annotator.essays.feedback import Part
from annotator.essays.ideal import Edit
from annotator.essays.metadata import student_name
from annotator.models import Job, Project, Role


class _Conflict(APIException):
    status_code = 409


def _job(job: Job | None) -> Any:
    return job and JobSerializer(job).data


def _part(part: Part) -> dict[str, Any]:
    link = {"type": part.type, "source": part.source, "target": part.target}
    return {"id": part.id, "concept": None if part.is_link else part.source, "link": link if part.is_link else None}


def _feedback(project: Project, text: Text, marks: queries.Marks) -> dict[str, Any]:
    def words(mentions: tuple[tuple[Span, ...], ...]) -> list[list[dict[str, Any]]]:
        return [[{"fragments": one.fragments, "words": text.quote(one.fragments)} for one in ends] for ends in mentions]

    feedback = queries.ideal_of(project).feedback(marks.markup)
    return {
        "marked_by": marks.name,
        "model": marks.model_number,
        "text": text.content,
        "parts": [
            _part(one.part) | {"state": one.state, "mentions": words(one.mentions), "contrary": words(one.contrary)}
            for one in feedback.findings
        ],
        "longest_chain": feedback.chain.concepts,
        "is_longest": feedback.chain.is_longest,
    }


def _roll(project: Project, given: dict[str, Any]) -> ClassSummary:
    may_lag = given.pop("may_lag")
    report, job = actions.refresh_report(project)
    if (job and not may_lag) or not report:
        raise _Conflict("The essays are being summed up. Ask again when the class's feedback has no `job`.")
    return queries.Filters(**given).narrowed(project, report.roll)


@extend_schema(parameters=[serializers.FeedbackFilterSerializer], responses=serializers.ClassFeedbackSerializer)
@api_view(["GET"])
def of_class(request: Request, slug: str) -> Response:
    """How many essays have each part of the ideal explanation."""
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    filters = queries.Filters(**validated(serializers.FeedbackFilterSerializer, request.query_params))
    report, job = actions.refresh_report(project)
    roll = filters.narrowed(project, report.roll) if report else None
    counts = roll.counts(queries.ideal_of(project)) if roll else []
    marking = project.last_job(actions.MARK_CLASS)
    answer = {
        "essays": len(roll.entries) if roll else None,
        "marked_by_model": sum(entry.by == "model" for entry in roll.entries) if roll else None,
        "parts": [_part(one.part) | {name: n for name, n in asdict(one).items() if name != "part"} for one in counts],
        "groups": report.groups if report else [],
        "model": queries.model_status_of(project)._asdict(),
    }
    return Response(answer | {"job": _job(job), "marking": _job(marking)})


@paginated(serializers.EssaySummarySerializer, serializers.EssayFilterSerializer, refusals={409: ErrorSerializer})
@api_view(["GET"])
def essays(request: Request, slug: str) -> Response:
    """The marked essays, or those in which a part is present, missing, reversed or extra."""
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    given = validated(serializers.EssayFilterSerializer, request.query_params)
    id, state = given.pop("part", ""), given.pop("state")
    roll = _roll(project, given)
    parts = {part.id: part for part in (*queries.ideal_of(project).parts, *(part for part, _ in roll.findings))}
    if id and id not in parts:
        raise InputError("There is no such part. Take its id from the class's feedback.")
    entries: Any = roll.having(parts[id], state) if id else roll.entries
    response = paginate(entries, request, serializers.EntrySerializer)
    response.data["results"] = [
        {"number": entry.id, "id": essay.key, "student": student_name(essay.metadata), "metadata": essay.metadata}
        | {"marked_by": entry.by, **roll.totals(entry)}
        for entry, essay in queries.essays_of(response.data["results"])
    ]
    return response


@extend_schema(
    parameters=[serializers.TableFilterSerializer],
    responses={(200, "text/csv"): OpenApiTypes.STR, 409: ErrorSerializer},
)
@api_view(["GET"])
def table(request: Request, slug: str) -> StreamingHttpResponse:
    """A row for each essay, and a column for each part."""
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    roll = _roll(project, validated(serializers.TableFilterSerializer, request.query_params))
    headers = {"Content-Disposition": content_disposition_header(True, f"{project.slug}-feedback.csv")}
    return StreamingHttpResponse(actions.table_lines(project, roll), "text/csv; charset=utf-8", headers=headers)


@extend_schema(request=None, responses={202: JobSerializer})
@api_view(["POST"])
def mark_class(request: Request, slug: str) -> Response:
    """Have the current model mark the essays that nobody has. The class's feedback shows the job as `marking`."""
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    return Response(_job(actions.start_marking_class(project, signed_in(request.user))), 202)


@extend_schema(methods=["GET"], parameters=[serializers.MarksSerializer], responses=serializers.EssayAnswerSerializer)
@extend_schema(methods=["POST"], request=None, responses={202: JobSerializer})
@api_view(["GET", "POST"])
def of_essay(request: Request, number: int) -> Response:
    """The feedback on one essay. A POST has the current model mark it."""
    context = context_for(request.user, number)
    if request.method == "POST":
        return Response(_job(actions.start_marking_essay(context, signed_in(request.user))), 202)
    queries.ideal_of(context.project)
    name = validated(serializers.MarksSerializer, request.query_params).get("marks", "")
    marks = queries.version_named(queries.versions_of(context), name)
    feedback = marks and _feedback(context.project, context.text, marks)
    return Response({"feedback": feedback, "job": _job(actions.marking_of(context))})


@extend_schema(request=serializers.PasteSerializer, responses={202: JobSerializer})
@api_view(["POST"])
def paste(request: Request, slug: str) -> Response:
    """Have the current model mark an essay that doesn't join the project. Its feedback is kept for a day."""
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    text = validated(serializers.PasteSerializer, request.data)["text"]
    return Response(_job(actions.paste(project, text, signed_in(request.user))), 202)


@extend_schema(responses=serializers.EssayAnswerSerializer)
@api_view(["GET"])
def pasted(request: Request, slug: str, id: int) -> Response:
    """The feedback on a pasted essay, by the id of its job."""
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    essay = actions.pasted_essay(job := get_object_or_404(project.jobs, kind=actions.PASTED, pk=id))
    return Response({"feedback": essay and _feedback(project, essay.text, essay.marks), "job": _job(job)})


@extend_schema(request=serializers.IdealEditsSerializer, responses={201: SchemeVersionSerializer, 409: ErrorSerializer})
@api_view(["POST"])
def edit_ideal(request: Request, slug: str) -> Response:
    """Change the concepts and the ideal links, all or nothing, as one new version of the scheme."""
    project = project_for(request.user, slug, Role.LEAD)
    given = validated(serializers.IdealEditsSerializer, request.data)
    edits = msgspec.convert(given["edits"], list[Edit])
    try:
        version = save_ideal(project, edits, given["based_on"], signed_in(request.user), given["note"])
    except SchemeConflict as error:
        raise _Conflict(str(error)) from error
    return Response(SchemeVersionSerializer(version).data, 201)
