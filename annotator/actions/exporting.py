"""A project's markup into files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from annotator.apps import plugs
from annotator.corpus.errors import InputError
from annotator.corpus.formats import writing
from annotator.corpus.formats.records import Record
from annotator.corpus.wording import counted, listed
from annotator.jobs.runner import Work
from annotator.queries.work import MODEL, Selection


@dataclass(frozen=True)
class ExportReport:
    written: int
    lines: list[str]


def export(selection: Selection, format: str, out: Path, work: Work) -> ExportReport:
    records: Iterable[Record] = _with_progress(selection, work)
    if selection.origin == MODEL:
        if not (marker := next((plug.marker for plug in plugs() if plug.marker), "")):
            raise InputError("Learning is switched off here, so there is no model to export from.")
        records = resolve_name(marker)(selection.project, records)
    written, losses = writing.write(records, selection.project.scheme, format, out)
    lines = [f"Exported {counted(written, 'context')} as {format}."]
    lines += [f"Left out {counted(count, 'context')} {why}." for why, count in selection.left_out.items()]
    if losses:
        lines.append(f"{format} could not hold {listed(losses.lines())}. jsonl holds everything.")
    return ExportReport(written, lines)


def _with_progress(selection: Selection, work: Work) -> Iterator[Record]:
    total, done = selection.contexts().count(), 0
    for done, record in enumerate(selection.records(), 1):
        work.progress("Exporting", (done + selection.left_out.total()) / max(total, 1))
        yield record
    if not done:
        reasons = [f"{counted(count, 'context')} {why}" for why, count in selection.left_out.items()]
        split = f" in the {selection.split} split" if selection.split else ""
        raise InputError(f"There is nothing to export: the project has {listed(reasons) or 'no contexts'}{split}.")
