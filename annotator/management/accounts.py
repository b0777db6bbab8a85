from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from annotator.corpus.errors import InputError
from annotator.management.base import ProjectCommand
from annotator.models import User
from annotator.queries.people import account_named


class AccountCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = ProjectCommand.suppressed_base_arguments

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        self.add_options(parser)

    def add_options(self, parser: ArgumentParser) -> None:
        raise NotImplementedError

    def run(self, user: User, options: dict[str, Any]) -> str:
        """Returns what to print."""
        raise NotImplementedError

    def handle(self, *args: Any, name: str, **options: Any) -> str:
        try:
            return self.run(account_named(name), options)
        except InputError as error:
            raise CommandError(error) from None
