"""Exports a project's markup to files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from django.utils.text import capfirst

from annotator import audit
from annotator.corpus.errors import InputError
from annotator.corpus.formats import writing
from annotator.corpus.formats.records import Record
from annotator.corpus.formats.registry import FORMATS
from annotator.corpus.wording import counted, listed
from annotator.extensions import model_backend
from annotator.jobs.runner import Work
from annotator.queries.submissions import (
    GOLD,
    MODEL,
    Selection,
    record_of,
    submitted,
    suggestion_behind,
    with_submissions,
)


@dataclass(frozen=True)
class ExportReport:
    written: int
    lines: list[str]


def export(selection: Selection, format: str, out: Path, work: Work, *, by_annotator: bool = False) -> ExportReport:
    """`by_annotator` writes everyone's submitted work and the gold, each under its own name."""
    if by_annotator and selection.origin:
        raise InputError("An export by annotator has everyone's marks, so it can't be of one origin too.")
    exported: set[str] = set()
    records = (
        _records_by_annotator(selection) if by_annotator else selection.records(name_gold=FORMATS[format].flags_gold)
    )
    records = _with_progress(records, selection, exported, work)
    if selection.origin == MODEL:
        if not (backend := model_backend()):
            raise InputError("Learning is switched off here, so there is no model to export from.")
        records = (replace(record, annotator=MODEL) for record in backend.mark_records(selection.project, records))
    written, losses = writing.write(records, selection.project.scheme, format, out, by_annotator=by_annotator)
    written = len(exported) if by_annotator else written
    lines = [f"Exported {counted(written, 'context')} as {format}{', by annotator' if by_annotator else ''}."]
    lines += [f"Left out {counted(count, 'context')} {why}." for why, count in selection.left_out.items()]
    lines += [
        f"Wrote the text alone of {counted(count, 'context')} {why}." for why, count in selection.unmarked.items()
    ]
    writing.count_unmarked(losses, format, selection.unmarked.total())
    if losses:
        lines.append(f"{format} could not hold {listed(losses.lines())}. jsonl holds everything.")
    whose = audit.describe_settings(origin=selection.origin, split=selection.split)
    audit.record(selection.project, "data.exported", f"{lines[0]} {capfirst(whose)}".strip())
    return ExportReport(written, lines)


def _records_by_annotator(selection: Selection) -> Iterator[Record]:
    for context, submissions in with_submissions(selection.contexts(), submitted(selection.project)):
        scheme = selection.project.scheme
        versions = [(one.name, one.markup, suggestion_behind(one, context, scheme)) for one in submissions]
        versions += [(GOLD, context.gold.markup, None)] if context.gold else []
        if not versions and selection.takes_bare("that nobody has submitted"):
            yield record_of(context, None)
        for name, markup, shown in versions:
            yield replace(record_of(context, markup), annotator=name, suggestion=shown)


def _with_progress(records: Iterable[Record], selection: Selection, done: set[str], work: Work) -> Iterator[Record]:
    """Adds each record's id to `done`."""
    total = selection.contexts().count()
    for record in records:
        done.add(record.id)
        work.progress("Exporting", (len(done) + selection.left_out.total()) / max(total, 1))
        yield record
    if not done:
        reasons = [f"{counted(count, 'context')} {why}" for why, count in selection.left_out.items()]
        split = f" in the {selection.split} split" if selection.split else ""
        has = f"the project has {listed(reasons) or 'no contexts'}{split}"
        advice = " Include the unmarked texts to export those alone." if reasons else ""
        raise InputError(f"There is nothing to export: {has}.{advice}")
