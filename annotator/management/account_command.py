import os
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from annotator.actions.password_resets import make_reset_link
from annotator.corpus.errors import InputError
from annotator.management.base import ProjectCommand
from annotator.models import User
from annotator.queries.users import account_named


class AccountCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = ProjectCommand.suppressed_base_arguments

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        self.add_options(parser)

    def add_options(self, parser: ArgumentParser) -> None:
        raise NotImplementedError

    def account(self, name: str) -> User:
        return account_named(name)

    def run(self, user: User, options: dict[str, Any]) -> str:
        """Returns what to print."""
        raise NotImplementedError

    def handle(self, *args: Any, name: str, **options: Any) -> str:
        try:
            return self.run(self.account(name), options)
        except InputError as error:
            raise CommandError(error) from None


class PasswordLinkCommand(AccountCommand):
    def add_options(self, parser: ArgumentParser) -> None:
        usual = os.environ.get("RUBRICATOR_URL") or "http://127.0.0.1:8000"
        parser.add_argument("--url", default=usual, help="Where they reach the server. Default: %(default)s")

    def run(self, user: User, options: dict[str, Any]) -> str:
        link = make_reset_link(user, None)
        self.stderr.write(f"For {user.username}. It works once, until {link.expires:%d %b %Y, %H:%M} UTC.", str)
        return options["url"].rstrip("/") + link.path
