"""Storing and finding the map's rows. Nothing here loads torch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Case, Q, QuerySet, When

from annotator.corpus.text import Range
from annotator.models import Project
from annotator.papers.map.findings import Finding
from annotator.papers.map.models import MapRow
from annotator.papers.models import Paper
from annotator.papers.queries import stretches_of
from annotator.queries.search import normalised
from mlbackend.queries.contexts import marked

BY_MODEL, BY_PEOPLE = "model", "people"
_QUOTE = re.compile('["“”„«»]')


@dataclass(frozen=True)
class Filters:
    words: str = ""
    by: str = ""
    linked: bool = False
    # The minimum confidence. People's marks always pass.
    sure: float = 0
    paper: int | None = None


def new_row(paper: Paper, finding: Finding, model_number: int | None = None, context: int | None = None) -> MapRow:
    searched = [finding.excerpt, *(link.to.words for link in finding.linked), paper.title]
    return MapRow(
        project_id=paper.project_id, paper=paper, model_number=model_number, context_id=context, finding=finding,
        sentence=finding.sentence, words=normalised(" ".join(searched)), is_linked=bool(finding.linked),
        confidence=1 if model_number is None else finding.head.confidence or 0,
    )  # fmt: skip


def supersede(paper: Paper) -> None:
    """Hide the model's rows in the sentences that people have marked, even if they found nothing there."""
    done = stretches_of(marked(paper.project).filter(source=paper.source_id)).get(paper.source_id, {})
    sentences = {sentence for stretch in done for sentence in range(*stretch)}
    rows = list(paper.map_rows.exclude(model_number=None).only("paper", "sentence", "superseded"))
    changed = [row for row in rows if row.superseded != (row.sentence in sentences)]
    for row in changed:
        row.superseded = not row.superseded
    MapRow.objects.bulk_update(changed, ["superseded"], batch_size=500)


def search_terms(query: str) -> list[str]:
    """Split a query into words and double-quoted phrases. An unclosed quote runs to the end."""
    parts = _QUOTE.split(normalised(query))
    return [*" ".join(parts[::2]).split(), *filter(None, map(str.strip, parts[1::2]))]


def matching(project: Project, filters: Filters, ranked: Sequence[int] | None = None) -> QuerySet[MapRow]:
    """Return the matching rows, the most confident first, or in the `ranked` order of a search by meaning."""
    rows = project.map_rows.filter(superseded=False, confidence__gte=filters.sure)
    rows = rows.filter(*(Q(words__contains=word) for word in search_terms(filters.words)))
    if filters.by:
        rows = rows.filter(model_number__isnull=filters.by == BY_PEOPLE)
    if filters.linked:
        rows = rows.filter(is_linked=True)
    if filters.paper:
        rows = rows.filter(paper=filters.paper)
    unread = [f"paper__{column}" for column in Paper.BODY if column != "outline"]
    rows = rows.select_related("paper__source").defer("embedding", *unread)
    if ranked is not None:
        return rows.filter(pk__in=ranked).order_by(Case(*(When(pk=id, then=at) for at, id in enumerate(ranked))))
    return rows.order_by(*(("sentence", "pk") if filters.paper else ("-confidence", "pk")))


def window_for(row: MapRow, size: int) -> Range:
    """Return the sentences to annotate for this row. An existing context that holds it and its links is preferred."""
    finding, paper = row.finding, row.paper
    last = finding.window[1] - 1 if finding.linked else finding.sentence
    known = stretches_of(paper.source.contexts.all()).get(paper.source_id, {})
    if holding := [(first, stop) for first, stop in known if first <= finding.sentence and last < stop]:
        return min(holding, key=lambda stretch: stretch[1] - stretch[0])
    stop = min(max(finding.window[1], size), paper.sentence_count)
    return min(finding.window[0], max(stop - size, 0)), stop
