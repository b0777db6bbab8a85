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
from annotator.actions import adjudication as actions
from annotator.actions import examples
from annotator.apps import plugs
from annotator.corpus.adjudication import EDIT, Decision, Dispute
from annotator.corpus.errors import InputError
from annotator.corpus.validation import validate
from annotator.corpus.wording import counted
from annotator.jobs.queue import enqueue_sole
from annotator.models import Context, Gold, Question, Role
from annotator.queries.adjudication import Case, case_of, model_doubts
from annotator.queries.editor import context_state
from annotator.queries.workload import Workload
from annotator.views.annotating import editor_page
from annotator.views.browse import chosen_contexts
from annotator.views.comparison import compact_rows, described, full_rows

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


def _page_url(request: HttpRequest, id: int, route: str = "context") -> str:
    """With the search that led here, so that "next" stays within it."""
    search = request.GET.copy()
    for name in ("at", "page"):
        search.pop(name, None)
    return reverse(route, args=[id]) + (f"?{search.urlencode()}" if search else "")


class _Queue(NamedTuple):
    url: str
    title: str


def _queue_of_origin(request: HttpRequest, context: Context) -> _Queue | None:
    """The further queue, such as that of probable mistakes, from which the adjudicator came."""
    route = request.GET.get("queue", "")
    title = dict(queue for plug in plugs() for queue in plug.queues).get(route)
    return _Queue(reverse(route, args=[context.project.slug]), title) if title else None


def _without_names(case: Case, context: Context) -> tuple[Case, dict[str, str]]:
    """Numbered in another order for each context, so that nobody can be followed from one to the next."""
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


def _last_decided(case: Case) -> Dispute | None:
    disputes = {dispute.id: dispute for dispute in case.merge.disputes}
    return next((disputes[id] for id in reversed(case.decisions) if id in disputes), None) if case.under_way else None


def context_page(request: HttpRequest, id: int) -> HttpResponse:
    context = context_for(request.user, id)
    project, scheme, text, gold = context.project, context.project.scheme, context.text, context.gold
    case, hidden = case_of(context), request.session.get("hide-names", False)
    alias: dict[str, str] = {}
    if hidden:
        case, alias = _without_names(case, context)
    seen = set(gold.revisions.values_list("pk", flat=True)) if gold else set()
    changed = (
        [one.name for one in case.submissions if one.revision not in seen]
        if gold and gold.method != Gold.Method.IMPORTED
        else []
    )
    shows_gold = gold is not None and not case.under_way and not changed

    disputes = case.merge.disputes
    current = next((one for one in disputes if one.id == request.GET.get("at")), None)
    current = current or (None if shows_gold else next(iter(case.merge.undecided), None))
    place = disputes.index(current) if current else len(disputes)
    people = {one.name: one.markup for one in case.submissions}
    result = gold.markup if gold and shows_gold else case.merge.markup
    in_full = request.session.get("in-full", False)
    focus = (
        [current.place, *(span.fragments[0] for span in current.options[0].spans if current.kind == "link")]
        if current and current.kind != "answer"
        else []
    )

    neighbours = chosen_contexts(request, project).contexts.values_list("pk", flat=True)
    remarks = context.annotations.filter(practice=False).select_related("user").order_by("pk")
    parts = {
        "project": project,
        "context": context,
        "case": case,
        "hidden": hidden,
        "shows_gold": shows_gold,
        "changed": changed,
        "sources": [
            (alias.get(one.annotation.user.username, one.annotation.user.username), one)
            for one in (gold.revisions.select_related("annotation__user").order_by("pk") if gold else [])
        ],
        "in_full": in_full,
        "rows": full_rows(text, {"[Gold]" if shows_gold else "[Merged]": result} | people, scheme, focus)
        if in_full
        else compact_rows(text, result, people, scheme, focus),
        "disputes": [described(dispute, text, scheme) for dispute in disputes],
        "current": current,
        "decided": current if current and current.decision else _last_decided(case),
        "edit": _edit_choices(context, current) if current and current.is_about_spans else None,
        "dispute_before": disputes[place - 1] if disputes else None,
        "dispute_after": disputes[(place + 1) % len(disputes) if current else 0] if disputes else None,
        "problems": validate(result, text, scheme) if shows_gold or not case.merge.undecided else [],
        "remarks": [
            (alias.get(one.user.username, "Someone") if hidden else one.user.username, one)
            for one in remarks
            if one.unsure or one.state == "skipped"
        ],
        "notes": [(one.name, note) for one in case.submissions for note in one.markup.notes()],
        "doubts": model_doubts(context),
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
    actions.decide(context, form.cleaned_data["dispute"], form.decision())
    return redirect(_page_url(request, id))


@require_POST
def settle(request: HttpRequest, id: int) -> HttpResponse:
    context = context_for(request.user, id)
    revisions = [int(number) for number in request.POST.getlist("revision") if number.isdecimal()]
    actions.settle(context, revisions, signed_in(request.user))
    messages.success(request, f"{context.key} has its gold.")
    if queue := _queue_of_origin(request, context):
        return redirect(queue.url)
    waiting = chosen_contexts(request, context.project, default_state="awaiting").contexts.filter(gold=None)
    following = waiting.filter(pk__gt=id).first() or waiting.first()
    return redirect(_page_url(request, following.pk)) if following else redirect("adjudicate", context.project.slug)


@ensure_csrf_cookie
def edit_gold(request: HttpRequest, id: int) -> HttpResponse:
    context = context_for(request.user, id)
    case = case_of(context)
    start = context.gold.markup if context.gold and not case.under_way else case.merge.markup
    gold = {
        "number": id,
        "context": context_state(context),
        "markup": start,
        "revisions": case.revisions,
        "back": _page_url(request, id),
    }
    if case.merge.undecided and start is case.merge.markup:
        gold["note"] = f"The marks of {counted(len(case.merge.undecided), 'undecided disagreement')} are left out."
    if doubts := model_doubts(context):
        gold["model_note"] = " ".join(["A model that never saw this context has doubts.", *doubts])
    return editor_page(request, context.project, "adjudicate", gold=gold)


@require_POST
def make_example(request: HttpRequest, id: int) -> HttpResponse:
    context, dispute = context_for(request.user, id), request.POST.get("dispute", "")
    name, version = examples.make_example(context, dispute, signed_in(request.user))
    messages.success(request, f"This is now an example of {name}, in version {version.number} of the rubric.")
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
