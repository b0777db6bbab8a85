from django.db import transaction
from django.utils.text import slugify

from annotator import audit
from annotator.corpus.errors import InputError
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import quoted
from annotator.models import Membership, Project, Role, Round, SchemeVersion, User


def available_name(name: str) -> tuple[str, str]:
    """Returns the cleaned name and an unused slug for a new project. Raises InputError if the name is taken."""
    name = " ".join(name.split())
    if not name or len(name) > 100 or not name.isprintable():
        raise InputError("A project's name must have from 1 to 100 printable characters.")
    # The base manager also sees a project that is hidden while it is imported.
    every_project = Project._base_manager
    if every_project.filter(name__iexact=name).exists():
        raise InputError(f"There is a project called {quoted(name)} already. Choose another name.")
    stem = slug = slugify(name, allow_unicode=True)[:100] or "project"
    number = 1
    while every_project.filter(slug=slug).exists():
        number += 1
        slug = f"{stem}-{number}"
    return name, slug


@transaction.atomic
def create_project(name: str, scheme: Scheme, lead: User | None = None) -> Project:
    name, slug = available_name(name)
    project = Project.objects.create(name=name, slug=slug)
    project.role = Role.LEAD
    SchemeVersion.objects.create(project=project, number=1, definition=scheme, author=lead)
    Round.objects.create(project=project, name="Main", kind=Round.Kind.MAIN)
    if lead:
        Membership.objects.create(project=project, user=lead, role=Role.LEAD)
        User.objects.filter(pk=lead.pk).update(may_replace_project=False)
    audit.record(project, "project.created", f"With the scheme {scheme.name}")
    return project


@transaction.atomic
def update_settings(project: Project, *, test_percent: int, lease_hours: int) -> None:
    project.test_percent, project.lease_hours = test_percent, lease_hours
    project.save(update_fields=["test_percent", "lease_hours"])
    audit.record(
        project, "settings.changed", audit.describe_settings(test_percent=test_percent, lease_hours=lease_hours)
    )
