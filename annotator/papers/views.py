"""A project's papers: uploading them, the preview, and choosing contexts."""

from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotator.access import project_for, signed_in
from annotator.corpus.errors import InputError
from annotator.corpus.text import Range
from annotator.models import Project, Role
from annotator.papers import paper as values
from annotator.papers.actions import uploads
from annotator.papers.actions.importing import start_choosing
from annotator.papers.context_selection import DEFAULT_WINDOW, FOCUS, MAX_WINDOW
from annotator.papers.models import PaperUpload
from annotator.papers.queries import listed_files, listed_papers, preview_version, stretches_of, upload_counts
from annotator.schemes import focus_of
from annotator.views.forms import bind_form, posted_id, run_if_valid

_PAGE_SIZE = 50


class _PapersInput(forms.FileInput):
    allow_multiple_selected = True


class ChoiceForm(forms.Form):
    method = forms.ChoiceField()
    window = forms.IntegerField(
        label="Sentences in a window", min_value=1, max_value=MAX_WINDOW, initial=DEFAULT_WINDOW
    )

    def __init__(self, *args: Any, project: Project, **options: Any) -> None:
        super().__init__(*args, **options)
        focus = focus_of(project.scheme)
        sought = [(FOCUS, f"Windows with a {focus.holds.name}, ending in a {focus.ends.name}")] if focus else []
        others = [("paragraphs", "Paragraphs"), ("windows", "Plain windows"), ("documents", "Whole papers")]
        self.fields["method"] = forms.ChoiceField(label="Contexts", choices=sought + others)


class UploadForm(ChoiceForm):
    prefix = "upload"
    field_order = ["papers", "method", "window"]
    papers = forms.Field(
        label="Papers", widget=_PapersInput, help_text="PDF, GROBID TEI, JATS or plain text. Several files, or a zip."
    )
    encoding = forms.CharField(
        label="Encoding of plain text", required=False, max_length=40, help_text="Such as cp1252. By default UTF-8."
    )


def _papers_page(request: HttpRequest, project: Project, **forms_shown: forms.Form) -> HttpResponse:
    jobs = list(project.jobs.filter(kind__in=("add-papers", "choose-contexts")).order_by("-pk")[:3])
    parts = {
        "project": project,
        "upload_form": UploadForm(project=project, label_suffix=""),
        "choice_form": ChoiceForm(project=project, label_suffix=""),
        "uploads": project.paper_uploads.exclude(state=PaperUpload.State.ADDED).select_related("job").order_by("-pk"),
        "jobs": jobs,
        "busy": any(job.is_active for job in jobs),
        "page": Paginator(listed_papers(project), _PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "papers/papers.html", parts | forms_shown)


def papers(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)

    def start(given: dict[str, Any]) -> PaperUpload:
        author = signed_in(request.user)
        files, method, window = given["papers"], given["method"], given["window"]
        return uploads.start_upload(project, files, method, window, author, given["encoding"])

    form = bind_form(UploadForm, request, project=project)
    if started := run_if_valid(form, start):
        return redirect("paper-upload", slug, started.pk)
    return _papers_page(request, project, upload_form=form)


@require_POST
def choose_contexts(request: HttpRequest, slug: str) -> HttpResponse:
    project, author = project_for(request.user, slug, Role.LEAD), signed_in(request.user)
    ids = [posted_id(request, "paper")] if "paper" in request.POST else []
    form = bind_form(ChoiceForm, request, project=project)
    if run_if_valid(form, lambda given: start_choosing(project, given["method"], given["window"], author, ids)):
        return redirect("papers", slug)
    return _papers_page(request, project, choice_form=form)


def paper(request: HttpRequest, slug: str, id: int) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    found = get_object_or_404(project.papers.select_related("source"), pk=id)
    chosen = stretches_of(found.source.contexts.all()).get(found.source_id, {})
    parts = {"project": project, "id": id, "form": ChoiceForm(project=project, label_suffix="")}
    return render(request, "papers/paper.html", parts | _shaded(found.value, chosen))


def _upload_for(request: HttpRequest, slug: str, id: int) -> PaperUpload:
    return get_object_or_404(project_for(request.user, slug, Role.LEAD).paper_uploads, pk=id)


def upload(request: HttpRequest, slug: str, id: int) -> HttpResponse:
    """The preview. Posting to it chooses the contexts anew."""
    found = _upload_for(request, slug, id)
    if found.state == PaperUpload.State.ADDED:
        return redirect("papers", slug)

    def choose(given: dict[str, Any]) -> bool:
        uploads.choose_again(found, given["method"], given["window"], signed_in(request.user))
        return True

    form = bind_form(
        ChoiceForm, request, project=found.project, initial={"method": found.method, "window": found.window}
    )
    if run_if_valid(form, choose):
        return redirect("paper-upload", slug, id)
    parts = {
        "project": found.project,
        "upload": found,
        "job": found.job,
        "form": form,
        "counts": upload_counts(found),
        "version": preview_version(found),
        "page": Paginator(listed_files(found), _PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "papers/upload.html", parts)


def uploaded_paper(request: HttpRequest, slug: str, id: int, number: int) -> HttpResponse:
    found = _upload_for(request, slug, id)
    file = get_object_or_404(found.files, pk=number)
    if file.paper is None:
        raise Http404(file.failure)
    parts = {"project": found.project, "upload": found, "file": file}
    return render(request, "papers/paper.html", parts | _shaded(file.paper, file.chosen))


def _change(request: HttpRequest, found: PaperUpload, change: Callable[[], None], then: str) -> HttpResponse:
    try:
        change()
    except InputError as error:
        messages.error(request, str(error))
        return redirect("paper-upload", found.project.slug, found.pk)
    return redirect(then)


@require_POST
def leave_out(request: HttpRequest, slug: str, id: int) -> HttpResponse:
    found, is_left_out = _upload_for(request, slug, id), "leave" in request.POST
    file = posted_id(request, "leave" if is_left_out else "keep")
    back = reverse("paper-upload", args=[slug, id], query=request.GET)
    return _change(request, found, lambda: uploads.leave_out(found, file, is_left_out=is_left_out), back)


@require_POST
def commit(request: HttpRequest, slug: str, id: int) -> HttpResponse:
    found, author = _upload_for(request, slug, id), signed_in(request.user)
    form = ChoiceForm(request.POST, project=found.project, initial={"method": found.method, "window": found.window})
    version = request.POST.get("version", "")
    # If the version differs, it is the upload that has changed, and not the form.
    if version in ("", preview_version(found)) and "method" in request.POST and form.has_changed():
        if form.is_valid() and not found.is_busy:
            messages.warning(
                request, "You changed how contexts are chosen, so nothing is added yet. Check the new preview."
            )
        return upload(request, slug, id)
    return _change(request, found, lambda: uploads.commit(found, author, version), reverse("papers", args=[slug]))


@require_POST
def discard(request: HttpRequest, slug: str, id: int) -> HttpResponse:
    uploads.discard(_upload_for(request, slug, id))
    return redirect("papers", slug)


def _shaded(shown: values.Paper, chosen: Iterable[Range]) -> dict[str, Any]:
    """Lay out the paper's paragraphs for its page. The first sentence of a context carries the context's number."""
    stretches = sorted(chosen)
    numbers = {first: at for at, (first, _) in reversed(list(enumerate(stretches, 1)))}
    inside = {sentence for stretch in stretches for sentence in range(*stretch)}
    headings, text = dict(shown.outline.sections), shown.text
    paragraphs = [
        {
            "start": first,
            "heading": headings.get(first),
            "page": shown.outline.page_at(first),
            "sentences": [
                (text.content[slice(*text.sentences[at])], at in inside, numbers.get(at)) for at in range(first, stop)
            ],
        }
        for first, stop in shown.outline.paragraphs
    ]
    return {"paper": shown, "paragraphs": paragraphs, "context_count": len(stretches)}
