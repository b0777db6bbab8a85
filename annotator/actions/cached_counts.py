"""Counts for the pages. A small project's are made at once. A large one's are kept, and a worker renews them."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pkgutil import resolve_name
from typing import Any, TypeVar, get_type_hints

import msgspec
from django.db.models import QuerySet
from django.utils import timezone

from annotator.jobs.queue import enqueue_sole
from annotator.jobs.runner import Attempt
from annotator.models import Project, Summary

T = TypeVar("T")

LARGE_FROM_CONTEXTS = 3000
FRESH_FOR = timedelta(seconds=15)


def _is_large(project: Project) -> bool:
    # In the order of an index, so that PostgreSQL doesn't read other projects' rows.
    return bool(project.contexts.order_by("key").values("key")[LARGE_FROM_CONTEXTS - 1 : LARGE_FROM_CONTEXTS])


def summary(project: Project, count: Callable[[Project], T]) -> T:
    """`count` is a module's function that names its return type. With kept counts, `counted_at` gives their age."""
    kept = Summary.objects.filter(project=project, counter=_path(count)).first()
    if not kept:
        return _renew(project, count) if _is_large(project) else count(project)
    try:
        value: T = _decoder(count).decode(kept.value)
    except msgspec.ValidationError:  # It is from before an upgrade.
        return _renew(project, count)
    if timezone.now() - kept.counted > FRESH_FOR:
        if not kept.wanted:
            Summary.objects.filter(pk=kept.pk).update(wanted=True)
        enqueue_sole(project, "summaries")
    project.counted_at = min(project.counted_at or kept.counted, kept.counted)
    return value


def kept_summaries(projects: QuerySet[Project], count: Callable[[Project], T]) -> dict[int, T]:
    """By project, those that are kept, however old they are."""
    found = {}
    for kept in Summary.objects.filter(project__in=projects, counter=_path(count)):
        with suppress(msgspec.ValidationError):  # It is from before an upgrade.
            found[kept.project_id] = _decoder(count).decode(kept.value)
    return found


def forget_summaries(project: Project) -> None:
    """After a change that its author would expect to see at once."""
    project.summaries.all().delete()


def run_renewing(attempt: Attempt) -> dict[str, Any]:
    project = attempt.project
    for kept in project.summaries.filter(wanted=True):
        counted, count = timezone.now(), resolve_name(kept.counter)
        # An update, so that counts from before an import can't come back after it.
        Summary.objects.filter(pk=kept.pk).update(value=_json(count(project)), counted=counted, wanted=False)
    return {}


def _renew(project: Project, count: Callable[[Project], T]) -> T:
    counted, value = timezone.now(), count(project)
    state = {"value": _json(value), "counted": counted, "wanted": False}
    Summary.objects.update_or_create(project=project, counter=_path(count), defaults=state)
    return value


def _path(count: Callable[..., Any]) -> str:
    return f"{count.__module__}:{count.__name__}"


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


@cache
def _decoder(count: Callable[..., Any]) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(get_type_hints(count)["return"])
