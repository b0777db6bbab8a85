"""Importing, exporting and releasing."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from annotator.access import job_for, project_for, signed_in
from annotator.actions import transfers
from annotator.actions.importing import AUTO, ImportOptions
from annotator.actions.releases import start_release
from annotator.apps import plugs
from annotator.corpus.formats.reading import IMPORT_FORMATS
from annotator.corpus.release.contents import Recipe
from annotator.jobs.queue import cancel
from annotator.models import Job, Project, Role, Split
from annotator.queries.adjudication import awaiting_gold, outdated_gold
from annotator.queries.work import GOLD, MODEL, Selection
from annotator.views.forms import attempt, bound, percent_field


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.Field):
    widget = _SeveralFiles


class ImportForm(forms.Form):
    uploads = _FilesField(
        label="Files",
        help_text="Plain text (a paragraph makes a context), inline, BIO, brat or JSONL. Several files, or a zip.",
    )
    annotator = forms.CharField(
        label="Whose marks they are",
        required=False,
        max_length=150,
        help_text="Leave empty for gold, or for unmarked text.",
    )
    gold = forms.BooleanField(label="Replace any gold that these contexts have", required=False)
    split = forms.ChoiceField(choices=[("", "None"), *Split.choices], required=False)
    format = forms.ChoiceField(
        choices=[("", "Recognise it"), *((name, name) for name in IMPORT_FORMATS)], required=False
    )
    auto = forms.BooleanField(
        label="Build the scheme from these files (while the project has no marks)", required=False
    )

    def clean(self) -> None:
        if self.cleaned_data.get("gold") and self.cleaned_data.get("annotator"):
            raise ValidationError("Marks are either gold or one annotator's, not both.")


class ExportForm(forms.Form):
    prefix = "export"
    format = forms.ChoiceField(
        choices=[("bio", "BIO"), ("brat", "brat"), ("jsonl", "JSONL (lossless)"), ("inline", "Inline")]
    )
    origin = forms.ChoiceField()
    split = forms.ChoiceField(choices=[("", "All"), *Split.choices], required=False)

    def __init__(self, *args: Any, project: Project, **options: Any) -> None:
        super().__init__(*args, **options)
        names = project.members.order_by("user__username").values_list("user__username", flat=True)
        model = [(MODEL, "The current model's")] if any(plug.marker for plug in plugs()) else []
        choices = [("", "Gold, or the only annotation"), (GOLD, "Gold only"), *model, *((name, name) for name in names)]
        self.fields["origin"] = forms.ChoiceField(label="Whose marks", required=False, choices=choices)


class ReleaseForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="Such as v1.0.")
    dev_percent = percent_field("Dev (%)", maximum=50, initial=Recipe.dev_percent)
    test_percent = percent_field(
        "Test (%)", "Drawn by source. Splits that contexts have already stand.", maximum=50, initial=Recipe.test_percent
    )
    seed = forms.IntegerField(min_value=0, max_value=2**31, initial=Recipe.seed)
    licence = forms.CharField(max_length=200, required=False, help_text="For the data card, such as CC BY 4.0.")


def _recent_jobs(project: Project, *kinds: str) -> dict[str, Any]:
    jobs = list(project.jobs.filter(kind__in=kinds).order_by("-pk")[:10])
    return {"jobs": jobs, "busy": any(job.is_active for job in jobs)}


def _files_page(request: HttpRequest, project: Project, **forms_shown: forms.Form) -> HttpResponse:
    empty = {"import_form": ImportForm(label_suffix=""), "export_form": ExportForm(project=project, label_suffix="")}
    parts = {"project": project, "contexts": project.contexts.count(), **_recent_jobs(project, "import", "export")}
    return render(request, "files/files.html", parts | empty | forms_shown)


def files(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)

    def start(given: dict[str, Any]) -> Job:
        options = ImportOptions(
            given["format"], AUTO * given["auto"], given["annotator"], given["gold"], given["split"]
        )
        return transfers.start_import(project, given["uploads"], options, signed_in(request.user))

    form = bound(ImportForm, request)
    return redirect("files", slug) if attempt(form, start) else _files_page(request, project, import_form=form)


@require_POST
def export(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)

    def start(given: dict[str, Any]) -> Job:
        return transfers.start_export(
            Selection(project, given["origin"], given["split"]), given["format"], signed_in(request.user)
        )

    form = bound(ExportForm, request, project=project)
    return redirect("files", slug) if attempt(form, start) else _files_page(request, project, export_form=form)


def releases(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    form = bound(ReleaseForm, request, initial={"name": f"v{project.releases.count() + 1}.0"})
    if attempt(form, lambda given: start_release(project, Recipe(**given), signed_in(request.user))):
        return redirect("releases", slug)
    parts = {
        "project": project,
        "form": form,
        "job": project.jobs.filter(kind="release").order_by("pk").last(),
        "releases": project.releases.order_by("-pk"),
        "awaiting": awaiting_gold(project).count(),
        "outdated": outdated_gold(project).count(),
    }
    return render(request, "files/releases.html", parts)


def download_release(request: HttpRequest, slug: str, id: int) -> FileResponse:
    release = get_object_or_404(project_for(request.user, slug, Role.LEAD).releases, pk=id)
    return FileResponse(release.archive.open("rb"), as_attachment=True)


@require_POST
def cancel_job(request: HttpRequest, id: int) -> HttpResponse:
    job = job_for(request.user, id)
    cancel(job)
    came_from = request.headers.get("Referer", "")
    return (
        redirect(came_from)
        if url_has_allowed_host_and_scheme(came_from, {request.get_host()})
        else redirect("files", job.project.slug)
    )
