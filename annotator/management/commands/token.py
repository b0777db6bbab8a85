from argparse import ArgumentParser
from typing import Any

from annotator.actions.accounts import issue_token
from annotator.management.account_command import AccountCommand
from annotator.models import User


class Command(AccountCommand):
    help = "Print a new API token, which acts as this person."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--for", default="Command line", metavar="PURPOSE", help="Shown on their account page.")

    def run(self, user: User, options: dict[str, Any]) -> str:
        return issue_token(user, options["for"])
