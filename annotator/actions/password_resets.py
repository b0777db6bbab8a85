"""Links that set a password, handed over in person, since there may be no mail server."""

import re
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils import timezone

from annotator import audit
from annotator.actions.accounts import revoke_credentials
from annotator.actions.login_throttle import reset_throttle
from annotator.corpus.errors import InputError
from annotator.models import Membership, Project, Role, User

# A link's code has the user's id, the id of who made it (0 for the command line), and Django's token.
_CODE = re.compile(r"([0-9]{1,15})-([0-9]{1,15})-(.+)")


class ResetLink(NamedTuple):
    user: User
    path: str
    expires: datetime


class _Tokens(PasswordResetTokenGenerator):
    """Django's reset tokens, which also expire when a newer link is made or their author's credentials are revoked."""

    def __init__(self, author: User | None) -> None:
        super().__init__()
        self.made_by = (author.pk, author.generation) if author else None

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        # Links from earlier releases have no number, and must stay valid.
        number = f" {user.reset_links_made}" if user.reset_links_made else ""
        return f"{super()._make_hash_value(user, timestamp)} {user.generation} {self.made_by}{number}"


def resettable_by(author: User | None) -> QuerySet[User]:
    """A link gives control of an account, so a lead may make one only for people whose projects they all lead."""
    active = User.objects.filter(is_active=True)
    if author is None or author.is_superuser:
        return active
    led = author.memberships.filter(role=Role.LEAD, active=True).values("project")
    inside, outside = Membership.objects.filter(project__in=led), Membership.objects.exclude(project__in=led)
    members = active.filter(is_superuser=False, pk__in=inside.values("user"))
    return members.exclude(pk__in=outside.values("user")).exclude(pk=author.pk)


@transaction.atomic
def make_reset_link(user: User, author: User | None, project: Project | None = None) -> ResetLink:
    """`author` is None on the command line. Any earlier link for this person stops working."""
    if not user.is_active:
        raise InputError(f"The account of {user.username} is deactivated. An administrator can reactivate it.")
    if not resettable_by(author).filter(pk=user.pk).exists():
        raise InputError(
            f"Ask an administrator to make the link for {user.username}. "
            "A lead can't make one for themselves, an administrator, or someone in a project that they don't lead."
        )
    User.objects.filter(pk=user.pk).update(reset_links_made=F("reset_links_made") + 1)
    user.refresh_from_db(fields=["reset_links_made"])
    audit.record(project, "reset-link.made", user.username)
    code = f"{user.pk}-{author.pk if author else 0}-{_Tokens(author).make_token(user)}"
    expires = timezone.now() + timedelta(seconds=settings.PASSWORD_RESET_TIMEOUT)
    return ResetLink(user, reverse("reset-password", args=[code]), expires)


def owner_of(code: str) -> User | None:
    """The user whose password the link sets, or None. A link is valid only while its author could make it again."""
    if not (parts := _CODE.fullmatch(code)):
        return None
    # If the author is gone or deactivated, `author` is None and the token won't match.
    author = User.objects.filter(pk=parts[2], is_active=True).first()
    user = resettable_by(author).filter(pk=parts[1]).first()
    return user if _Tokens(author).check_token(user, parts[3]) else None


@transaction.atomic
def reset_password(user: User, code: str, password: str) -> User:
    user.refresh_from_db(from_queryset=User.objects.select_for_update(no_key=True))
    if owner_of(code) != user:
        raise InputError("This link has just been used. Ask for a new one.")
    action = "account.claimed" if user.is_imported else "password.reset"
    user.set_password(password)
    user.save(update_fields=["password", "is_imported"])
    audit.record(None, action, user.username, actor=user.username)
    revoke_credentials(user, actor=user.username)
    reset_throttle(user)
    return user
