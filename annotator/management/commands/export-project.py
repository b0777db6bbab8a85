from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.actions.backup.project_export import export_project
from annotator.management.base import ProjectCommand


class Command(ProjectCommand):
    help = "Write a whole project, with its history, releases and models, to one zip file."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", metavar="FILE", type=Path, required=True)

    def run(self, name: str, options: dict[str, Any]) -> str:
        return "\n".join(export_project(self.project(name), options["out"], self.work))
