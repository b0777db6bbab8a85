"""The map of a project's papers."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from annotator.access import project_for, signed_in
from annotator.corpus.errors import InputError
from annotator.corpus.scheme import Scheme
from annotator.models import Job, Project, Queue, Role
from annotator.papers.map import actions, download
from annotator.papers.map.findings import Finding, Mark
from annotator.papers.map.models import MapRow
from annotator.papers.map.rows import BY_MODEL, BY_PEOPLE, Filters, matching
from annotator.views.forms import posted_id
from annotator.views.highlighting import Piece, short_name
from mlbackend.queries.learning import current_model

_PAGE = 25


class MapForm(forms.Form):
    query = forms.CharField(label="Search", required=False, max_length=500, widget=forms.SearchInput)
    how = forms.ChoiceField(label="By", required=False, choices=[("words", "Words"), ("meaning", "Meaning")])
    by = forms.ChoiceField(
        label="Marked by", required=False, choices=[("", "Anyone"), (BY_MODEL, "The model"), (BY_PEOPLE, "People")]
    )
    sure = forms.TypedChoiceField(
        label="Confidence",
        required=False,
        choices=[("", "Any"), *((str(share / 100), f"{share}% or more") for share in (50, 70, 90))],
        coerce=float,
        empty_value=None,
    )
    linked = forms.BooleanField(label="Linked only", required=False)

    def __init__(self, request: HttpRequest, project: Project) -> None:
        super().__init__(request.GET, label_suffix="")
        papers = [
            (id, Truncator(title).chars(60))
            for id, title in project.papers.order_by("title").values_list("pk", "title")
        ]
        self.fields["paper"] = forms.TypedChoiceField(
            required=False, choices=[("", "All"), *papers], coerce=int, empty_value=None
        )
        self.order_fields(["query", "how", "paper"])


def _chosen(request: HttpRequest, project: Project, form: MapForm) -> tuple[QuerySet[MapRow], Job | None]:
    """Return the rows to show, and the job of the search by meaning, if there is one."""
    form.is_valid()
    given = dict(form.cleaned_data)
    given["sure"] = given.get("sure") or 0
    query, by_meaning = given.pop("query", ""), given.pop("how", "") == "meaning"
    if not (query and by_meaning):
        return matching(project, Filters(query, **given)), None
    search = actions.search_by_meaning(project, query, Filters(**given), signed_in(request.user))
    return matching(project, Filters(**given), search.result.get("rows", [])), search


def map_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    if request.method == "POST":
        actions.start_mining(project, signed_in(request.user))
        return redirect("map", slug)
    form, model = MapForm(request, project), current_model(project)
    updating = actions.refresh_people(project)
    # Read the job before the rows. If it ended between the two reads, the page would be stale and stop polling.
    mining = project.last_job("mine")
    rows, search = _chosen(request, project, form)
    page = Paginator(rows, _PAGE).get_page(request.GET.get("page"))
    sent_to = project.contexts.filter(pk__in=[row.context_id for row in page if row.context_id])
    states = {
        id: "gold" if gold else "sent" if requested and queue != Queue.CLOSED else ""
        for id, gold, requested, queue in sent_to.values_list("pk", "gold", "requested", "queue")
    }
    parts = {
        "project": project,
        "form": form,
        "model": model,
        "page": page,
        "rows": [_shown(row, project.scheme) | {"state": states.get(row.context_id or 0)} for row in page],
        "papers": project.papers.count(),
        "unmined": actions.unmined(model).count() if model else 0,
        "has_rows": project.map_rows.exists(),
        "mining": mining,
        "search": search,
        "updating": updating,
        "busy": any(job and job.is_active for job in (mining, search, updating)),
    }
    return render(request, "map/map.html", parts)


def _shown(row: MapRow, scheme: Scheme) -> dict[str, Any]:
    return {
        "row": row,
        "section": row.paper.section_at(row.sentence),
        "page": row.paper.page_at(row.sentence),
        "pieces": list(_pieces(row.finding, scheme)),
        "linked": [(link, [_piece(link.to, link.to.words, scheme)]) for link in row.finding.linked],
    }


def _piece(mark: Mark, words: str, scheme: Scheme) -> Piece:
    label = scheme.label.get(mark.label)
    return Piece(words, label, short_name(label) if label else "")


def _pieces(finding: Finding, scheme: Scheme) -> Iterator[Piece]:
    reached = 0
    for mark in finding.marks:
        start, end = max(mark.start - finding.excerpt_start, reached), mark.end - finding.excerpt_start
        if start < end:
            yield Piece(finding.excerpt[reached:start])
            yield _piece(mark, finding.excerpt[start:end], scheme)
            reached = end
    yield Piece(finding.excerpt[reached:])


@require_POST
def send_row(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    context = actions.send_for_annotation(get_object_or_404(project.map_rows, pk=posted_id(request, "row")))
    if context.blind:
        messages.success(request, f"{context.key} is one of the blind contexts, so it goes out in its random turn.")
    return redirect(f"{reverse('map', args=[slug])}?{request.GET.urlencode()}")


def download_map(request: HttpRequest, slug: str, extension: str) -> StreamingHttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    if extension not in download.CONTENT_TYPES:
        raise Http404
    rows, search = _chosen(request, project, MapForm(request, project))
    if search and search.state != Job.State.DONE:
        raise InputError("The search by meaning has not finished. Download its rows once they show.")
    return streamed(rows, project, extension)


def streamed(rows: QuerySet[MapRow], project: Project, format: str) -> StreamingHttpResponse:
    lines = download.lines(rows.iterator(500), project.scheme, format)
    headers = {"Content-Disposition": content_disposition_header(True, f"{project.slug}-map.{format}")}
    return StreamingHttpResponse(lines, download.CONTENT_TYPES[format], headers=headers)
