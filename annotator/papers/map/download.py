"""The map's rows as JSON and as a table."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TypedDict

import msgspec

from annotator.corpus.formats.spreadsheet import BYTE_ORDER_MARK, csv_lines
from annotator.corpus.scheme import Scheme
from annotator.papers.map.models import MapRow
from annotator.papers.map.rows import BY_MODEL, BY_PEOPLE

CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl; charset=utf-8"}
_PLACE = ("paper", "title", "section", "page", "marked_by", "model", "confidence", "sentence")


class RowJson(TypedDict):
    id: int
    paper: str
    title: str
    section: str
    page: int | None
    marked_by: str
    model: int | None
    confidence: float | None
    sentence: str
    sentence_start: int
    marks: list[dict[str, Any]]
    linked: list[dict[str, Any]]


def described(row: MapRow) -> RowJson:
    paper, finding, by_model = row.paper, row.finding, row.model_number is not None
    return {
        "id": row.pk,
        "paper": paper.source.name,
        "title": paper.title,
        "section": paper.section_at(row.sentence),
        "page": paper.page_at(row.sentence),
        "marked_by": BY_MODEL if by_model else BY_PEOPLE,
        "model": row.model_number,
        "confidence": row.confidence if by_model else None,
        "sentence": finding.excerpt,
        "sentence_start": finding.excerpt_start,
        "marks": msgspec.to_builtins([finding.head, *finding.parts]),
        "linked": msgspec.to_builtins(finding.linked),
    }


def lines(rows: Iterable[MapRow], scheme: Scheme, format: str) -> Iterator[str]:
    if format == "jsonl":
        return (f"{msgspec.json.encode(described(row)).decode()}\n" for row in rows)
    parts = {label for role in scheme.roles.values() for label in (*role.sources, *role.targets)}
    labels = [label for label in scheme.label if label in parts or not parts]
    headings = [*_PLACE, *labels, "link", "linked_to", "link_confidence"]
    return chain(
        [BYTE_ORDER_MARK], csv_lines(chain([headings], (line for row in rows for line in _cells(row, labels))))
    )


def _cells(row: MapRow, labels: list[str]) -> Iterator[list[object]]:
    """Yield a CSV line for each of the row's links, or one line if it has none."""
    place, finding = described(row), row.finding
    words = ["; ".join(mark.words for mark in finding.marks if mark.label == label) for label in labels]
    is_sure = row.model_number is None
    links = [[link.type, link.to.words, None if is_sure else link.confidence] for link in finding.linked]
    return ([*(place.get(name) for name in _PLACE), *words, *link] for link in links or [[None, None, None]])
