from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted
from annotator.essays.actions.feedback import mark_essays, sum_up, table_lines
from annotator.essays.queries import MARKS, Filters, ideal_of
from annotator.management.base import ProjectCommand
from annotator.models import Split


class Command(ProjectCommand):
    help = "Write a table of which parts of the ideal explanation each essay has."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", metavar="FILE.csv", type=Path, required=True)
        parser.add_argument(
            "--marks", choices=list(filter(None, MARKS)), help="default: people's, or else those that a model has made"
        )
        parser.add_argument("--split", choices=Split.values, type=str.lower)
        parser.add_argument(
            "--group", help="a column's value, as in 'class: 7A'; a folder, with a closing slash; or a source"
        )
        parser.add_argument("--mark", action="store_true", help="first have the model mark what nobody has marked")

    def run(self, name: str, options: dict[str, Any]) -> str:
        project, out = self.project(name), options["out"]
        filters = Filters(*(options[option] or "" for option in ("marks", "split", "group")))
        ideal_of(project)
        if options["mark"]:
            mark_essays(project, self.work)
        roll = filters.narrowed(project, sum_up(project, self.work).roll)
        if not roll.entries:
            raise InputError("No essay of that kind is marked, so there is nothing to write.")
        try:
            out.write_text("".join(table_lines(project, roll)), encoding="utf-8", newline="")
        except OSError as error:
            raise InputError(f"it can't be written ({error.strerror})", str(out)) from error
        by_model = sum(entry.by == "model" for entry in roll.entries)
        left_out = filters.contexts(project).count() - len(roll.entries)
        wrote = f"Wrote the feedback on {counted(len(roll.entries), 'essay')}, {by_model:,} marked by a model."
        return f"{wrote}\nLeft out {counted(left_out, 'essay')} without such marks." if left_out else wrote
