import json
from argparse import ArgumentParser
from typing import Any

from annotator.corpus.wording import counted, figure
from annotator.management.base import ProjectCommand, table
from annotator.models import Split
from mlbackend.training import evaluate


class Command(ProjectCommand):
    help = "Score the current model on a split. A span is right when its label and both boundaries are."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--split", choices=Split.values, required=True)
        parser.add_argument("--json", action="store_true")

    def run(self, name: str, options: dict[str, Any]) -> str:
        scores = evaluate(self.project(name), options["split"], self.work)
        if options["json"]:
            return json.dumps(scores, indent=2)
        rows = {
            **{f"Spans, {label}" if label in ("micro", "macro") else label: row for label, row in scores["spans"].items()},
            "Statements": scores["statements"],
            "Links, end to end": scores["links"],
            "Links given the spans, macro": {"f1": scores["links"]["macro_f1"], "support": scores["links"]["pairs"]},
        }
        lines = [
            [title, *(figure(row[key], 3) if key in row else "" for key in ("precision", "recall", "f1")), str(row.get("support", ""))]
            for title, row in rows.items()
        ]
        heading = f"Model {scores['model']} ({scores['learner']}) on {counted(scores['contexts'], 'context')} of {scores['split']}"
        return f"{heading}\n\n{table(['', 'Precision', 'Recall', 'F1', 'N'], lines)}"
