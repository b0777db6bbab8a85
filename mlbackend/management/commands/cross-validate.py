import json
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Literal

from annotator.corpus.wording import counted, figure, interval, listed, quoted, table
from annotator.management.base import ProjectCommand
from mlbackend.actions import storage
from mlbackend.evaluation.cross_validation import CrossValidation, Method, parts_of
from mlbackend.evaluation.figures import CrossValidationFigures, MethodScores
from mlbackend.evaluation.result_cache import ResultCache
from mlbackend.learners.catalogue import ESSAY_METHODS, LEARNERS, LINKERS
from mlbackend.learners.glove import read_glove
from mlbackend.learners.spans.window_features import PARSER
from mlbackend.management.options import add_cross_validation
from mlbackend.queries.contexts import examples_of, read_training_contexts


def _method(given: str) -> Method:
    learner, plus, linker = given.partition("+")
    if learner not in LEARNERS:
        raise ArgumentTypeError(f"{quoted(learner)} is none of the learners: {listed(LEARNERS)}")
    if plus and linker not in LINKERS:
        raise ArgumentTypeError(f"{quoted(linker)} is none of the linkers: {listed(LINKERS)}")
    return Method(learner, linker)


class Command(ProjectCommand):
    help = (
        "Cross-validate methods on the train split and on contexts with no split, and print Hughes, Hastings and "
        "Britt's Table 1. It stores no model."
    )

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--methods", nargs="+", type=_method, default=[*map(_method, ESSAY_METHODS)], metavar="LEARNER[+LINKER]",
            help=f"default: the paper's and two baselines, which are {' '.join(ESSAY_METHODS)}",
        )  # fmt: skip
        add_cross_validation(parser)

    def run(self, name: str, options: dict[str, Any]) -> str:
        project = self.project(name)
        contexts = read_training_contexts(project)
        examples, sources = examples_of(contexts), [context.source for context in contexts]
        setup = replace(storage.project_setup(project, self.work, options["encoder"]), seed=options["seed"])
        parts = parts_of(examples, sources, options["folds"], setup.seed)
        kept = ResultCache(options["keep"], setup, examples)
        vectors = setup.glove and read_glove(setup.glove).digest
        kept.only_with(parts, sources, setup.scheme.links, setup.scheme.overlap, vectors, bool(find_spec(PARSER)))
        figures = CrossValidation(examples, sources, parts, setup, kept).figures(options["methods"])
        return json.dumps(figures, indent=2) if options["json"] else "\n\n".join(_report(figures))


def _report(figures: CrossValidationFigures) -> list[str]:
    how = "by source" if figures["by_source"] else "that divide sources, since one is too large for a fold,"
    parts = [
        f"Table 1: {len(figures['folds'])} folds {how} of {counted(figures['contexts'], 'context')} from "
        f"{counted(figures['sources'], 'source')}, micro-averaged. Dev and test are left out.",
        _table("Concepts, by word", "Exact span F1", "words", figures["concepts"]),
    ]
    if figures["links"]:
        parts.append(_table("Links, by sentence", "Exact link F1", "sentences", figures["links"]))
    reach = figures["out_of_parsers_reach"]
    if reach["of_links"] and any(row["linker"] == "shift-reduce" for row in figures["links"]):
        parts.append(
            f"The parser's transitions can't reach {reach['links']:,} of {counted(reach['of_links'], 'link')} "
            f"({reach['links'] / reach['of_links']:.1%}), in {reach['contexts']:,} of the "
            f"{counted(reach['of_contexts'], 'context')} with links ({reach['contexts'] / reach['of_contexts']:.1%})."
        )
    return parts


def _table(title: str, exact: str, level: Literal["words", "sentences"], rows: list[MethodScores]) -> str:
    cells = [
        [
            "+".join(filter(None, [row["learner"], row.get("linker")])),
            *(figure(row[level][ratio], 3) for ratio in ("recall", "precision", "f1")),
            figure(row["exact"]["f1"], 3),
            interval(row["exact"]["interval"], 3),
        ]
        for row in rows
    ]
    return table([title, "Recall", "Precision", "F1", exact, "Its 95% interval"], cells)
