from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.actions.backup.project_import import import_project
from annotator.management.archive_command import FileCommand


class Command(FileCommand):
    help = "Make a new project from a project's archive. People are matched by name, or made without a password."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--name", default="", help="default: the name that it had")

    def run(self, name: str, options: dict[str, Any]) -> str:
        return "\n".join(import_project(Path(name), self.work, options["name"])[1])
