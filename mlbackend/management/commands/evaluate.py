import json
from argparse import ArgumentParser
from pkgutil import resolve_name
from typing import Any

from annotator.corpus.scores import Score, score_rows
from annotator.corpus.wording import counted, figure, listed, table
from annotator.management.base import ProjectCommand
from annotator.models import Split
from mlbackend.actions.evaluation import evaluate
from mlbackend.learners.catalogue import answer_learner
from mlbackend.management.options import whole_number


class Command(ProjectCommand):
    help = "Score the current model on a split. A span is right when its label and both boundaries are."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--split", choices=Split.values, required=True)
        parser.add_argument("--model", type=whole_number(1), metavar="NUMBER", help="default: the current one")
        parser.add_argument("--json", action="store_true")

    def run(self, name: str, options: dict[str, Any]) -> str:
        project = self.project(name)
        scores = evaluate(project, options["split"], self.work, options["model"])
        if options["json"]:
            return json.dumps(scores, indent=2)
        rows = [_row(title, tally) for title, tally in score_rows(scores)]
        rows.append(["All spans (macro)", "", "", figure(scores["spans"]["macro"]["f1"], 3), ""])
        if pairs := scores["links"]["pairs"]:
            rows.append(
                ["Linked or not, given the spans (macro)", "", "", figure(scores["links"]["macro_f1"], 3), str(pairs)]
            )
        for means, kinds in scores.get("sentences", {}).items():
            rows += [_row(f"Sentences with a {kind}, by {means}", tally) for kind, tally in (kinds or {}).items()]
        scored = f"{counted(scores['contexts'], 'context')} of {scores['split']}"
        heading = f"Model {scores['model']} ({scores['learner']}) on {scored}"
        errors = [
            f"{figure(gap, 3)} on {marks}" for marks, gap in scores["calibration_error"].items() if gap is not None
        ]
        calibration = [f"Confidence is off by {listed(errors)} (expected calibration error)."] if errors else []
        answers = resolve_name(spec.path).describe(scores) if (spec := answer_learner(project.scheme)) else []
        return "\n\n".join([heading, table(["", "Precision", "Recall", "F1", "N"], rows), *calibration, *answers])


def _row(title: str, score: Score) -> list[str]:
    return [title, *(figure(score[key], 3) for key in ("precision", "recall", "f1")), str(score["support"])]
