"""Jobs with their workers, and the audit log: a project's for its leads, and everything for the administrator."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotator.access import project_or_installation
from annotator.models import Job, Worker
from annotator.queries import activity
from annotator.queries.health import health
from annotator.views.paging import page_of

_SHOWN = {"": "Asked for, or in trouble", "all": "All", "failed": "Failed"}


class AuditForm(forms.Form):
    words = forms.CharField(required=False, max_length=200, widget=forms.SearchInput)
    actor = forms.CharField(label="Who", required=False, max_length=150, widget=forms.SearchInput)


def jobs(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    project = project_or_installation(request.user, slug)
    shown = request.GET.get("show", "") if request.GET.get("show") in _SHOWN else ""
    found = activity.jobs(project, state=Job.State.FAILED if shown == "failed" else "", routine=bool(shown))
    parts = {
        "project": project,
        "page": page_of(found, request, 20),
        "filters": _SHOWN,
        "shown": shown,
        "health": health(),
        "workers": Worker.objects.alive().order_by("queue", "started"),
    }
    return render(request, "activity/jobs.html", parts)


def audit_log(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    project, form = project_or_installation(request.user, slug), AuditForm(request.GET, label_suffix="")
    form.is_valid()
    page = page_of(activity.audit_entries(project, **form.cleaned_data), request, 50)
    return render(request, "activity/audit.html", {"project": project, "page": page, "form": form})
