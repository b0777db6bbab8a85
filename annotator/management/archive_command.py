"""What the commands that back up, restore and delete share."""

from argparse import ArgumentParser

from annotator.corpus.errors import InputError
from annotator.management.base import ProjectCommand


class FileCommand(ProjectCommand):
    """It names a file where the others name a project."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="FILE")
        self.add_options(parser)


def ask(question: str) -> str:
    try:
        return input(f"{question} ")
    except EOFError:
        raise InputError("Nobody answered, so nothing was changed. In a script, give --yes.") from None
