"""Projects, and what their leads do."""

from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotator import access
from annotator.actions import adjudication, transfers
from annotator.actions.agreement import refresh
from annotator.actions.importing import ImportOptions
from annotator.actions.people import invite
from annotator.actions.projects import create_project
from annotator.api import serializers as shapes
from annotator.api.paging import page_of, paged
from annotator.api.values import Settlement, body, json_body
from annotator.jobs.queue import cancel
from annotator.models import Role, Split
from annotator.queries.agreement import BLIND, scope_named
from annotator.queries.editor import context_state
from annotator.queries.work import Selection, submissions_of
from annotator.schemes import built_in

_STARTED = {202: shapes.JobSerializer, 400: shapes.ErrorSerializer}


@paged(shapes.ProjectSerializer)
@extend_schema(methods=["POST"], request=shapes.ProjectSerializer, responses={201: shapes.ProjectSerializer})
@api_view(["GET", "POST"])
def projects(request: Request) -> Response:
    """The projects that you are in. Leads may create more."""
    if request.method == "GET":
        return page_of(access.projects_for(request.user), request, shapes.ProjectSerializer)
    if not access.may_create_projects(request.user):
        raise PermissionDenied("Only a lead can create a project.")
    given = shapes.checked(shapes.ProjectSerializer, request.data)
    created = create_project(given["name"], built_in(given["scheme"]), access.signed_in(request.user))
    return Response(shapes.ProjectSerializer(created).data, 201)


@extend_schema(responses=shapes.ProjectSerializer)
@api_view(["GET"])
def project(request: Request, slug: str) -> Response:
    return Response(shapes.ProjectSerializer(access.project_for(request.user, slug, Role.ANNOTATOR)).data)


@extend_schema(responses=shapes.SchemeVersionSerializer)
@api_view(["GET"])
def scheme(request: Request, slug: str, number: int) -> Response:
    """One version of the project's scheme. A setting that has its default value is left out."""
    version = get_object_or_404(access.project_for(request.user, slug, Role.ANNOTATOR).schemes, number=number)
    return Response(shapes.SchemeVersionSerializer(version).data)


@extend_schema(request=shapes.InvitationSerializer, responses={201: shapes.InvitationSerializer})
@api_view(["POST"])
def invitations(request: Request, slug: str) -> Response:
    """A link with which anyone can join the project, until it expires."""
    found = access.project_for(request.user, slug, Role.LEAD)
    role = Role(shapes.checked(shapes.InvitationSerializer, request.data)["role"])
    invitation = invite(found, role, access.signed_in(request.user))
    url = request.build_absolute_uri(reverse("join", args=[invitation.code]))
    return Response({"role": role.value, "url": url, "expires": invitation.expires}, 201)


@paged(shapes.ContextSummarySerializer, OpenApiParameter("split", enum=Split.values))
@api_view(["GET"])
def contexts(request: Request, slug: str) -> Response:
    """In import order."""
    found = access.project_for(request.user, slug, Role.ADJUDICATOR).contexts.order_by("pk")
    if (split := request.query_params.get("split")) is not None:
        found = found.filter(split=split) if split in Split.values else found.none()
    return page_of(found, request, shapes.ContextSummarySerializer)


@extend_schema(responses=shapes.ContextWorkSerializer)
@api_view(["GET"])
def context(request: Request, number: int) -> Response:
    """A context with everyone's submitted work, and its gold."""
    found = access.context_for(request.user, number)
    annotations = shapes.SubmissionSerializer(submissions_of(found), many=True).data
    return Response(
        {"context": context_state(found), "annotations": annotations, "gold": found.gold and found.gold.markup}
    )


@extend_schema(request=json_body(Settlement), responses={204: None, 400: shapes.ErrorSerializer})
@api_view(["PUT"])
def gold(request: Request, number: int) -> Response:
    """Settle the context. Earlier gold stays in its history."""
    found, given = access.context_for(request.user, number), body(request, Settlement)
    adjudication.settle(found, given.revisions, access.signed_in(request.user), given.markup)
    return Response(status=204)


@extend_schema(request=shapes.ImportSerializer, responses=_STARTED)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def imports(request: Request, slug: str) -> Response:
    """Upload files, to be imported in the background."""
    found = access.project_for(request.user, slug, Role.LEAD)
    given = shapes.checked(shapes.ImportSerializer, request.data)
    started = transfers.start_import(found, given.pop("files"), ImportOptions(**given), access.signed_in(request.user))
    return Response(shapes.JobSerializer(started).data, 202)


@extend_schema(request=shapes.ImportOptionsSerializer, responses=_STARTED)
@api_view(["POST"])
def retry_import(request: Request, id: int) -> Response:
    """Import a failed job's files again, with these options on top of its own. See its `result.question`."""
    stopped = access.job_for(request.user, id)
    given = shapes.ImportOptionsSerializer(data=request.data, partial=True)
    given.is_valid(raise_exception=True)
    started = transfers.retry_import(stopped, given.validated_data, access.signed_in(request.user))
    return Response(shapes.JobSerializer(started).data, 202)


@extend_schema(request=shapes.ExportSerializer, responses=_STARTED)
@api_view(["POST"])
def exports(request: Request, slug: str) -> Response:
    """Start an export. When its job is done, `download` is where to get the file."""
    found = access.project_for(request.user, slug, Role.LEAD)
    given = shapes.checked(shapes.ExportSerializer, request.data)
    selection, author = Selection(found, given["origin"], given["split"]), access.signed_in(request.user)
    started = transfers.start_export(selection, given["format"], author, by_annotator=given["by_annotator"])
    return Response(shapes.JobSerializer(started).data, 202)


@extend_schema(
    parameters=[OpenApiParameter("scope", description="blind, assisted or a round's name")],
    responses=shapes.AgreementSerializer,
)
@api_view(["GET"])
def agreement(request: Request, slug: str) -> Response:
    """The latest figures, at once. If they are behind the work, a job is started to bring them up to date."""
    found = access.project_for(request.user, slug, Role.ADJUDICATOR)
    report, updating = refresh(scope_named(found, request.query_params.get("scope", BLIND)))
    described = shapes.JobSerializer(updating).data if updating else None
    return Response({"figures": report and report.figures, "computed": report and report.created, "job": described})


@extend_schema(responses=shapes.JobSerializer)
@api_view(["GET"])
def job(request: Request, id: int) -> Response:
    return Response(shapes.JobSerializer(access.job_for(request.user, id)).data)


@extend_schema(request=None, responses=shapes.JobSerializer)
@api_view(["POST"])
def cancel_job(request: Request, id: int) -> Response:
    cancel(found := access.job_for(request.user, id))
    return Response(shapes.JobSerializer(found).data)


@extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
@api_view(["GET"])
def job_file(request: Request, id: int) -> FileResponse:
    """The file that an export wrote. It is kept for a week."""
    if not (path := transfers.exported_file(access.job_for(request.user, id))):
        raise Http404("This job has no file, or no longer.")
    return FileResponse(path.open("rb"), as_attachment=True, content_type="application/octet-stream")
