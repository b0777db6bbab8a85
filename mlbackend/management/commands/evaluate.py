import json
from argparse import ArgumentParser
from typing import Any

from annotator.corpus.scores import score_rows
from annotator.corpus.wording import counted, figure, listed, table
from annotator.management.base import ProjectCommand
from annotator.models import Split
from mlbackend.actions.evaluation import evaluate
from mlbackend.management.options import whole_number


class Command(ProjectCommand):
    help = "Score the current model on a split. A span is right when its label and both boundaries are."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--split", choices=Split.values, required=True)
        parser.add_argument("--model", type=whole_number(1), metavar="NUMBER", help="default: the current one")
        parser.add_argument("--json", action="store_true")

    def run(self, name: str, options: dict[str, Any]) -> str:
        scores = evaluate(self.project(name), options["split"], self.work, options["model"])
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
        solutions = _solution_report(scores["solutions"]) if scores.get("solutions") else []
        return "\n\n".join([heading, table(["", "Precision", "Recall", "F1", "N"], rows), *calibration, *solutions])


def _solution_report(figures: dict[str, Any]) -> list[str]:
    columns = {"generator": "Generator", "ranker": "Ranker", "both": "Both", "in_beam": "In the beam"}
    rows = [
        [row["title"], str(row["problems"]), *(figure(100 * row[key], 1) for key in columns)] for row in figures["rows"]
    ]
    test = "" if figures["p"] is None else f" (McNemar's p = {figure(figures['p'], 3)})"
    return [
        table(["Right value first, %", "N", *columns.values()], rows),
        f"Suggestions go by both. The ranker mends {figures['gained']} of the generator's answers, "
        f"and spoils {figures['lost']}{test}.",
    ]


def _row(title: str, tally: dict[str, Any]) -> list[str]:
    return [title, *(figure(tally[key], 3) for key in ("precision", "recall", "f1")), str(tally["support"])]
