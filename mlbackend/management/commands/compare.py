import json
from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from annotator.corpus.wording import counted, figure, p_value, table
from annotator.management.base import ProjectCommand
from mlbackend.actions import storage
from mlbackend.actions.training_set import training_set
from mlbackend.evaluation.comparison import MethodComparison
from mlbackend.evaluation.figures import ComparisonFigures, MeasureComparison, SeedScores
from mlbackend.evaluation.result_cache import ResultCache
from mlbackend.learners.catalogue import LEARNERS, LINKERS, PUBLISHED_LEARNERS, PUBLISHED_LINKERS
from mlbackend.management.options import add_study
from mlbackend.management.tables import p_value_table
from mlbackend.queries.contexts import examples_of, marked_split


class Command(ProjectCommand):
    help = "Train methods side by side and print Heffernan and Teufel's Tables 3 to 5. It stores no model."

    def add_options(self, parser: ArgumentParser) -> None:
        for flag, known, usual in (
            ("--learners", LEARNERS, PUBLISHED_LEARNERS),
            ("--linkers", LINKERS, PUBLISHED_LINKERS),
        ):
            described = f"any of {', '.join(known)} (default: the paper's)"
            parser.add_argument(flag, nargs="*", choices=list(known), default=usual, metavar="NAME", help=described)
        add_study(parser)

    def run(self, name: str, options: dict[str, Any]) -> str:
        project = self.project(name)
        scored_on = examples_of(marked_split(project, options["split"]))
        learnt, held_out = map(examples_of, training_set(project, self.work))
        setup = replace(storage.project_setup(project, self.work, options["encoder"]), held_out=held_out)
        study = MethodComparison(
            learnt, scored_on, setup, options["seeds"], ResultCache(options["keep"], setup, learnt, scored_on)
        )
        figures = study.compare(options["learners"], options["linkers"])
        if options["json"]:
            return json.dumps({**figures, "split": options["split"]}, indent=2)
        heading = (
            f"Trained on {counted(len(learnt), 'context')} with {len(held_out):,} more held out, and scored by exact "
            f"match on {len(scored_on):,} of {options['split']}.\n± is the standard deviation over "
            f"{counted(options['seeds'], 'seed')}. p is from a two-tailed permutation test over contexts."
        )
        return "\n\n".join([heading, *_marking_tables(figures["marking"]), *_linking_tables(figures)])


def _score(found: SeedScores) -> str:
    return figure(found["mean"]) + (f" ± {figure(found['spread'])}" if found["spread"] is not None else "")


def _marking_tables(rows: list[MeasureComparison]) -> list[str]:
    if not rows:
        return []
    scores = [[row["title"], *map(_score, row["f1"].values())] for row in rows]
    parts = ["Table 3a: marking, F1", table(["", *rows[0]["f1"]], scores)]
    if pairs := [f"{pair['a']} : {pair['b']}" for pair in rows[0]["p"]]:
        tests = [[row["title"], *(p_value(pair["p"]) for pair in row["p"])] for row in rows]
        parts += ["Table 3b: marking, p", table(["", *pairs], tests)]
    return parts


def _linking_tables(figures: ComparisonFigures) -> list[str]:
    if not (linking := figures["linking"]):
        return []
    scores = linking["f1"]
    parts = [
        "Table 4a: linking, macro F1",
        table(["", "F1"], [[name, _score(found)] for name, found in scores.items()]),
    ]
    by_family = {
        name.removesuffix("-bow").removesuffix("-sbert"): name
        for name in sorted(scores, key=lambda name: scores[name]["mean"] or 0)
    }
    if len(best := [name for name in scores if name in by_family.values()]) > 1:
        parts += ["Table 4b: linking, p, each method with its better features", p_value_table("", best, linking["p"])]
    confusion = [
        [f"{name}: {gold}", *(f"{count:.0f} ({count / sum(row):.0%})" if sum(row) else "0" for count in row)]
        for name, matrix in figures["confusion"].items()
        for gold, row in zip(("not linked", "linked"), matrix, strict=True)
    ]
    return [
        *parts,
        "Table 5: linking, confusion",
        table(["Gold", "Predicted not linked", "Predicted linked"], confusion),
    ]
