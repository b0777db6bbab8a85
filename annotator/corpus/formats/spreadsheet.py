"""CSV for people to open in a spreadsheet, in which no text can run as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import TextIO

from annotator.corpus.formats.records import Losses, Record
from annotator.corpus.markup import Link, Markup, Span
from annotator.corpus.scheme import Scheme

# A file that starts with this is opened as UTF-8 by Excel.
BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_HEADINGS = (
    "context", "source", "split", "annotator", "kind", "mark", "label", "start", "end", "words",
    "from mark", "to mark", "to label", "to words", "attributes", "references", "note", "origin", "confidence",
)  # fmt: skip


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """A line for each row, with its line end. Text that would be a formula gets an apostrophe; None is empty."""
    line = io.StringIO()
    writer = csv.writer(line)
    for row in rows:
        line.seek(0)
        line.truncate()
        writer.writerow(map(escape_formula, row))
        yield line.getvalue()


def escape_formula(cell: object) -> object:
    if isinstance(cell, int | float | None):
        return cell
    text = str(cell)
    return f"'{text}" if text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS) else text


def unescape_formula(cell: str) -> str:
    """The inverse of `escape_formula`."""
    return cell[1:] if cell.startswith("'") and escape_formula(cell[1:]) == cell else cell


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    """A row for each span, link and answer."""
    written: set[str] = set()
    out.writelines([BYTE_ORDER_MARK, *csv_lines([_HEADINGS])])
    for record in records:
        markup = record.markup or Markup()
        if record.id not in written:
            losses.add("the whole text and metadata of contexts")
        losses.add("the place of gaps in spans", sum(len(span.fragments) > 1 for span in markup.spans))
        shared = {"context": record.id, "source": record.source, "split": record.split, "annotator": record.annotator}
        rows = [shared | row for row in [*_rows(markup, record)] or [{"kind": "no marks"}]]
        out.writelines(csv_lines(map(row.get, _HEADINGS) for row in rows))
        written.add(record.id)
    return len(written)


def _rows(markup: Markup, record: Record) -> Iterator[dict[str, object]]:
    def place(span: Span) -> dict[str, object]:
        return {"start": span.start, "end": span.end, "words": record.text.quote(span.fragments)}

    spans = markup.spans_by_id()
    for span in markup.spans:
        references = "; ".join(f"{one.resource}:{one.entry} {one.name}".strip() for one in span.references)
        yield {"kind": "span", "label": span.label, "references": references} | place(span) | _details(span)
    for link in markup.links:
        target = spans[link.target]
        ends: dict[str, object] = {"from mark": link.source, "to mark": link.target, "to label": target.label}
        ends["to words"] = record.text.quote(target.fragments)
        yield {"kind": "link", "label": link.type} | place(spans[link.source]) | ends | _details(link)
    for name, answer in markup.answers.items():
        yield {
            "kind": "answer",
            "label": name,
            "words": answer.value,
            "note": answer.note,
            "origin": answer.origin,
            "confidence": answer.confidence,
        }


def _details(mark: Span | Link) -> dict[str, object]:
    attributes = "; ".join(name if value is True else f"{name}={value}" for name, value in mark.attributes.items())
    provenance = {"origin": mark.origin, "confidence": mark.confidence}
    return {"mark": mark.id, "attributes": attributes, "note": mark.note, **provenance}
