from typing import TYPE_CHECKING, Any

from django.db import models
from django.utils import timezone

from annotator.models.projects import Project, SchemeVersion
from annotator.models.users import User

if TYPE_CHECKING:
    from annotator.models.contexts import Context


class Round(models.Model):
    """A stage of a study. Every project has one main round, which takes the contexts that no pilot has."""

    class Kind(models.TextChoices):
        TRAINING = "training"
        PILOT = "pilot"
        MAIN = "main"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rounds")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20, choices=Kind)
    is_open = models.BooleanField(default=True)
    # None follows the project's latest version.
    scheme = models.ForeignKey(SchemeVersion, models.RESTRICT, null=True, blank=True, related_name="+")
    everyone = models.BooleanField(default=True)
    people = models.ManyToManyField(User, blank=True, related_name="+")
    size = models.PositiveIntegerField(default=0)
    # When a lead last saved it. Its people keep their reserved seats for at least one lease period from then.
    changed = models.DateTimeField(default=timezone.now)

    core_percent = models.PositiveSmallIntegerField(default=0)
    shared_percent = models.PositiveSmallIntegerField(default=20)
    shared_among = models.PositiveSmallIntegerField(default=2)
    check_percent = models.PositiveSmallIntegerField(default=0)
    # The share of each person's contexts that must be blind, so that blind and other work end together. See `replan`.
    blind_share = models.FloatField(default=0)

    gold_contexts: "models.ManyToManyField[Context, Any]" = models.ManyToManyField("Context", related_name="+")
    pass_mark = models.FloatField(default=0.7)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="round_name"),
            models.UniqueConstraint(fields=["project"], condition=models.Q(kind="main"), name="one_main_round"),
        ]

    @property
    def order(self) -> tuple[int, int]:
        return Round.Kind.values.index(self.kind), self.pk


class Qualification(models.Model):
    """How someone did in a training round. A lead may let them through whatever their score."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="qualifications")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    score = models.FloatField(null=True)
    # Stored, so that raising the pass mark can't take a pass away.
    passed = models.BooleanField(default=False, db_default=False)
    waived = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "user"], name="one_qualification")]

    def passes(self, mark: float) -> bool:
        return self.waived or self.passed or (self.score is not None and self.score >= mark)
