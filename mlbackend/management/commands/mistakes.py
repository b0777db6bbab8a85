import json
from argparse import ArgumentParser
from typing import Any

from annotator.corpus.wording import counted
from annotator.management.base import ProjectCommand
from mlbackend.actions.mistakes import DEFAULT_LINKER, find_mistakes
from mlbackend.management.options import add_method, whole_number
from mlbackend.queries.mistakes import mistake_queue


class Command(ProjectCommand):
    help = "Rank the training contexts by how probably their marks hold a mistake, and fill the queue with them."

    def add_options(self, parser: ArgumentParser) -> None:
        add_method(parser, DEFAULT_LINKER, learner="")
        parser.add_argument("--top", type=whole_number(0), default=20, help="how many to print (default: 20)")
        parser.add_argument("--json", action="store_true", help="print every context, the most doubtful first")

    def run(self, name: str, options: dict[str, Any]) -> str:
        project = self.project(name)
        ranked = find_mistakes(project, self.work, options["learner"], options["linker"])
        if options["json"]:
            entries = project.doubts.select_related("context").order_by("-score", "pk")
            rows = [{"id": entry.context.key, "score": entry.score, "doubts": entry.sentences} for entry in entries]
            return json.dumps(rows, indent=2, ensure_ascii=False)
        lines = [f"{entry.context.key}: {entry.sentences[0]}" for entry in mistake_queue(project)[: options["top"]]]
        return "\n".join([f"Ranked {counted(ranked, 'context')}. The Adjudicate page leads to the queue.", *lines])
