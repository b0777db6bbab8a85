"""One context with everyone's work on it, where its gold is settled."""

import hashlib
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST

from annotator.access import context_for, project_for, signed_in
from annotator.actions import adjudication, examples
from annotator.actions.adjudication_leases import ALL_TAKEN, lease, lease_next
from annotator.corpus.adjudication import EDIT, Decision, Dispute
from annotator.corpus.errors import InputError
from annotator.corpus.examples import example_of
from annotator.corpus.gold import gold_violations
from annotator.corpus.validation import validate
from annotator.corpus.violations import Violation
from annotator.corpus.wording import counted
from annotator.extensions import adjudication_queues
from annotator.jobs.queue import enqueue_sole
from annotator.models import Context, Project, Question, Role
from annotator.queries.adjudication import AdjudicationCase, case_of, live_leases, probable_mistakes
from annotator.queries.editor import context_state
from annotator.queries.workload import Workload
from annotator.views.annotating import editor_page
from annotator.views.browse import search_result
from annotator.views.comparison import change_pieces, compact_rows, display_dispute, full_rows

_VIEW_OPTIONS = ("hide-names", "in-full")


class DecisionForm(forms.Form):
    dispute = forms.CharField()
    choice = forms.CharField(required=False)
    reason = forms.CharField(required=False, max_length=1000)
    label = forms.CharField(required=False)
    start = forms.IntegerField(required=False)
    end = forms.IntegerField(required=False)

    def decision(self) -> Decision | None:
        given = self.cleaned_data
        span = (given["label"], ((given["start"] or 0, given["end"] or 0),)) if given["choice"] == EDIT else None
        return Decision(given["choice"], span, given["reason"]) if given["choice"] else None


class ExampleForm(forms.Form):
    remark = forms.CharField(required=False, max_length=1000)


def _page_url(request: HttpRequest, id: int, route: str = "context") -> str:
    """The URL keeps the search that led here, so that "next" stays within its results."""
    search = request.GET.copy()
    for name in ("at", "page"):
        search.pop(name, None)
    return reverse(route, args=[id]) + (f"?{search.urlencode()}" if search else "")


class _Queue(NamedTuple):
    url: str
    title: str


def _queue_of_origin(request: HttpRequest, context: Context) -> _Queue | None:
    """The plugin's queue that the adjudicator came from, such as that of probable mistakes."""
    route = request.GET.get("queue", "")
    title = adjudication_queues().get(route)
    return _Queue(reverse(route, args=[context.project.slug]), title) if title else None


def _without_names(case: AdjudicationCase, context: Context) -> tuple[AdjudicationCase, dict[str, str]]:
    """Replaces names by "Person 1" and so on. Each context has its own order, so that nobody can be recognised."""
    order = sorted(case.submissions, key=lambda one: hashlib.sha256(f"{context.draw} {one.name}".encode()).digest())
    alias = {one.name: f"Person {number}" for one, number in zip(order, count(1))}
    for dispute in case.merge.disputes:
        dispute.against = sorted(alias[name] for name in dispute.against)
        for option in dispute.options:
            option.people = sorted(alias[name] for name in option.people)
    return replace(case, submissions=[one._replace(name=alias[one.name]) for one in order]), alias


def _edit_choices(context: Context, dispute: Dispute) -> dict[str, Any]:
    text, span = context.text, dispute.options[0].spans[0]
    first, last = (text.sentence_at(edge) for edge in (dispute.place[0], dispute.place[1] - 1))
    tokens = text.tokens_in(text.sentences[first][0], text.sentences[last][1])
    return {"span": span, "words": [(*text.tokens[token], text.words[token]) for token in tokens]}


def _last_decided(case: AdjudicationCase) -> Dispute | None:
    disputes = {dispute.id: dispute for dispute in case.merge.disputes}
    return next((disputes[id] for id in reversed(case.decisions) if id in disputes), None) if case.under_way else None


def _broken_rules(case: AdjudicationCase, context: Context) -> list[tuple[str, list[Violation]]]:
    """For the gold and each annotation, the rules of the present scheme that it breaks."""
    text, scheme = context.text, context.project.scheme
    found = [("Gold", gold_violations(case.gold.markup, text, scheme))] if case.gold else []
    found += [(one.name, validate(one.markup, text, scheme)) for one in case.submissions]
    return [(name, problems) for name, problems in found if problems]


def context_page(request: HttpRequest, id: int) -> HttpResponse:
    context = context_for(request.user, id)
    project, scheme, text, gold = context.project, context.project.scheme, context.text, context.gold
    case, hidden = case_of(context), request.session.get("hide-names", False)
    alias: dict[str, str] = {}
    if hidden:
        case, alias = _without_names(case, context)
    shows_gold, result = case.is_settled, case.markup
    disputes = case.merge.disputes
    current = next((one for one in disputes if one.id == request.GET.get("at")), None)
    current = current or next(iter(case.merge.undecided), None)
    place = disputes.index(current) if current else len(disputes)
    people = {one.name: one.markup for one in case.submissions}
    title = "[Gold]" if gold and not case.changes else "[Merged]"
    decided = current if current and current.decision else _last_decided(case)
    example = example_of(decided, result, text) if decided else None
    in_full = request.session.get("in-full", False)
    focus = (
        [current.place, *(span.fragments[0] for span in current.options[0].spans if current.kind == "link")]
        if current and current.kind != "answer"
        else []
    )

    neighbours = search_result(request, project).contexts.values_list("pk", flat=True)
    remarks = context.annotations.filter(practice=False).select_related("user").order_by("pk")
    parts = {
        "project": project,
        "context": context,
        "case": case,
        "hidden": hidden,
        "shows_gold": shows_gold,
        "changed": [one.name for one in case.submissions if one.revision in case.later_revisions],
        "changes": [(change, change_pieces(change, text, scheme)) for change in case.changes],
        "colleague": live_leases().filter(context=context).exclude(user=signed_in(request.user)).first(),
        "sources": [
            (alias.get(one.annotation.user.username, one.annotation.user.username), one)
            for one in (gold.revisions.select_related("annotation__user").order_by("pk") if gold else [])
        ],
        "in_full": in_full,
        "rows": full_rows(text, ({"[Gold]": gold.markup} if gold else {}) | {title: result} | people, scheme, focus)
        if in_full
        else compact_rows(text, result, people, scheme, focus, title),
        "disputes": [display_dispute(dispute, text, scheme) for dispute in disputes],
        "current": current,
        "decided": decided,
        "example": example,
        "present_remark": example.present_remark(scheme) if example else None,
        "edit": _edit_choices(context, current) if current and current.is_about_spans else None,
        "dispute_before": disputes[place - 1] if disputes else None,
        "dispute_after": disputes[(place + 1) % len(disputes) if current else 0] if disputes else None,
        "problems": [] if case.merge.undecided else gold_violations(result, text, scheme),
        "broken_rules": _broken_rules(case, context),
        "remarks": [
            (alias.get(one.user.username, "Someone") if hidden else one.user.username, one)
            for one in remarks
            if one.unsure or one.state == "skipped"
        ],
        "notes": [(one.name, note) for one in case.submissions for note in one.markup.notes()],
        "doubts": probable_mistakes(context),
        "awaited": [] if context.gold_id else Workload(project).awaited(context.pk),
        "queue": _queue_of_origin(request, context),
        "questions": Question.objects.filter(annotation__context=context).order_by("pk"),
        "earlier": neighbours.filter(pk__lt=id).last(),
        "later": neighbours.filter(pk__gt=id).first(),
        "search": _page_url(request, id).partition("?")[2],
    }
    return render(request, "adjudication/context.html", parts)


@require_POST
def decide(request: HttpRequest, id: int) -> HttpResponse:
    context, form = context_for(request.user, id), DecisionForm(request.POST)
    if not form.is_valid():
        raise InputError("A reason may have 1,000 characters at most.")
    adjudication.decide(context, form.cleaned_data["dispute"], form.decision())
    lease(context, signed_in(request.user))
    return redirect(_page_url(request, id))


@require_POST
def discard(request: HttpRequest, id: int) -> HttpResponse:
    adjudication.discard_decisions(context_for(request.user, id), request.POST.get("fingerprint"))
    messages.success(request, "The pending decisions are discarded.")
    return redirect(_page_url(request, id))


def _redirect_to_next(request: HttpRequest, project: Project, after: int = 0) -> HttpResponse:
    """Leases and opens the next context of the search that needs an adjudicator, or else returns to the queue."""
    chosen = search_result(request, project, default_state="awaiting")
    waiting = chosen.contexts if chosen.filters.state in ("outdated", "pending") else chosen.contexts.filter(gold=None)
    if following := lease_next(waiting, signed_in(request.user), after):
        return redirect(_page_url(request, following.pk))
    if waiting.exists():
        messages.info(request, ALL_TAKEN)
    return redirect("adjudicate", project.slug)


@require_POST
def start(request: HttpRequest, slug: str) -> HttpResponse:
    return _redirect_to_next(request, project_for(request.user, slug, Role.ADJUDICATOR))


@require_POST
def settle(request: HttpRequest, id: int) -> HttpResponse:
    context = context_for(request.user, id)
    revisions = [int(number) for number in request.POST.getlist("revision") if number.isdecimal()]
    adjudication.settle(context, revisions, signed_in(request.user), fingerprint=request.POST.get("fingerprint"))
    messages.success(request, f"{context.key} has its gold.")
    if queue := _queue_of_origin(request, context):
        return redirect(queue.url)
    return _redirect_to_next(request, context.project, after=id)


@ensure_csrf_cookie
def edit_gold(request: HttpRequest, id: int) -> HttpResponse:
    context = context_for(request.user, id)
    case = case_of(context)
    gold = {
        "number": id,
        "context": context_state(context),
        "markup": case.markup,
        "fingerprint": case.fingerprint,
        "revisions": case.revisions,
        "back": _page_url(request, id),
    }
    if case.merge.undecided:
        fate = "stay as the gold has them" if case.gold else "are left out"
        gold["note"] = f"The marks of {counted(len(case.merge.undecided), 'undecided disagreement')} {fate}."
    if doubts := probable_mistakes(context):
        gold["model_note"] = " ".join(["A model that never saw this context has doubts.", *doubts])
    return editor_page(request, context.project, "adjudicate", gold=gold)


@require_POST
def make_example(request: HttpRequest, id: int) -> HttpResponse:
    context, dispute = context_for(request.user, id), request.POST.get("dispute", "")
    if not (form := ExampleForm(request.POST)).is_valid():
        raise InputError("A remark may have 1,000 characters at most.")
    remark = form.cleaned_data["remark"] if "remark" in request.POST else None
    name, version = examples.make_example(context, dispute, signed_in(request.user), remark)
    messages.success(request, f"This is an example of {name}, in version {version.number} of the rubric.")
    return redirect(_page_url(request, id))


@require_POST
def toggle_view(request: HttpRequest, id: int) -> HttpResponse:
    context_for(request.user, id)
    if (option := request.POST.get("option", "")) in _VIEW_OPTIONS:
        request.session[option] = not request.session.get(option, False)
    return redirect(_page_url(request, id))


@require_POST
def accept_unanimous(request: HttpRequest, slug: str) -> HttpResponse:
    enqueue_sole(project_for(request.user, slug, Role.ADJUDICATOR), "unanimous", signed_in(request.user))
    return redirect("adjudicate", slug)
