from argparse import ArgumentParser
from typing import Any

from annotator.corpus.wording import counted
from annotator.management.base import ProjectCommand
from mlbackend.learners.catalogue import DEFAULT_LEARNER, LEARNERS, LINKERS
from mlbackend.training import train


class Command(ProjectCommand):
    help = "Learn from the train split and from contexts with no split, and make the model the current one."

    def add_options(self, parser: ArgumentParser) -> None:
        learners = "; ".join(f"{name} is {entry.summary}" for name, entry in LEARNERS.items())
        parser.add_argument("--learner", choices=list(LEARNERS), default=DEFAULT_LEARNER, help=learners)
        parser.add_argument("--linker", choices=list(LINKERS), default="", help="default: the learner's own")

    def run(self, name: str, options: dict[str, Any]) -> str:
        model = train(self.project(name), self.work, options["learner"], options["linker"])
        what = f"model {model.number} ({model.learner}, {model.linker}) on {counted(model.contexts, 'context')}"
        return f"Trained {what} in {model.seconds:.0f} s. {model.fallback}".strip()
