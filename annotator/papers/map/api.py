from typing import Any

from django.db.models import QuerySet
from django.http import Http404, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import project_for, signed_in
from annotator.api.fields import ShareField, id_field
from annotator.api.paging import paginate, paginated
from annotator.api.serializers import JobSerializer, job_started, validated
from annotator.corpus.errors import InputError
from annotator.models import Job, Project, Role
from annotator.papers.map import actions, download
from annotator.papers.map.models import MapRow
from annotator.papers.map.rows import BY_MODEL, BY_PEOPLE, Filters, matching
from annotator.papers.map.views import streamed
from mlbackend.queries.learning import current_model


class MapFilterSerializer(serializers.Serializer):
    words = serializers.CharField(max_length=500, allow_blank=True, required=False)
    by = serializers.ChoiceField([BY_MODEL, BY_PEOPLE], required=False)
    linked = serializers.BooleanField(required=False)
    sure = ShareField(required=False, help_text="The least confidence.")
    paper = id_field(required=False)


class MapQuerySerializer(MapFilterSerializer):
    search = id_field(required=False, help_text="The job of a finished search by meaning.")


class MapRowSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    paper = serializers.CharField()
    title = serializers.CharField()
    section = serializers.CharField()
    page = serializers.IntegerField(allow_null=True)
    marked_by = serializers.ChoiceField([BY_MODEL, BY_PEOPLE])
    model = serializers.IntegerField(allow_null=True)
    confidence = serializers.FloatField(allow_null=True)
    sentence = serializers.CharField()
    sentence_start = serializers.IntegerField(help_text="Offsets count in the paper's text.")
    marks = serializers.ListField(child=serializers.DictField(), help_text="The anchor, then its parts.")
    linked = serializers.ListField(child=serializers.DictField())
    number = serializers.IntegerField(allow_null=True, help_text="Of the context that it is from, or was sent to.")

    def to_representation(self, row: MapRow) -> dict[str, Any]:
        return {**download.described(row), "number": row.context_id}


class MapStatusSerializer(serializers.Serializer):
    papers = serializers.IntegerField()
    unmarked = serializers.IntegerField(help_text="Papers that the current model has yet to mark.")
    marking = JobSerializer(allow_null=True, help_text="The model's latest job.")
    updating = JobSerializer(allow_null=True, help_text="Set while people's rows are behind their work.")


class MeaningSerializer(MapFilterSerializer):
    question = serializers.CharField(max_length=500)


def _chosen(request: Request, project: Project) -> QuerySet[MapRow]:
    given, ranked = validated(MapQuerySerializer, request.query_params), None
    actions.refresh_people(project)
    if "search" in given:
        search = get_object_or_404(project.jobs, kind="map-search", pk=given.pop("search"))
        if search.state != Job.State.DONE:
            raise InputError("That search has not finished.")
        ranked = search.result["rows"]
    return matching(project, Filters(**given), ranked)


@extend_schema(methods=["GET"], parameters=[MapQuerySerializer])
@paginated(MapRowSerializer)
@extend_schema(methods=["POST"], request=None, responses={202: JobSerializer})
@api_view(["GET", "POST"])
def rows(request: Request, slug: str) -> Response:
    """Search the map's rows.
    POST: Have the current model mark the papers. That is done in jobs of a minute that each name the `next_job`.
    """
    project = project_for(request.user, slug, Role.LEAD)
    if request.method == "GET":
        return paginate(_chosen(request, project), request, MapRowSerializer)
    return job_started(actions.start_mining(project, signed_in(request.user)))


@extend_schema(responses=MapStatusSerializer)
@api_view(["GET"])
def status(request: Request, slug: str) -> Response:
    """How far the map is up to date."""
    project = project_for(request.user, slug, Role.LEAD)
    model, papers = current_model(project), project.papers.count()
    parts = {
        "papers": papers,
        "unmarked": actions.unmined(model).count() if model else papers,
        "marking": project.last_job("mine"),
        "updating": actions.refresh_people(project),
    }
    return Response(MapStatusSerializer(parts).data)


@extend_schema(request=MeaningSerializer, responses={202: JobSerializer})
@api_view(["POST"])
def search(request: Request, slug: str) -> Response:
    """Start a search by meaning. When its job is done, give the job's id to the map as `search`."""
    project, given = project_for(request.user, slug, Role.LEAD), validated(MeaningSerializer, request.data)
    job = actions.search_by_meaning(project, given.pop("question"), Filters(**given), signed_in(request.user))
    return job_started(job)


_SENT = inline_serializer("SentContext", {"number": serializers.IntegerField(), "id": serializers.CharField()})


@extend_schema(request=None, responses=_SENT)
@api_view(["POST"])
def send(request: Request, slug: str, id: int) -> Response:
    """Have the context around this row marked next."""
    row = get_object_or_404(project_for(request.user, slug, Role.LEAD).map_rows, pk=id)
    context = actions.send_for_annotation(row)
    return Response({"number": context.pk, "id": context.key})


@extend_schema(
    parameters=[MapQuerySerializer, OpenApiParameter("extension", location="path", enum=list(download.CONTENT_TYPES))],
    responses={(200, kind.partition(";")[0]): OpenApiTypes.BINARY for kind in download.CONTENT_TYPES.values()},
)
@api_view(["GET"])
def file(request: Request, slug: str, extension: str) -> StreamingHttpResponse:
    """All the rows that match, as csv or jsonl."""
    project = project_for(request.user, slug, Role.LEAD)
    if extension not in download.CONTENT_TYPES:
        raise Http404
    return streamed(_chosen(request, project), project, extension)
