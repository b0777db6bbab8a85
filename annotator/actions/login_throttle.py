"""Rate limits on signing in. Attempts are counted in the database, so that all web processes share the limits."""

import math
from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotator import audit
from annotator.corpus.wording import counted
from annotator.models import SignInAttempt, User
from annotator.models.users import fold_name
from annotator.queries.users import find_account

WINDOW = timedelta(minutes=10)
# The failures allowed in one window. An IP address gets many, since a whole class may share one.
PER_NAME_AND_ORIGIN, PER_NAME, PER_ADDRESS = 5, 20, 100


class TooManyAttempts(Exception):
    def __init__(self, seconds: int) -> None:
        self.seconds = seconds
        wait = counted(math.ceil(seconds / 60), "minute")
        super().__init__(f"Too many wrong passwords have been tried. Try again in {wait}.")


class _RateLimit(NamedTuple):
    attempts: Q
    most: int
    # Who is locked out, as a format string for the audit log.
    barred: str


def name_digest(name: str) -> str:
    """A hash that is equal for all spellings of one name."""
    return salted_hmac("sign-in name", fold_name(name), algorithm="sha256").hexdigest()


def try_password(name: str, address: str, browser: str, is_right: Callable[[], bool]) -> bool:
    """Calls `is_right`, or raises TooManyAttempts. A throttled attempt doesn't make the wait longer.

    `browser` is the cookie of a browser that has signed in under this name before, or "". Such a browser has its own
    limit, so that other people's failures can't lock it out.
    """
    attempt = SignInAttempt(name=name_digest(name), origin=browser or address, known_browser=bool(browser))
    limits = _limits(attempt)
    if seconds := max(map(_wait, limits)):
        raise TooManyAttempts(seconds)
    # Save this attempt and then count again, so that simultaneous attempts can't all slip under the limit.
    attempt.save()
    if seconds := max(_wait(limit, apart_from=attempt.pk) for limit in limits):
        attempt.delete()
        raise TooManyAttempts(seconds)
    forgotten = Q(created__lt=timezone.now() - WINDOW)
    if succeeded := is_right():
        forgotten |= Q(name=attempt.name, origin=attempt.origin)
    elif reached := next((limit for limit in limits if _wait(limit)), None):
        whose = account.username if (account := find_account(name)) else "an unknown name"
        audit.record(None, "sign-in.locked", reached.barred.format(name=whose, address=address), actor="")
    SignInAttempt.objects.filter(forgotten).delete()
    return succeeded


def try_own_password(user: User, address: str, password: str) -> bool:
    """Checks a signed-in user's password. Their sessions share one limit, which strangers' failures don't affect."""
    return try_password(user.username, address, "signed in", lambda: user.check_password(password))


def reset_throttle(user: User) -> None:
    SignInAttempt.objects.filter(name=name_digest(user.username)).delete()


def _limits(attempt: SignInAttempt) -> list[_RateLimit]:
    own = _RateLimit(Q(name=attempt.name, origin=attempt.origin), PER_NAME_AND_ORIGIN, "{name}, from {address}")
    if attempt.known_browser:
        return [own]
    return [
        _RateLimit(Q(origin=attempt.origin), PER_ADDRESS, "every name, from {address}"),
        _RateLimit(Q(name=attempt.name, known_browser=False), PER_NAME, "{name}, from every address; last {address}"),
        own,
    ]


def _wait(limit: _RateLimit, apart_from: int = 0) -> int:
    """Seconds until this limit allows another attempt."""
    since = timezone.now() - WINDOW
    recent = SignInAttempt.objects.filter(limit.attempts, created__gt=since).exclude(pk=apart_from)
    in_the_way = recent.order_by("-created").values_list("created", flat=True)[limit.most - 1 : limit.most]
    return math.ceil((in_the_way[0] - since).total_seconds()) if len(in_the_way) else 0
