"""The list of projects, and a project's overview."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotator import access
from annotator.actions import annotating
from annotator.actions.agreement import refresh_report
from annotator.actions.cached_counts import cached_count
from annotator.actions.demo import create_demo
from annotator.actions.project_list import with_sizes
from annotator.actions.projects import create_project
from annotator.corpus.errors import InputError
from annotator.corpus.scheme_file import MAX_SCHEME_CHARACTERS, read_scheme
from annotator.models import Project, Question, Role
from annotator.queries.adjudication import backlog
from annotator.queries.agreement import BLIND, scope_named
from annotator.queries.health import health
from annotator.queries.overview import overview as overview_of
from annotator.queries.overview import sizes
from annotator.schemes import DEFAULT_SCHEME, built_in, built_in_names
from annotator.schemes.demos import demos
from annotator.views.forms import bind_form, posted_id, run_if_valid


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=100)
    scheme = forms.ChoiceField(
        choices=[(name, built_in(name).title) for name in built_in_names()],
        help_text="You can edit it later, or have it built from the first files that you import.",
    )
    scheme_file = forms.FileField(
        label="Or a scheme of your own", required=False, widget=forms.FileInput({"accept": ".toml"})
    )


def _create(request: HttpRequest, given: dict[str, Any]) -> Project:
    scheme = built_in(given["scheme"])
    if upload := given["scheme_file"]:
        try:
            scheme = read_scheme(upload.read(8 * MAX_SCHEME_CHARACTERS).decode("utf-8-sig"), upload.name)
        except UnicodeDecodeError as error:
            raise InputError("this is not UTF-8 text; save the file as UTF-8", upload.name) from error
    return create_project(given["name"], scheme, access.project_creator(request.user))


def projects(request: HttpRequest) -> HttpResponse:
    form = bind_form(ProjectForm, request)
    if created := run_if_valid(form, lambda given: _create(request, given)):
        return redirect("files", created.slug)
    listed = with_sizes(access.projects_for(request.user))
    return render(
        request,
        "projects/list.html",
        {"projects": listed, "form": form, "demos": demos(), "may_create": access.may_create_projects(request.user)},
    )


@require_POST
def demo(request: HttpRequest) -> HttpResponse:
    return redirect(
        "overview", create_demo(access.project_creator(request.user), request.POST.get("scheme", DEFAULT_SCHEME)).slug
    )


def project_home(request: HttpRequest, slug: str) -> HttpResponse:
    homes = {Role.LEAD: "overview", Role.ADJUDICATOR: "adjudicate", Role.ANNOTATOR: "my-work"}
    return redirect(homes[access.project_for(request.user, slug, Role.ANNOTATOR).role], slug)


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    project = access.project_for(request.user, slug, Role.LEAD)
    report, job = refresh_report(scope_named(project, BLIND))
    questions = Question.objects.filter(annotation__project=project, answer="").select_related(
        "annotation__user", "annotation__context"
    )
    parts = {
        "project": project,
        "overview": overview_of(project, report.figures if report else None, cached_count),
        "report": report,
        "job": job,
        **cached_count(project, sizes),
        **cached_count(project, backlog),
        "troubles": health().troubles if job and job.is_overdue else [],
        "questions": questions.order_by("pk")[:50],
    }
    return render(request, "projects/overview.html", parts)


@require_POST
def answer_question(request: HttpRequest, slug: str) -> HttpResponse:
    project = access.project_for(request.user, slug, Role.LEAD)
    question = get_object_or_404(Question, annotation__project=project, pk=posted_id(request, "question"))
    text = request.POST.get("answer", "").replace("\0", "")
    if not text.strip() or len(text) > 5000:
        raise InputError("An answer must have from 1 to 5,000 characters.")
    annotating.answer(question, text, access.signed_in(request.user))
    return redirect("overview", slug)
