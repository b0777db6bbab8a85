"""Lists of contexts: a search, the contexts behind a figure, those that await gold, and the concordance."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotator.access import project_for
from annotator.actions.cached_counts import cached_count
from annotator.actions.flags import pending_reindex
from annotator.corpus.adjudication import merge
from annotator.corpus.errors import InputError
from annotator.corpus.markup import Markup
from annotator.corpus.validation import validate
from annotator.corpus.violations import one_of_each_rule
from annotator.corpus.wording import listed
from annotator.models import Context, Project, Role
from annotator.queries import search
from annotator.queries.adjudication import backlog
from annotator.queries.agreement import BLIND
from annotator.queries.overview import sizes
from annotator.queries.submissions import Submission, submitted, with_submissions
from annotator.views.highlighting import Marker
from annotator.views.paging import page_of


class SearchForm(forms.Form):
    words = forms.CharField(required=False, max_length=200, widget=forms.SearchInput)
    span = forms.CharField(label="Span text", required=False, max_length=200, widget=forms.SearchInput)

    def __init__(self, request: HttpRequest, project: Project) -> None:
        super().__init__(request.GET, label_suffix="")
        people = project.members.order_by("user__username").values_list("user", "user__username")
        names = [(name, name) for name in (*project.scheme.label, *project.scheme.relations)]
        self.fields["label"] = forms.ChoiceField(required=False, choices=[("", "Any"), *names])
        self.fields["person"] = forms.TypedChoiceField(
            required=False, choices=[("", "Anyone"), *people], coerce=int, empty_value=None
        )
        self.fields["state"] = forms.ChoiceField(required=False, choices=[("", "Any"), *search.STATES.items()])
        self.fields["flag"] = forms.ChoiceField(required=False, choices=[("", "Any"), *search.FLAGS.items()])


@dataclass(frozen=True)
class SearchResult:
    contexts: QuerySet[Context]
    form: SearchForm
    filters: search.SearchFilters
    title: str


def search_result(request: HttpRequest, project: Project, default_state: str = "") -> SearchResult:
    """What the query string asks for. `default_state` applies where it asks for nothing."""
    form = SearchForm(request, project)
    form.is_valid()
    filters, key = search.SearchFilters(**form.cleaned_data), request.GET.get("evidence")
    if filters == search.SearchFilters() and not key:
        filters = replace(filters, state=default_state)
    contexts, title = search.search(project, filters), ""
    if key:
        reports = project.reports.filter(scope=request.GET.get("scope", BLIND).replace("\0", ""))
        entry = (reports.values_list("evidence", flat=True).first() or {}).get(key)
        if entry is None:
            raise InputError("That figure is no longer in the report. Open it again from the Agreement page.")
        contexts, title = contexts.filter(pk__in=entry["contexts"]), entry["title"]
    return SearchResult(contexts, form, filters, title)


def _row(
    context: Context, submissions: list[Submission], project: Project, filters: search.SearchFilters
) -> dict[str, Any]:
    merged = merge({one.name: one.markup for one in submissions}, project.scheme, {}, context.text)
    wanted = search.normalised(filters.span or next(iter(filters.words.split()), ""))
    markups = [*([context.gold.markup] if context.gold else []), *(one.markup for one in submissions), Markup()]
    places = [
        (span.start, markup)
        for markup in markups
        for span in markup.spans
        if filters.label in ("", span.label) and (filters.label or filters.span)
        if search.normalised(filters.span) in search.normalised(context.text.quote(span.fragments))
    ]
    if wanted and not filters.span:
        places.insert(0, (max(context.content.lower().find(wanted), 0), markups[0]))
    places += [(dispute.place[0], markups[0]) for dispute in merged.disputes]
    offset, markup = places[0] if places else (markups[0].spans[0].start if markups[0].spans else 0, markups[0])
    return {
        "context": context,
        "pieces": Marker(context.text, markup, project.scheme).sentence(context.text.sentence_at(offset)),
        "people": len(submissions),
        "breaks": _breaks(context, submissions, project) if filters.flag == "rule" else [],
        "disagreements": Counter(dispute.kind for dispute in merged.disputes if len(submissions) > 1).items(),
    }


def _breaks(context: Context, submissions: list[Submission], project: Project) -> list[tuple[str, str]]:
    """Each broken rule's message, with the names of those whose markup breaks it."""
    markups = [
        *([("Gold", context.gold.markup)] if context.gold else []),
        *((one.name, one.markup) for one in submissions),
    ]
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name, markup in markups:
        for problem in one_of_each_rule(validate(markup, context.text, project.scheme)):
            names[problem.message].append(name)
    return [(listed(whose), message) for message, whose in names.items()]


def _listing(request: HttpRequest, project: Project, chosen: SearchResult) -> dict[str, Any]:
    page = page_of(chosen.contexts.values_list("pk", flat=True), request, 25)
    found = with_submissions(Context.objects.filter(pk__in=list(page)).select_related("gold"), submitted(project))
    rows = [_row(context, submissions, project, chosen.filters) for context, submissions in found]
    return {"project": project, "page": page, "rows": rows, "chosen": chosen}


def browse(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    chosen = search_result(request, project)
    is_everything = chosen.filters == search.SearchFilters() and not chosen.title
    total = cached_count(project, sizes)["contexts"] if is_everything else None
    checking = pending_reindex(project) if chosen.filters.flag == "rule" else None
    parts = _listing(request, project, chosen) | {"total": total, "checking": checking}
    return render(request, "browse/browse.html", parts)


def adjudicate(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    counts = {**cached_count(project, backlog), "job": project.last_job("unanimous")}
    listing = _listing(request, project, search_result(request, project, "awaiting"))
    return render(request, "adjudication/queue.html", listing | counts)


def concordance(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    phrase = request.GET.get("phrase", "").replace("\0", "").strip()[:200]
    parts: dict[str, Any] = {"project": project, "phrase": phrase}
    if phrase:
        groups, parts["more"] = search.concordance(project, phrase, project.contexts.order_by("pk"))
        parts["groups"] = [(project.scheme.label.get(label), whole, lines) for (label, whole), lines in groups.items()]
    else:
        parts["varied"] = [
            (words, [(project.scheme.label.get(name), uses) for name, uses in labels])
            for words, labels in cached_count(project, search.varied_phrases)
        ]
    return render(request, "browse/concordance.html", parts)
