"""Shared code of the commands that back up, restore and delete."""

from annotator.corpus.errors import InputError
from annotator.management.base import ProjectCommand


class FileCommand(ProjectCommand):
    """A command whose positional argument is a file instead of a project."""

    metavar = "FILE"


def ask(question: str) -> str:
    try:
        return input(f"{question} ")
    except EOFError:
        raise InputError("Nobody answered, so nothing was changed. In a script, give --yes.") from None
