"""A cache of the counts that pages show. Only large projects use it, and a worker refreshes stale values."""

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
CACHE_TTL = timedelta(seconds=15)


def _is_large(project: Project) -> bool:
    # Order by an indexed column, so that PostgreSQL doesn't scan other projects' rows.
    return bool(project.contexts.order_by("key").values("key")[LARGE_FROM_CONTEXTS - 1 : LARGE_FROM_CONTEXTS])


def cached_count(project: Project, count: Callable[[Project], T]) -> T:
    """Returns `count(project)`, perhaps from the cache, in which case it sets `project.counted_at`.

    `count` must be a module-level function with a return annotation: its path is the key, and the type decodes the
    value.
    """
    kept = Summary.objects.filter(project=project, counter=_path(count)).first()
    if not kept:
        return _refresh(project, count) if _is_large(project) else count(project)
    try:
        value: T = _decoder(count).decode(kept.value)
    except msgspec.ValidationError:  # An earlier release cached it in another shape.
        return _refresh(project, count)
    if timezone.now() - kept.counted > CACHE_TTL:
        if not kept.wanted:
            Summary.objects.filter(pk=kept.pk).update(wanted=True)
        enqueue_sole(project, "summaries")
    project.counted_at = min(project.counted_at or kept.counted, kept.counted)
    return value


def cached_counts_of(projects: QuerySet[Project], count: Callable[[Project], T]) -> dict[int, T]:
    """The cached values by project id, however stale they are."""
    found = {}
    for kept in Summary.objects.filter(project__in=projects, counter=_path(count)):
        with suppress(msgspec.ValidationError):  # An earlier release cached it in another shape.
            found[kept.project_id] = _decoder(count).decode(kept.value)
    return found


def clear_cached_counts(project: Project) -> None:
    """Call it after a change whose author expects to see new counts at once."""
    project.summaries.all().delete()


def run_refresh(attempt: Attempt) -> dict[str, Any]:
    project = attempt.project
    for kept in project.summaries.filter(wanted=True):
        counted, count = timezone.now(), resolve_name(kept.counter)
        # Update and never insert: if an import has cleared the cache meanwhile, this value is already stale.
        Summary.objects.filter(pk=kept.pk).update(value=_json(count(project)), counted=counted, wanted=False)
    return {}


def _refresh(project: Project, count: Callable[[Project], T]) -> T:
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
