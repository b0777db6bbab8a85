"""The page for importing and exporting, and its jobs."""

from typing import Any, cast

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotator.access import job_for, project_for, signed_in
from annotator.actions import file_jobs
from annotator.actions.cached_counts import cached_count
from annotator.actions.importing.pipeline import ImportOptions, has_marks
from annotator.corpus.formats import plain
from annotator.corpus.formats.choices import ASK, CONTEXT_UNITS, PARAGRAPH
from annotator.corpus.formats.registry import export_choices, import_formats
from annotator.extensions import model_backend
from annotator.jobs.queue import cancel
from annotator.models import Job, Project, Role, Split
from annotator.queries.overview import sizes
from annotator.queries.submissions import GOLD, MODEL, Selection
from annotator.schemes.lookup import AUTO
from annotator.views.forms import bind_form, referring_page, run_if_valid
from annotator.views.import_choices import AnswerForm, NamesForm

# The choice for everyone's work. It can't be a user's name, since no name starts with a space.
_EVERYONE = " everyone"
# These options are collapsed in the form, since an import asks for them when it needs them.
_ADVANCED = ("format", "encoding", "column", "id_column", "ignore_ids", "sheet")


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.Field):
    widget = _SeveralFiles


class ImportForm(forms.Form):
    uploads = _FilesField(
        label="Files",
        help_text="Text, CSV, xlsx, brat, CoNLL, doccano, Label Studio, MAWPS, JSONL and more. Several, or a zip.",
    )
    context_per = forms.ChoiceField(label="What a context is, in plain text", required=False)
    annotator = forms.CharField(
        label="Whose marks they are",
        required=False,
        max_length=150,
        help_text="Leave empty for gold, for unmarked text, or if the files name their annotators.",
    )
    by_annotator = forms.BooleanField(
        label="Each folder or file is one annotator's, and has their name", required=False
    )
    gold = forms.BooleanField(label="These marks are gold, and replace any that their contexts have", required=False)
    auto = forms.BooleanField(label="Build the scheme from these files", required=False)
    split = forms.ChoiceField(choices=[("", "As the files say"), *Split.choices], required=False)
    format = forms.ChoiceField(
        choices=[("", "Recognise it"), *((name, name) for name in import_formats())], required=False
    )
    encoding = forms.CharField(required=False, max_length=40, help_text="Such as cp1252 or utf-16. By default UTF-8.")
    column = forms.CharField(required=False, help_text="Of a table's texts, or of CoNLL's tags: a name or a number.")
    id_column = forms.CharField(label="Column of ids", required=False, help_text="By default one called id.")
    ignore_ids = forms.BooleanField(label="Ignore the ids, and know each row by its file and position", required=False)
    sheet = forms.CharField(required=False)

    def __init__(self, *args: Any, project: Project | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        usual = plain.usual_unit(project.scheme) if project else PARAGRAPH
        cast(forms.ChoiceField, self.fields["context_per"]).choices = [
            ("", f"{plain.UNIT_TITLES[usual]}, or as it was imported before"),
            *((unit, plain.UNIT_TITLES[unit]) for unit in CONTEXT_UNITS),
        ]
        if project and has_marks(project):
            del self.fields["auto"]

    def clean(self) -> None:
        if sum(bool(self.cleaned_data.get(name)) for name in ("gold", "annotator", "by_annotator")) > 1:
            raise ValidationError("Marks are either gold, or one annotator's, or those of each folder's annotator.")

    def usual_fields(self) -> list[tuple[forms.BoundField, Any]]:
        return [(field, field.errors) for field in self if field.name not in _ADVANCED]

    def seldom_fields(self) -> list[tuple[forms.BoundField, Any]]:
        return [(field, field.errors) for field in self if field.name in _ADVANCED]


class ExportForm(forms.Form):
    prefix = "export"
    format = forms.ChoiceField()
    origin = forms.ChoiceField()
    split = forms.ChoiceField(choices=[("", "All"), *Split.choices], required=False)
    include_unmarked = forms.BooleanField(label="Include the texts without such marks", required=False)

    def __init__(self, *args: Any, project: Project, **options: Any) -> None:
        super().__init__(*args, **options)
        names = project.members.order_by("user__username").values_list("user__username", flat=True)
        model = [(MODEL, "The current model's")] if model_backend() else []
        choices = [("", "Gold, or the only annotation"), (GOLD, "Gold only"), *model, *((name, name) for name in names)]
        choices.insert(2, (_EVERYONE, "Everyone's, by annotator"))
        self.fields["format"] = forms.ChoiceField(choices=export_choices(project.scheme))
        self.fields["origin"] = forms.ChoiceField(label="Whose marks", required=False, choices=choices)


def _recent_jobs(project: Project, *kinds: str) -> dict[str, Any]:
    jobs = [job for job in project.jobs.filter(kind__in=kinds).order_by("-pk")[:10] if not job.result.get("retried")]
    return {"jobs": jobs, "busy": any(job.is_active for job in jobs)}


def _files_page(request: HttpRequest, project: Project, **forms_shown: forms.Form) -> HttpResponse:
    empty = {
        "import_form": ImportForm(project=project, label_suffix=""),
        "export_form": ExportForm(project=project, label_suffix=""),
    }
    parts = {"project": project, **cached_count(project, sizes), **_recent_jobs(project, "import", "export")}
    return render(request, "files/files.html", parts | empty | forms_shown)


def files(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)

    def start(given: dict[str, Any]) -> Job:
        as_given = {name: given[name] for name in ("annotator", "by_annotator", "gold", "split", *_ADVANCED)}
        scheme = AUTO if given.get("auto") else ""
        options = ImportOptions(scheme=scheme, context_per=given["context_per"] or ASK, **as_given)
        return file_jobs.start_import(project, given["uploads"], options, signed_in(request.user))

    form = bind_form(ImportForm, request, project=project)
    return redirect("files", slug) if run_if_valid(form, start) else _files_page(request, project, import_form=form)


def _to_its_page(job: Job) -> HttpResponse:
    return redirect("files", job.project.slug) if job.project else redirect("all-jobs")


def answer_import(request: HttpRequest, id: int) -> HttpResponse:
    job = job_for(request.user, id)
    if not job.project or not (question := job.result.get("question")):
        return _to_its_page(job)
    form: forms.Form
    if question["option"] == "unknown":
        may_build = job.arguments["options"].get("scheme") != AUTO and not has_marks(job.project)
        form = bind_form(NamesForm, request, question=question, scheme=job.project.scheme, may_build=may_build)
    else:
        form = bind_form(AnswerForm, request, question=question)
    if run_if_valid(form, lambda given: file_jobs.retry_import(job, given, signed_in(request.user))):
        return redirect("files", job.project.slug)
    return render(
        request, "files/answer.html", {"project": job.project, "job": job, "form": form, "question": question}
    )


@require_POST
def export(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)

    def start(given: dict[str, Any]) -> Job:
        by_annotator = given["origin"] == _EVERYONE
        origin = "" if by_annotator else given["origin"]
        selection = Selection(project, origin, given["split"], include_unmarked=given["include_unmarked"])
        return file_jobs.start_export(selection, given["format"], signed_in(request.user), by_annotator=by_annotator)

    form = bind_form(ExportForm, request, project=project)
    return redirect("files", slug) if run_if_valid(form, start) else _files_page(request, project, export_form=form)


@require_POST
def cancel_job(request: HttpRequest, id: int) -> HttpResponse:
    job = job_for(request.user, id)
    cancel(job)
    return redirect(page) if (page := referring_page(request)) else _to_its_page(job)
