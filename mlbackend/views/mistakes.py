"""The queue of probable annotation mistakes."""

from collections.abc import Collection
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotator.access import project_for, signed_in
from annotator.actions.cached_counts import cached_count
from annotator.corpus.markup import Markup, Span
from annotator.models import Project, Role
from annotator.queries.submissions import best_markup
from annotator.views.forms import posted_id
from annotator.views.highlighting import Marker
from annotator.views.paging import page_of
from mlbackend.actions import job_requests
from mlbackend.actions.dismissals import dismiss_mistakes
from mlbackend.models import Doubt
from mlbackend.queries.contexts import learning_counts
from mlbackend.queries.mistakes import mistake_queue
from mlbackend.selection.policy import FEWEST_TO_SEARCH

_PAGE = 20


def mistakes_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    if request.method == "POST":
        return _act(request, project)
    shows_kept = "kept" in request.GET
    page = page_of(mistake_queue(project, dismissed=shows_kept), request, _PAGE)
    parts = {
        "project": project,
        "page": page,
        "rows": _rows(list(page), project),
        "shows_kept": shows_kept,
        "kept": mistake_queue(project, dismissed=True).count(),
        "job": project.last_job("mistakes"),
        **cached_count(project, learning_counts),
        "needed": FEWEST_TO_SEARCH,
    }
    return render(request, "model/mistakes.html", parts)


def _act(request: HttpRequest, project: Project) -> HttpResponse:
    if not (button := next((name for name in ("right", "reopen") if name in request.POST), "")):
        job_requests.start_mistake_search(project, signed_in(request.user))
        return redirect(request.path)
    context = posted_id(request, button)
    dismiss_mistakes(project, context, button == "right", request.POST.get("digest", ""))
    # The row stays in its place. If the next one moved up, a double click would dismiss that too.
    if "HX-Request" in request.headers and (rows := _rows(project.doubts.filter(pk=context, score__gt=0), project)):
        return render(request, "model/doubt.html", {"row": rows[0]})
    return redirect(request.get_full_path())


def _rows(entries: Collection[Doubt], project: Project) -> list[dict[str, Any]]:
    contexts = project.contexts.filter(pk__in=[entry.pk for entry in entries])
    markups = {context.pk: markup for context, markup in best_markup(project, contexts)}
    return [_row(entry, markups[entry.pk], project) for entry in entries if entry.pk in markups]


def _row(entry: Doubt, markup: Markup, project: Project) -> dict[str, Any]:
    """Shows the sentence of the most probable mistake twice: as it is marked, and as the model would mark it."""
    text, scheme, strongest = entry.context.text, project.scheme, entry.suspicions[0]
    keys = [key for key in (strongest.marked, strongest.expected) if key]
    places = [key[1][0] for key in keys]
    numbers = dict.fromkeys(text.sentence_at(start) for start, _ in places)
    as_marked = Marker(text, markup, scheme, places)
    readings = [("Marked", as_marked.sentence(number)) for number in numbers]
    if not strongest.link and strongest.expected and strongest.expected[0] in scheme.label:
        id = next((span.id for span in markup.spans if span.key == strongest.marked), "expected")
        others = [span for span in markup.spans if span.id != id]
        changed = Markup(spans=(*others, Span(id, *strongest.expected)), links=markup.links)
        readings += [("The model", Marker(text, changed, scheme, places).sentence(number)) for number in numbers]
    return {
        "doubt": entry,
        "context": entry.context,
        "kind": strongest.kind,
        "sentence": entry.sentences[0],
        "readings": readings,
    }
