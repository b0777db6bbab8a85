"""A line on every page of a project while its first model is on the way."""

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from annotator.access import project_for
from annotator.models import Project, Role
from mlbackend.queries.loop_status import first_model_activity


def banner(project: Project) -> str:
    doing = first_model_activity(project)
    return render_to_string("model/activity.html", {"project": project, "doing": doing}) if doing else ""


def refreshed_banner(request: HttpRequest, slug: str) -> HttpResponse:
    return HttpResponse(banner(project_for(request.user, slug, Role.ANNOTATOR)))
