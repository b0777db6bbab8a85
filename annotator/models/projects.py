from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models

from annotator.corpus.scheme import Scheme
from annotator.models.fields import SchemeField
from annotator.models.users import User
from annotator.models.visibility import Visible

if TYPE_CHECKING:
    from annotator.models.jobs import Job


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    ANNOTATOR = "annotator"
    ADJUDICATOR = "adjudicator"
    LEAD = "lead"

    def includes(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class Project(models.Model):
    name = models.CharField(max_length=100, unique=True)
    slug = models.SlugField(max_length=120, unique=True, allow_unicode=True)
    created = models.DateTimeField(auto_now_add=True)
    # Rises by one for each context whose submitted or gold markup changes.
    data_version = models.PositiveBigIntegerField(default=0)
    test_percent = models.PositiveSmallIntegerField(default=10)
    lease_hours = models.PositiveIntegerField(default=48)
    # The percentage of contexts with a suggestion that are assigned without it, as controls.
    blind_percent = models.PositiveSmallIntegerField(default=10)

    # The visitor's role, set by annotator.access.
    role: Role
    # The time of the oldest cached count that this request has used. Pages show it.
    counted_at: datetime | None = None

    objects = Visible["Project"]()

    @cached_property
    def scheme_version(self) -> "SchemeVersion":
        return self.schemes.latest("number")

    @property
    def scheme(self) -> Scheme:
        return self.scheme_version.definition

    def last_job(self, kind: str) -> "Job | None":
        return self.jobs.filter(kind=kind).order_by("pk").last()

    def note_changes(self, contexts: int = 1) -> None:
        Project.objects.filter(pk=self.pk).update(data_version=models.F("data_version") + contexts)


class SchemeVersion(models.Model):
    """Never changed. A new version keeps every name that stored work uses, so the latest can read it all."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="schemes")
    number = models.PositiveIntegerField()
    definition = SchemeField()
    note = models.CharField(max_length=300, blank=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="scheme_number")]

    def __str__(self) -> str:
        return f"Version {self.number}"


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role, default=Role.ANNOTATOR)
    # Someone who has left keeps their row, since their work stays.
    active = models.BooleanField(default=True)
    # Their anonymous number in releases. It is drawn at the first release that includes their work.
    pseudonym = models.PositiveIntegerField(null=True)
    joined = models.DateTimeField(auto_now_add=True)

    objects = Visible["Membership"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]


class Invitation(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=20, choices=Role)
    code = models.CharField(max_length=64, unique=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    expires = models.DateTimeField()
