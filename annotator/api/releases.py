"""Frozen versions of the dataset."""

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import fields
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator.access import project_for, signed_in
from annotator.actions.releases import start_release
from annotator.api.fields import percent_field
from annotator.api.paging import paginate, paginated, query_filters
from annotator.api.serializers import JobSerializer, job_started, validated_strictly
from annotator.corpus.release.contents import ReleaseOptions
from annotator.models import Release, Role


class RecipeSerializer(Serializer):
    name = fields.RegexField(r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=60, help_text="Such as v1.0.")
    dev_percent = percent_field(50, default=ReleaseOptions.dev_percent)
    test_percent = percent_field(
        50, default=ReleaseOptions.test_percent, help_text="A context with a split in the project keeps it."
    )
    seed = fields.IntegerField(
        min_value=0,
        max_value=2**31,
        default=ReleaseOptions.seed,
        help_text="With the seed and shares of an earlier release, its contexts keep their splits.",
    )
    licence = fields.CharField(max_length=200, allow_blank=True, default="", help_text="For the data card.")


class ReleaseSerializer(Serializer):
    id = fields.IntegerField()
    name = fields.CharField()
    sha256 = fields.CharField()
    summary = fields.DictField(help_text="Its recipe, its splits' sizes, what it left out, and agreement for a paper.")
    author = fields.CharField(source="author.username", allow_null=True)
    created = fields.DateTimeField()
    download = fields.SerializerMethodField()

    def get_download(self, release: Release) -> str:
        return reverse("api-release-file", args=[release.project.slug, release.pk])


class ReleaseFilterSerializer(Serializer):
    name = fields.CharField(source="name__iexact", max_length=60, required=False)


@paginated(ReleaseSerializer, ReleaseFilterSerializer)
@extend_schema(methods=["POST"], request=RecipeSerializer, responses={202: JobSerializer})
@api_view(["GET", "POST"])
def releases(request: Request, slug: str) -> Response:
    """The project's releases, newest first.
    POST: Start a release. It is listed once its job is done.
    """
    project = project_for(request.user, slug, Role.LEAD)
    if request.method == "GET":
        found = project.releases.filter(**query_filters(request, ReleaseFilterSerializer)).select_related("author")
        return paginate(found.order_by("-pk"), request, ReleaseSerializer)
    job = start_release(
        project, ReleaseOptions(**validated_strictly(RecipeSerializer, request.data)), signed_in(request.user)
    )
    return job_started(job)


@extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
@api_view(["GET"])
def release_file(request: Request, slug: str, id: int) -> FileResponse:
    """Download a release."""
    release = get_object_or_404(project_for(request.user, slug, Role.LEAD).releases, pk=id)
    return FileResponse(release.archive.open("rb"), as_attachment=True, content_type="application/zip")
