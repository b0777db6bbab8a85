"""Exports, imports and deletes whole projects."""

from drf_spectacular.utils import extend_schema
from rest_framework import fields
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator import access
from annotator.actions.backup import project_deletion, project_export, project_import
from annotator.api.serializers import JOB_STARTED, job_started, validated
from annotator.models import Role


class ProjectImportSerializer(Serializer):
    file = fields.FileField()
    name = fields.CharField(max_length=100, default="", allow_blank=True, help_text="By default the one that it had.")


class ProjectDeletionSerializer(Serializer):
    confirm = fields.CharField(help_text="The project's name.")


@extend_schema(request=None, responses=JOB_STARTED)
@api_view(["POST"])
def archives(request: Request, slug: str) -> Response:
    """Write the whole project, with its history, to one file. When the job is done, `download` is where to get it."""
    project = access.project_for(request.user, slug, Role.LEAD)
    return job_started(project_export.start_export(project, access.signed_in(request.user)))


@extend_schema(request=ProjectImportSerializer, responses=JOB_STARTED)
@api_view(["POST"])
@parser_classes([MultiPartParser])
def project_imports(request: Request) -> Response:
    """For the administrator: make a new project from an archive. The job's `result.project` is its slug."""
    author = project_import.require_administrator(access.signed_in(request.user))
    given = validated(ProjectImportSerializer, request.data)
    return job_started(project_import.start_import(given["file"], given["name"], author))


@extend_schema(request=ProjectDeletionSerializer, responses=JOB_STARTED)
@api_view(["POST"])
def deletion(request: Request, slug: str) -> Response:
    """Delete the project for good. Once it has gone it answers 404, as does the job for all but the administrator."""
    project = access.project_for(request.user, slug, Role.LEAD)
    typed = validated(ProjectDeletionSerializer, request.data)["confirm"]
    return job_started(project_deletion.start_deletion(project, typed, access.signed_in(request.user)))
