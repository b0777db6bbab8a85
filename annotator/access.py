"""Fetching an object is the permission check. Outsiders get 404, and members whose role is too low 403."""

from typing import Any, TypeVar

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from annotator.models import Annotation, Context, Job, Membership, Project, Role, User

Row = TypeVar("Row")
Visitor = User | AnonymousUser


class NotAdministrator(PermissionDenied):
    pass


def signed_in(visitor: Visitor) -> User:
    if not isinstance(visitor, User):
        raise PermissionDenied
    return visitor


def administrator(visitor: Visitor) -> User:
    if not (user := signed_in(visitor)).is_superuser:
        raise NotAdministrator("This needs an administrator.")
    return user


def project_creator(visitor: Visitor) -> User:
    if not may_create_projects(visitor):
        raise PermissionDenied("Only a lead can create a project.")
    return signed_in(visitor)


def projects_for(visitor: Visitor) -> QuerySet[Project]:
    user = signed_in(visitor)
    projects = Project.objects.order_by("name")
    return projects if user.is_superuser else projects.filter(members__user=user, members__active=True)


def may_create_projects(visitor: Visitor) -> bool:
    user = signed_in(visitor)
    return (
        user.is_superuser or user.may_replace_project or user.memberships.filter(role=Role.LEAD, active=True).exists()
    )


def project_for(visitor: Visitor, slug: str, role: Role) -> Project:
    if "\0" in slug or not (project := _only_row(Project.objects.filter(slug=slug))):
        raise Http404("There is no such project.")
    return _require_role(visitor, project, role)


def project_or_installation(visitor: Visitor, slug: str | None) -> Project | None:
    """With a slug, the project, for its lead. Without one, None for "all projects", for an administrator."""
    if slug is not None:
        return project_for(visitor, slug, Role.LEAD)
    administrator(visitor)
    return None


def context_for(visitor: Visitor, id: int) -> Context:
    """This gives access to everyone's work on the context, so it needs an adjudicator."""
    context = get_object_or_404(Context.objects.select_related("project", "source", "gold"), pk=id)
    _require_role(visitor, context.project, Role.ADJUDICATOR)
    return context


def own_annotation(visitor: Visitor, id: int) -> Annotation:
    mine = Annotation.objects.filter(pk=id, user=signed_in(visitor))
    if not (annotation := _only_row(mine.select_related("project", "context", "scheme"))):
        raise Http404("You have no such annotation.")
    _require_role(visitor, annotation.project, Role.ANNOTATOR)
    return annotation


def job_for(visitor: Visitor, id: int) -> Job:
    job = get_object_or_404(Job.objects.select_related("project"), pk=id)
    if job.project:
        _require_role(visitor, job.project, Role.LEAD)
    elif not signed_in(visitor).is_superuser:
        raise Http404
    return job


def _require_role(visitor: Visitor, project: Project, needed: Role) -> Project:
    """Sets `project.role`. An administrator is a lead of every project, even of one that has no members."""
    user = signed_in(visitor)
    if user.is_superuser:
        project.role = Role.LEAD
    elif member := _only_row(Membership.objects.filter(project=project, user=user, active=True).values("role")):
        project.role = Role(member["role"])
    else:
        raise Http404("There is no such project.")
    if not project.role.includes(needed):
        raise PermissionDenied(f"This needs the role of {needed.value} in the project.")
    return project


def _only_row(unique: QuerySet[Any, Row]) -> Row | None:
    """Unlike `first`, this adds no ordering, which is slow to build and which every request would pay for."""
    return next(iter(unique), None)
