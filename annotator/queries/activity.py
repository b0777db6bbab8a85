"""Jobs and the audit log, of one project or of the whole installation."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.models import AuditEntry, Job, Project
from annotator.queries.users import find_account


def jobs(project: Project | None, *, state: str = "", kind: str = "", routine: bool = True) -> QuerySet[Job]:
    """The latest first. With `routine=False`, it leaves out automatic jobs that succeeded."""
    found = (project.jobs if project else Job.objects).select_related("project", "author").order_by("-pk")
    found = found.filter(**{name: value for name, value in (("state", state), ("kind", kind)) if value})
    return found if routine else found.exclude(author=None, state=Job.State.DONE)


def audit_entries(
    project: Project | None, *, actor: str = "", action: str = "", words: str = ""
) -> QuerySet[AuditEntry]:
    """The latest first. `action` may be just its noun, such as "round"."""
    found = (project.audit.order_by("-pk") if project else _each_event_once()).select_related("project")
    if actor:
        account = find_account(actor)
        found = found.filter(Q(actor__iexact=actor) | Q(actor=account.username if account else actor))
    if action:
        found = found.filter(Q(action=action) | Q(action__startswith=f"{action}."))
    for word in words.split():
        found = found.filter(Q(detail__icontains=word) | Q(action__icontains=word) | Q(project_name__icontains=word))
    return found


def _each_event_once() -> QuerySet[AuditEntry]:
    """Leaves out duplicates: importing a project's archive copies its audit entries, which may be here already."""
    alike = {name: OuterRef(name) for name in ("created", "actor", "action", "detail")}
    earlier_copy = AuditEntry.objects.filter(**alike, pk__lt=OuterRef("pk"))
    return AuditEntry.objects.filter(~Exists(earlier_copy)).order_by("-created", "-pk")
