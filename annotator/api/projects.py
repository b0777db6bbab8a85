"""Projects, their imports, exports and agreement, and the jobs that do those."""

from django.db.models import OuterRef, Subquery
from django.http import FileResponse, Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotator import access
from annotator.actions import file_jobs
from annotator.actions.agreement import refresh_report
from annotator.actions.demo import create_demo
from annotator.actions.importing.pipeline import ImportOptions
from annotator.actions.projects import create_project, update_settings
from annotator.api import serializers
from annotator.api.paging import paginate, paginated
from annotator.jobs.queue import cancel
from annotator.models import Role, SchemeVersion
from annotator.queries.agreement import BLIND, scope_named
from annotator.queries.submissions import Selection
from annotator.schemes import built_in


@paginated(serializers.ProjectSerializer, OpenApiParameter("name", description="A part of it."))
@extend_schema(methods=["POST"], request=serializers.ProjectSerializer, responses={201: serializers.ProjectSerializer})
@api_view(["GET", "POST"])
def projects(request: Request) -> Response:
    """The projects that you are in, by name.
    POST: Create a project, with a built-in scheme or your own. You must lead one already.
    """
    if request.method == "GET":
        latest = SchemeVersion.objects.filter(project=OuterRef("pk")).order_by("-number").values("number")[:1]
        found = access.projects_for(request.user).filter(name__icontains=request.query_params.get("name", "")[:101])
        return paginate(found.annotate(latest_number=Subquery(latest)), request, serializers.ProjectSerializer)
    creator, given = (
        access.project_creator(request.user),
        serializers.validated(serializers.ProjectSerializer, request.data),
    )
    created = create_project(given["name"], serializers.own_scheme(given) or built_in(given["scheme"]), creator)
    return Response(serializers.ProjectSerializer(created).data, 201)


@extend_schema(request=serializers.DemoSerializer, responses={201: serializers.ProjectSerializer})
@api_view(["POST"])
def demo(request: Request) -> Response:
    """Add a demo project, with invented texts and model-labelled marks."""
    creator, given = (
        access.project_creator(request.user),
        serializers.validated(serializers.DemoSerializer, request.data),
    )
    return Response(serializers.ProjectSerializer(create_demo(creator, given["scheme"])).data, 201)


@extend_schema(responses=serializers.ProjectSerializer)
@api_view(["GET"])
def project(request: Request, slug: str) -> Response:
    """One project."""
    return Response(serializers.ProjectSerializer(access.project_for(request.user, slug, Role.ANNOTATOR)).data)


@extend_schema(request=serializers.SettingsSerializer, responses=serializers.SettingsSerializer)
@api_view(["GET", "PATCH"])
def project_settings(request: Request, slug: str) -> Response:
    """The share held out for testing, and how long a lease lasts.
    PATCH: Change the settings.
    """
    found = access.project_for(request.user, slug, Role.LEAD)
    if request.method == "PATCH":
        given = serializers.validated_strictly(serializers.SettingsSerializer, request.data)
        update_settings(found, **{**serializers.SettingsSerializer(found).data, **given})
    return Response(serializers.SettingsSerializer(found).data)


@extend_schema(request=serializers.ImportSerializer, responses=serializers.JOB_STARTED)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def imports(request: Request, slug: str) -> Response:
    """Upload files, to be imported in the background."""
    found = access.project_for(request.user, slug, Role.LEAD)
    given = serializers.validated(serializers.ImportSerializer, request.data)
    started = file_jobs.start_import(found, given.pop("files"), ImportOptions(**given), access.signed_in(request.user))
    return serializers.job_started(started)


@extend_schema(request=serializers.ImportOptionsSerializer, responses=serializers.JOB_STARTED)
@api_view(["POST"])
def retry_import(request: Request, id: int) -> Response:
    """Import a failed job's files again, with these options on top of its own. See its `result.question`."""
    stopped = access.job_for(request.user, id)
    given = serializers.ImportOptionsSerializer(data=request.data, partial=True)
    given.is_valid(raise_exception=True)
    started = file_jobs.retry_import(stopped, given.validated_data, access.signed_in(request.user))
    return serializers.job_started(started)


@extend_schema(request=serializers.ExportSerializer, responses=serializers.JOB_STARTED)
@api_view(["POST"])
def exports(request: Request, slug: str) -> Response:
    """Start an export. When its job is done, `download` is where to get the file."""
    found = access.project_for(request.user, slug, Role.LEAD)
    given = serializers.validated(serializers.ExportSerializer, request.data)
    selection = Selection(found, given["origin"], given["split"], include_unmarked=given["include_unmarked"])
    author = access.signed_in(request.user)
    started = file_jobs.start_export(selection, given["format"], author, by_annotator=given["by_annotator"])
    return serializers.job_started(started)


@extend_schema(
    parameters=[OpenApiParameter("scope", description="blind, assisted or a round's name")],
    responses=serializers.AgreementSerializer,
)
@api_view(["GET"])
def agreement(request: Request, slug: str) -> Response:
    """The latest agreement figures, at once. If they are behind the work, a job is started to bring them up to date.

    To see the contexts behind a figure, give its `evidence` to the search of contexts.
    """
    found = access.project_for(request.user, slug, Role.ADJUDICATOR)
    report, updating = refresh_report(scope_named(found, request.query_params.get("scope", BLIND)))
    described = serializers.JobSerializer(updating).data if updating else None
    return Response({"figures": report and report.figures, "computed": report and report.created, "job": described})


@extend_schema(responses=serializers.JobSerializer)
@api_view(["GET"])
def job(request: Request, id: int) -> Response:
    """A job's state, progress and result."""
    return Response(serializers.JobSerializer(access.job_for(request.user, id)).data)


@extend_schema(request=None, responses=serializers.JobSerializer)
@api_view(["POST"])
def cancel_job(request: Request, id: int) -> Response:
    """Cancel a job."""
    cancel(found := access.job_for(request.user, id))
    return Response(serializers.JobSerializer(found).data)


@extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
@api_view(["GET"])
def job_file(request: Request, id: int) -> FileResponse:
    """The file that an export wrote. It is kept for a week."""
    if not (path := file_jobs.exported_file(access.job_for(request.user, id))):
        raise Http404("This job has no file, or no longer.")
    return FileResponse(path.open("rb"), as_attachment=True, content_type="application/octet-stream")
