import sys
import time
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from annotator import disk
from annotator.corpus.errors import InputError
from annotator.corpus.wording import listed, quoted
from annotator.jobs.runner import Work
from annotator.models import Project

_CLEAR_LINE = "\r\x1b[K"


class ConsoleProgress(Work):
    """Shows progress on stderr: as one changing line in a terminal, and as a line every 10 seconds elsewhere."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._shown = time.monotonic()
        self._doing = ""

    def progress(self, doing: str, done: float) -> None:
        if doing != self._doing or time.monotonic() - self._shown >= (0.2 if self._live else 10):
            self._shown, self._doing = time.monotonic(), doing
            line = f"{doing}… {done:.0%}" if done else f"{doing}…"
            start, end = (_CLEAR_LINE, "") if self._live else ("", "\n")
            print(start + line, end=end, file=sys.stderr, flush=True)

    def finish(self) -> None:
        if self._live:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)


class ProjectCommand(BaseCommand):
    metavar = "PROJECT"
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar=self.metavar)
        self.add_options(parser)

    def add_options(self, parser: ArgumentParser) -> None:
        pass

    def run(self, name: str, options: dict[str, Any]) -> str:
        """Returns what to print."""
        raise NotImplementedError

    def handle(self, *args: Any, project: str, **options: Any) -> str:
        self.work = ConsoleProgress()
        try:
            return self.run(project, options)
        except InputError as error:
            raise CommandError(error) from None
        except OperationalError as error:
            if disk.is_full_error(error):
                raise
            raise CommandError(f"The database can't be used: {disk.explain(error)}") from None
        finally:
            self.work.finish()

    def find_project(self, name: str) -> Project | None:
        return (
            Project.objects.filter(name__iexact=" ".join(name.split())).first()
            or Project.objects.filter(slug=name).first()
        )

    def project(self, name: str) -> Project:
        if project := self.find_project(name):
            return project
        names = listed(Project.objects.order_by("name").values_list("name", flat=True))
        raise InputError(
            f"There is no project {quoted(name)}. " + (f"There is {names}." if names else "`import` creates one.")
        )
