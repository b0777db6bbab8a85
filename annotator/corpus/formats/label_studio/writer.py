from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import Any, TextIO

import msgspec

from annotator.corpus.formats.flatten import without_gapped_spans
from annotator.corpus.formats.label_studio import ID_KEY
from annotator.corpus.formats.records import GOLD, MODEL, Losses, Record
from annotator.corpus.formats.text_rows import extra_fields
from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import Scheme

_ORIGINS = {"accepted": "prediction", "corrected": "prediction-changed", "model": "prediction"}


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    """The records of one context follow each other, and make one task."""
    written = 0
    out.write("[")
    for _, versions in groupby(records, key=lambda record: record.id):
        task = _task(list(versions), scheme, losses)
        out.write(("," if written else "") + "\n" + msgspec.json.encode(task).decode())
        written += 1
    out.write("\n]\n")
    return written


def _task(versions: list[Record], scheme: Scheme, losses: Losses) -> dict[str, Any]:
    first = versions[0]
    data = {"text": first.text.content, ID_KEY: first.id} | extra_fields(first, ("text", ID_KEY), losses)
    task: dict[str, Any] = {"data": data, "annotations": [], "predictions": []}
    for record in versions:
        if record.markup is not None:
            work = {"result": _results(record.markup, record.text.content, scheme, losses)}
            work |= _signed(record.annotator, losses)
            task["predictions" if record.annotator == MODEL else "annotations"].append(work)
    return task


def _signed(name: str, losses: Losses) -> dict[str, Any]:
    if name == MODEL:
        return {}
    # Label Studio's importer takes an annotation that doesn't say otherwise for the ground truth.
    signature: dict[str, Any] = {"ground_truth": name == GOLD}
    if name in ("", GOLD):
        return signature
    # It knows people by their email address, and refuses a completed_by that is none of its members'.
    if "@" in name:
        signature["completed_by"] = {"email": name}
    else:
        losses.add("the authors of annotations, since it knows people only by their email address")
    return signature | {"annotator": name}


def _results(markup: Markup, content: str, scheme: Scheme, losses: Losses) -> list[dict[str, Any]]:
    losses.add("attributes", sum(len(mark.attributes) for marks in (markup.spans, markup.links) for mark in marks))
    losses.add("notes on links", sum(bool(link.note) for link in markup.links))
    losses.add("outside references", sum(len(span.references) for span in markup.spans))
    losses.add("answers to fields", len(markup.answers))
    markup = without_gapped_spans(markup, losses)
    # It keeps one relation from a region to another, which may have several labels.
    types: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for link in markup.links:
        types[link.source, link.target].append(link.type)
    relations = [
        {"type": "relation", "from_id": source, "to_id": target, "labels": names}
        | {"direction": "bi" if all(scheme.link[name].symmetric for name in names) else "right"}
        for (source, target), names in types.items()
    ]
    return [*(_region(span, content) for span in markup.spans), *relations]


def _region(span: Span, content: str) -> dict[str, Any]:
    value = {"start": span.start, "end": span.end, "text": content[span.start : span.end], "labels": [span.label]}
    region: dict[str, Any] = {"id": span.id, "from_name": "label", "to_name": "text", "type": "labels", "value": value}
    region["origin"] = _ORIGINS.get(span.origin, "manual")
    return region | ({"meta": {"text": [span.note]}} if span.note else {})
