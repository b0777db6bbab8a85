from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.management.base import ProjectCommand
from mlbackend.actions.model_archive import import_model, imported_line


class Command(ProjectCommand):
    help = "Make an exported model a project's current one, unless a lead keeps another. A missing project is created."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def run(self, name: str, options: dict[str, Any]) -> str:
        file = options["file"]
        return imported_line(import_model(self.find_project(name) or name, file, str(file), self.work))
