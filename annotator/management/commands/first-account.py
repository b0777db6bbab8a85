import secrets

from annotator.actions.accounts import create_first_account
from annotator.management.account_command import PasswordLinkCommand
from annotator.models import User


class Command(PasswordLinkCommand):
    help = "Make the administrator's account, and print a link at which they set their password."

    def account(self, name: str) -> User:
        return create_first_account(name, secrets.token_urlsafe())
