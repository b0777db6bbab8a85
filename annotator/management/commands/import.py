from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.actions.importing import ImportOptions, import_files
from annotator.corpus.formats.reading import IMPORT_FORMATS
from annotator.management.base import ProjectCommand
from annotator.models import Split


class Command(ProjectCommand):
    help = "Import files, folders or zips. The project and the annotator are created where they are missing."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", metavar="PATH", nargs="+", type=Path)
        parser.add_argument(
            "--scheme", metavar="NAME|FILE|auto", default="", help="of a new project (default: problem-solving)"
        )
        parser.add_argument(
            "--format", choices=IMPORT_FORMATS, type=str.lower, help="default: recognised from the content"
        )
        owner = parser.add_mutually_exclusive_group()
        owner.add_argument("--annotator", metavar="NAME", default="", help="store the marks as this person's work")
        owner.add_argument("--gold", action="store_true", help="store the marks as gold")
        parser.add_argument("--split", choices=Split.values, type=str.lower)

    def run(self, name: str, options: dict[str, Any]) -> str:
        chosen = ImportOptions(
            options["format"] or "", options["scheme"], options["annotator"], options["gold"], options["split"] or ""
        )
        return "\n".join(import_files(self.find_project(name) or name, options["paths"], chosen, self.work).lines())
