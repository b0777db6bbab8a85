"""Lists of jobs and the audit log: a project's for its leads, and all for the administrator."""

from drf_spectacular.utils import extend_schema
from rest_framework import fields
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator.access import project_for, project_or_installation
from annotator.api.paging import paginate, paginated, query_filters
from annotator.api.serializers import JobSerializer
from annotator.models import Job, Role
from annotator.queries import activity
from annotator.queries.health import health


class ListedJobSerializer(JobSerializer):
    project = fields.CharField(source="project.slug", allow_null=True)
    author = fields.CharField(source="author.username", allow_null=True, help_text="None where nobody asked for it.")
    attempt = fields.IntegerField()
    created = fields.DateTimeField()
    finished = fields.DateTimeField(allow_null=True)


class AnyJobSerializer(ListedJobSerializer):
    pass


class JobFilterSerializer(Serializer):
    state = fields.ChoiceField(Job.State.values, required=False)
    kind = fields.CharField(max_length=30, required=False)


class AuditEntrySerializer(Serializer):
    id = fields.IntegerField()
    created = fields.DateTimeField()
    project = fields.CharField(source="project_name", allow_blank=True, help_text="Its name at the time.")
    actor = fields.CharField(allow_blank=True)
    channel = fields.CharField(help_text="page, api, job or command")
    action = fields.CharField()
    detail = fields.CharField(allow_blank=True)


class AnyAuditEntrySerializer(AuditEntrySerializer):
    pass


class AuditFilterSerializer(Serializer):
    actor = fields.CharField(max_length=150, required=False)
    action = fields.CharField(max_length=40, required=False, help_text="Such as round.saved, or just round.")
    words = fields.CharField(max_length=200, required=False)


class WorkersSerializer(Serializer):
    workers = fields.DictField(child=fields.IntegerField(), help_text="How many are alive, by queue.")
    broker = fields.BooleanField(allow_null=True, help_text="Whether they reach it.")
    troubles = fields.ListField(child=fields.CharField())


@paginated(ListedJobSerializer, JobFilterSerializer)
@api_view(["GET"])
def jobs(request: Request, slug: str) -> Response:
    """A project's jobs, the latest first."""
    project = project_for(request.user, slug, Role.LEAD)
    return paginate(activity.jobs(project, **query_filters(request, JobFilterSerializer)), request, ListedJobSerializer)


@paginated(AnyJobSerializer, JobFilterSerializer)
@api_view(["GET"])
def all_jobs(request: Request) -> Response:
    """All jobs, for the administrator."""
    everywhere = project_or_installation(request.user, None)
    return paginate(activity.jobs(everywhere, **query_filters(request, JobFilterSerializer)), request, AnyJobSerializer)


@paginated(AuditEntrySerializer, AuditFilterSerializer)
@api_view(["GET"])
def audit_log(request: Request, slug: str) -> Response:
    """Who did what in a project, the latest first."""
    project = project_for(request.user, slug, Role.LEAD)
    entries = activity.audit_entries(project, **query_filters(request, AuditFilterSerializer))
    return paginate(entries, request, AuditEntrySerializer)


@paginated(AnyAuditEntrySerializer, AuditFilterSerializer)
@api_view(["GET"])
def whole_audit_log(request: Request) -> Response:
    """Who did what anywhere, for the administrator. It has accounts and deleted projects too."""
    everywhere = project_or_installation(request.user, None)
    entries = activity.audit_entries(everywhere, **query_filters(request, AuditFilterSerializer))
    return paginate(entries, request, AnyAuditEntrySerializer)


@extend_schema(responses=WorkersSerializer)
@api_view(["GET"])
def workers(request: Request, slug: str) -> Response:
    """Whether there are workers to run the project's jobs."""
    project_for(request.user, slug, Role.LEAD)
    return Response(WorkersSerializer(health()).data)
