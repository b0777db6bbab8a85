"""The page that makes and lists releases."""

from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotator.access import project_for, signed_in
from annotator.actions.cached_counts import cached_count
from annotator.actions.flags import pending_reindex
from annotator.actions.releases import start_release
from annotator.corpus.release.contents import ReleaseOptions
from annotator.models import Job, Role
from annotator.queries.adjudication import backlog
from annotator.queries.search import flagged
from annotator.views.forms import bind_form, percent_field, run_if_valid


class ReleaseForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="Such as v1.0.")
    dev_percent = percent_field("Dev (%)", maximum=50, initial=ReleaseOptions.dev_percent)
    test_percent = percent_field(
        "Test (%)",
        "Drawn by source. A context that was imported into a split, or set aside for testing, stays there.",
        maximum=50,
        initial=ReleaseOptions.test_percent,
    )
    seed = forms.IntegerField(
        min_value=0,
        max_value=2**31,
        initial=ReleaseOptions.seed,
        help_text="With the seed and shares of an earlier release, its contexts keep their splits.",
    )
    licence = forms.CharField(max_length=200, required=False, help_text="For the data card, such as CC BY 4.0.")


def releases(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    under_way = project.jobs.filter(kind="release", state__in=Job.ACTIVE).count()
    # Offer the last release's settings, since other ones would draw the splits afresh.
    job, last = project.last_job("release"), project.releases.order_by("pk").last()
    settings = job.arguments if job and job.is_active else last.summary["recipe"] if last else {}
    initial = settings | {"name": f"v{project.releases.count() + under_way + 1}.0"}
    form = bind_form(ReleaseForm, request, initial=initial)
    if run_if_valid(form, lambda given: start_release(project, ReleaseOptions(**given), signed_in(request.user))):
        return redirect("releases", slug)
    parts = {
        "project": project,
        "form": form,
        "job": job,
        "releases": project.releases.order_by("-pk"),
        **cached_count(project, backlog),
        "flagged": cached_count(project, flagged),
        "checking": pending_reindex(project),
    }
    return render(request, "files/releases.html", parts)


def download_release(request: HttpRequest, slug: str, id: int) -> FileResponse:
    release = get_object_or_404(project_for(request.user, slug, Role.LEAD).releases, pk=id)
    return FileResponse(release.archive.open("rb"), as_attachment=True)
