from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.management.base import ProjectCommand
from mlbackend.actions.model_archive import export_model
from mlbackend.management.options import whole_number
from mlbackend.queries.learning import require_model


class Command(ProjectCommand):
    help = "Write a model as a zip file, with which another project can start."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", type=Path, required=True)
        parser.add_argument("--model", type=whole_number(1), metavar="NUMBER", help="default: the current one")

    def run(self, name: str, options: dict[str, Any]) -> str:
        model = require_model(self.project(name), options["model"])
        export_model(model, options["out"])
        return f"Wrote model {model.number} to {options['out']}."
