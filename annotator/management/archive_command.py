"""Shared code of the commands that back up, restore and delete."""

from argparse import ArgumentParser

from annotator.corpus.errors import InputError
from annotator.management.base import ProjectCommand


class FileCommand(ProjectCommand):
    """A command whose positional argument is a file instead of a project."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="FILE")
        self.add_options(parser)


def ask(question: str) -> str:
    try:
        return input(f"{question} ")
    except EOFError:
        raise InputError("Nobody answered, so nothing was changed. In a script, give --yes.") from None
