"""Counts the contexts for the list of projects, with a fixed number of queries."""

from django.db.models import Count, QuerySet

from annotator.actions.cached_counts import LARGE_FROM_CONTEXTS, cached_count, cached_counts_of
from annotator.models import Context, Project
from annotator.queries.overview import sizes


def with_sizes(projects: QuerySet[Project]) -> list[tuple[Project, int]]:
    """A cached size is never stale, since an import clears it."""
    kept = {project: counts["contexts"] for project, counts in cached_counts_of(projects, sizes).items()}
    others = Context.objects.filter(project__in=[project.pk for project in projects if project.pk not in kept])
    counted = dict(others.order_by().values_list("project").annotate(Count("pk")))
    for project in projects:
        if counted.get(project.pk, 0) >= LARGE_FROM_CONTEXTS:
            cached_count(project, sizes)  # This caches it for the next visit.
    return [(project, kept.get(project.pk) or counted.get(project.pk, 0)) for project in projects]
