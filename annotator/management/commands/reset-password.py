import os
from argparse import ArgumentParser
from typing import Any

from annotator.actions.password_resets import make_reset_link
from annotator.management.accounts import AccountCommand
from annotator.models import User


class Command(AccountCommand):
    help = "Print a link at which someone can set their password, once."

    def add_options(self, parser: ArgumentParser) -> None:
        usual = os.environ.get("RUBRICATOR_URL") or "http://127.0.0.1:8000"
        parser.add_argument("--url", default=usual, help="Where they reach the server. Default: %(default)s")

    def run(self, user: User, options: dict[str, Any]) -> str:
        link = make_reset_link(user, None)
        self.stderr.write(f"For {user.username}. It works once, until {link.expires:%d %b %Y, %H:%M} UTC.", str)
        return options["url"].rstrip("/") + link.path
