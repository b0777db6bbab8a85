import json
from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import chain
from typing import Any

from annotator.actions.agreement import compute_report
from annotator.corpus.agreement.figures import Figures
from annotator.corpus.agreement.rows import MeasureRow, group_rows, label_rows, pair_rows
from annotator.corpus.agreement.summary import caveats, overlap_rows
from annotator.corpus.wording import counted, figure, interval, listed, table
from annotator.management.base import ProjectCommand
from annotator.queries.agreement import ASSISTED, BLIND, scope_named


class Command(ProjectCommand):
    help = "Measure agreement on the contexts that several people have submitted blind."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="every figure, as JSON")
        part = parser.add_mutually_exclusive_group()
        part.add_argument("--round", metavar="NAME", help="only this round")
        part.add_argument("--assisted", action="store_true", help="the contexts where someone had suggestions, instead")

    def run(self, name: str, options: dict[str, Any]) -> str:
        scope = scope_named(self.project(name), options["round"] or (ASSISTED if options["assisted"] else BLIND))
        figures = compute_report(scope, self.work).figures
        return json.dumps(figures, indent=2, ensure_ascii=False) if options["json"] else "\n".join(_lines(figures))


def _lines(figures: Figures) -> Iterator[str]:
    people = listed(figures["annotators"]) or "nobody"
    yield f"{figures['scope']}: {counted(figures['contexts'], 'context')}, marked by {people}."
    yield from (f"Left out: {what}." for what in figures["left_out"])
    yield from caveats(figures)
    for name, layer in figures["layers"].items():
        yield f"\nLayer {name}: {layer['unit']}."
        yield from (f"Left out: {what}." for what in layer["left_out"])
        if all(row.value is None for row in group_rows(layer)):
            yield f"Undefined. {layer['reason']}"
            continue
        measured = chain(group_rows(layer), *pair_rows(layer).values(), label_rows(layer["labels"]))
        yield table(["", "Value", "95% interval", "Items", "Observed", "Prevalence"], list(map(_cells, measured)))
    rows = [[row["title"], figure(row["f1"], 4), interval(row["interval"], 4)] for row in overlap_rows(figures)]
    yield "\n" + table(["Mean over pairs", "F1", "95% interval"], rows)


def _cells(row: MeasureRow) -> list[str]:
    title = f"{row.measure.title}, {row.subject}" if row.subject else row.measure.title
    shares = [figure(row.basis["observed"], 4), figure(row.basis["prevalence"], 4)]
    return [title, figure(row.value, 4), interval(row.interval, 4), f"{row.basis['items']:,}", *shares]
