from argparse import ArgumentParser
from typing import Any

from annotator.actions.backup.project_deletion import delete_project, deletion_summary, require_confirmed
from annotator.corpus.wording import listed, quoted
from annotator.management.archive_command import ask
from annotator.management.base import ProjectCommand


class Command(ProjectCommand):
    help = "Delete a project with all its work and files, for good. `export-project` keeps a copy."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--yes", action="store_true", help="don't ask")

    def run(self, name: str, options: dict[str, Any]) -> str:
        project = self.project(name)
        if not options["yes"]:
            warning = f"This deletes {quoted(project.name, 100)} for good, with {listed(deletion_summary(project))}."
            require_confirmed(project, ask(f"{warning}\nTo go on, type its name:"))
        delete_project(project, self.work)
        return f"Deleted {quoted(project.name, 100)}."
