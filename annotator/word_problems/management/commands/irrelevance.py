import json
from argparse import ArgumentParser
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import InputFile
from annotator.corpus.wording import counted, figure, interval, quoted, table
from annotator.management.base import ProjectCommand
from annotator.word_problems.evaluation.irrelevance import IrrelevanceFigures, irrelevance_figures
from annotator.word_problems.learners.catalogue import RELEVANCE_LEARNERS, labels_of
from mlbackend.actions import storage
from mlbackend.evaluation.cross_validation import CrossValidation, parts_of
from mlbackend.evaluation.result_cache import ResultCache
from mlbackend.learners.catalogue import LEARNERS
from mlbackend.management.options import add_cross_validation
from mlbackend.management.tables import p_value_table
from mlbackend.queries.contexts import examples_of, read_training_contexts


class Command(ProjectCommand):
    help = (
        "Cross-validate the learners of irrelevant sentences on the train split and on contexts with no split, and "
        "test their differences. It stores no model."
    )

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--learners", nargs="+", choices=list(LEARNERS), default=RELEVANCE_LEARNERS, metavar="NAME",
            help=f"default: {' '.join(RELEVANCE_LEARNERS)}",
        )  # fmt: skip
        parser.add_argument("--fold-files", nargs="+", type=Path, metavar="FILE", help="given folds, as lists of ids")
        add_cross_validation(parser)

    def run(self, name: str, options: dict[str, Any]) -> str:
        project = self.project(name)
        labels, contexts = labels_of(project.scheme), read_training_contexts(project)
        examples, sources = examples_of(contexts), [context.source for context in contexts]
        setup = replace(storage.project_setup(project, self.work, options["encoder"]), seed=options["seed"])
        if files := options["fold_files"]:
            keys = dict(project.contexts.values_list("pk", "key"))
            parts = _given_parts(files, {keys[context.id]: at for at, context in enumerate(contexts)})
        else:
            parts = parts_of(examples, sources, options["folds"], setup.seed)
        kept = ResultCache(options["keep"], setup, examples)
        kept.only_with(parts, sources)
        study = CrossValidation(examples, sources, parts, setup, kept)
        figures = irrelevance_figures(study, [*dict.fromkeys(options["learners"])], labels)
        return json.dumps(figures, indent=2) if options["json"] else "\n\n".join(_report(figures))


def _given_parts(files: list[Path], places: dict[str, int]) -> list[list[int]]:
    if len(files) < 2 or not all(path.is_file() for path in files):
        raise InputError("Name two or more files that exist, each with the ids of one fold.")
    folds = {str(path): InputFile(path, str(path)).read().replace(",", " ").split() for path in files}
    uses = Counter(id for ids in folds.values() for id in ids)
    for file, ids in folds.items():
        if not ids:
            raise InputError("this fold has no ids", file)
        if wrong := next((id for id in ids if id not in places or uses[id] > 1), None):
            raise InputError(f"{quoted(wrong)} is listed twice, or is no marked training context", file)
    return [[places[id] for id in ids] for ids in folds.values()]


def _report(figures: IrrelevanceFigures) -> list[str]:
    sentences, numbers = figures["sentences"], figures["numbers"]
    rows = [
        [
            name,
            *(figure(scores[ratio], 3) for ratio in ("precision", "recall", "f1")),
            interval(scores["interval"]),
            figure(numbers["scores"][name]["f1"], 3),
        ]
        for name, scores in sentences["scores"].items()
    ]
    return [
        f"{len(figures['folds'])} folds of {counted(figures['contexts'], 'problem')}, with "
        f"{counted(sentences['support'], 'irrelevant sentence')} and "
        f"{counted(numbers['support'], 'irrelevant number')}.",
        table(["Irrelevant sentences", "Precision", "Recall", "F1", "Its 95% interval", "F1 for numbers"], rows),
        *([p_value_table("p, by permutation test", [*sentences["scores"]], sentences["p"])] if sentences["p"] else []),
    ]
