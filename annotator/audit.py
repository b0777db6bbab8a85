"""The audit log. An action says what happened, and the request, job or command around it says who is acting."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from annotator.models import AuditEntry, Project

logger = logging.getLogger(__name__)

PAGE, API, JOB, COMMAND = "page", "api", "job", "command"
_MAX_DETAIL = 1000
_acting: ContextVar[tuple[str, Callable[[], str]]] = ContextVar("acting", default=(COMMAND, str))


@contextmanager
def acting(channel: str, name: Callable[[], str]) -> Iterator[None]:
    """Sets the actor for `record`. `name` is a function, since DRF authenticates only inside the view."""
    token = _acting.set((channel, name))
    try:
        yield
    finally:
        _acting.reset(token)


def record(project: Project | None, action: str, detail: str = "", *, actor: str | None = None) -> None:
    """Call it inside the action's transaction, so that neither is stored without the other."""
    channel, name = _acting.get()
    entry = AuditEntry.objects.create(
        project=project,
        project_name=project.name if project else "",
        actor=name() if actor is None else actor,
        channel=channel,
        action=action,
        detail=detail.replace("\0", "")[:_MAX_DETAIL],
    )
    if channel != COMMAND:
        logger.info("%s by %r (%s) in %r: %r", action, entry.actor, channel, entry.project_name, entry.detail)


def describe_settings(**settings: object) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')}: {value}" for name, value in settings.items() if value not in (None, "")
    )
