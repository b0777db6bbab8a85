from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.actions.exporting import export
from annotator.corpus.formats.registry import export_formats
from annotator.management.base import ProjectCommand
from annotator.models import Split
from annotator.queries.submissions import Selection


class Command(ProjectCommand):
    help = "Export markup, and say what was left out and what the format could not hold."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", choices=export_formats(), type=str.lower, required=True)
        parser.add_argument(
            "--out",
            metavar="PATH",
            type=Path,
            required=True,
            help="a folder for brat and for a file per annotator; else a file",
        )
        origin = parser.add_mutually_exclusive_group()
        origin.add_argument(
            "--from", metavar="gold|model|NAME", default="", help="default: gold, or a context's only annotation"
        )
        origin.add_argument("--by-annotator", action="store_true", help="everyone's work and the gold, each by name")
        parser.add_argument("--split", choices=Split.values, type=str.lower)
        parser.add_argument(
            "--include-unmarked", action="store_true", help="also the contexts without such marks, as bare texts"
        )

    def run(self, name: str, options: dict[str, Any]) -> str:
        selection = Selection(
            self.project(name), options["from"], options["split"] or "", include_unmarked=options["include_unmarked"]
        )
        report = export(selection, options["format"], options["out"], self.work, by_annotator=options["by_annotator"])
        return "\n".join(report.lines)
