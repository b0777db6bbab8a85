"""An annotator's pages."""

from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Case, Count, Q, QuerySet, Sum, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.csrf import ensure_csrf_cookie
from django_htmx.http import HttpResponseClientRedirect

from annotator.access import own_annotation, project_for, signed_in
from annotator.corpus.adjudication import merge
from annotator.corpus.practice import comparable
from annotator.models import Annotation, Assignment, Project, Question, Role
from annotator.queries.rounds import first_attempt_scores
from annotator.queries.trainees import training_statuses
from annotator.views.comparison import display_dispute, full_rows

_QUESTIONS_ON_TOP = 3
_SHOWN = {
    "": ("All", Q()),
    "unsure": ("Unsure", Q(unsure=True)),
    "skipped": ("Skipped", Q(state=Annotation.State.SKIPPED)),
    "drafts": (
        "Not yet submitted",
        Q(state=Annotation.State.DRAFT) | Q(state=Annotation.State.SUBMITTED, draft__isnull=False),
    ),
}


@cache
def _editor_modules() -> list[str]:
    """The page preloads these, so that the browser fetches them together and not one import after another."""
    static = Path(settings.STATICFILES_DIRS[0])
    return sorted(path.relative_to(static).as_posix() for path in static.glob("editor/**/*.js"))


def editor_page(request: HttpRequest, project: Project, tab: str, **start: Any) -> HttpResponse:
    if "HX-Request" in request.headers:
        return HttpResponseClientRedirect(request.get_full_path())
    setup = {
        "api": reverse("api-projects").removesuffix("projects/"),
        "project": project.slug,
        "projectName": project.name,
        "user": request.user.pk,
        "scheme": {"number": project.scheme_version.number, "definition": project.scheme},
        "pages": {name: reverse(name, args=[project.slug]) for name in ("annotate", "my-work", "rubric")}
        | {"sign-in": reverse("sign-in")},
        **start,
    }
    parts = {"project": project, "tab": tab, "modules": _editor_modules(), "setup": msgspec.to_builtins(setup)}
    return render(request, "annotating/editor.html", parts)


@ensure_csrf_cookie
def annotate(request: HttpRequest, slug: str, id: int | None = None) -> HttpResponse:
    project = project_for(request.user, slug, Role.ANNOTATOR)
    if id is not None and own_annotation(request.user, id).project_id != project.pk:
        raise Http404
    return editor_page(request, project, "annotate", annotation=id)


def my_work(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.ANNOTATOR)
    mine = project.annotations.filter(user=signed_in(request.user))
    questions = (
        Question.objects.filter(annotation__in=mine)
        .select_related("annotation__context")
        .order_by(Case(When(Q(answer_seen=False) & ~Q(answer=""), then=0), default=1), "-pk")
    )
    first_questions = Paginator(questions, _QUESTIONS_ON_TOP).page(1)
    filters = {key: title for key, (title, _) in _SHOWN.items()}
    if first_questions:
        filters["questions"] = "Questions"
    shown = request.GET.get("show", "") if request.GET.get("show") in filters else ""
    listed: QuerySet[Any] = questions
    if shown in _SHOWN:
        listed = mine.filter(_SHOWN[shown][1]).select_related("context", "revision", "assignment").order_by("-pk")
    parts = {
        "project": project,
        "page": Paginator(listed, 25).get_page(request.GET.get("page")),
        "filters": filters,
        "shown": shown,
        "totals": mine.aggregate(
            started=Count("pk"),
            submitted=Count("pk", filter=Q(state=Annotation.State.SUBMITTED)),
            minutes=Sum("active_seconds", default=0) / 60,
        ),
        "questions": first_questions,
    }
    return render(request, "annotating/my_work.html", parts)


def feedback(request: HttpRequest, slug: str, id: int) -> HttpResponse:
    """Shows an annotator how they differed from the gold. This is allowed only for a training context."""
    annotation = own_annotation(request.user, id)
    project, context = annotation.project, annotation.context
    first = annotation.revisions.order_by("pk").first()
    if (
        project.slug != slug
        or annotation.assignment.reason != Assignment.Reason.TRAINING
        or not first
        or not context.gold
        or not (round := annotation.assignment.round)
    ):
        raise Http404
    gold, theirs = comparable(context.gold.markup, first.markup, context.text, first.scheme.definition)
    versions = {"Gold": gold, "You": theirs}
    in_round = project.annotations.filter(user=annotation.user_id, assignment__round=annotation.assignment.round_id)
    parts = {
        "project": project,
        "annotation": annotation,
        "is_partial": (gold, theirs) != (context.gold.markup, first.markup),
        "rows": full_rows(context.text, versions, project.scheme),
        "differences": [
            display_dispute(dispute, context.text, project.scheme)
            for dispute in merge(versions, project.scheme, {}, context.text).disputes
        ],
        "f1": first_attempt_scores(Annotation.objects.filter(pk=id))[annotation.user_id].f1,
        "f1_so_far": first_attempt_scores(in_round)[annotation.user_id].f1,
        "round": round,
        "status": training_statuses(round, [annotation.user_id])[annotation.user_id],
    }
    return render(request, "annotating/feedback.html", parts)
