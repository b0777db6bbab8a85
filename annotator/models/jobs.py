from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotator.extensions import job_kinds
from annotator.models.fields import DataField
from annotator.models.projects import Project
from annotator.models.users import User


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING)

    # None for the installation's own work.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="jobs")
    kind = models.CharField(max_length=30)
    arguments = DataField(default=dict)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # Set by `enqueue_sole`. A project can have only one such job of each kind queued or running.
    sole = models.BooleanField(default=False)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    result = DataField(default=dict)
    created = models.DateTimeField(auto_now_add=True)
    sent = models.DateTimeField(null=True)
    heartbeat = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "kind"], condition=Q(sole=True, state__in=["queued", "running"]), name="sole_job"
            )
        ]
        indexes = [models.Index(fields=["project", "kind", "id"], name="job_by_kind")]

    @property
    def is_overdue(self) -> bool:
        """Whether it has been queued for longer than workers take to start."""
        return self.state == Job.State.QUEUED and timezone.now() - self.created > timedelta(seconds=10)

    @property
    def is_routine(self) -> bool:
        return self.author_id is None

    @property
    def is_active(self) -> bool:
        return self.state in Job.ACTIVE

    @property
    def title(self) -> str:
        return job_kinds()[self.kind].title if self.kind in job_kinds() else self.kind


class _Workers(models.Manager["Worker"]):
    def alive(self) -> models.QuerySet["Worker"]:
        return self.filter(seen__gte=timezone.now() - timedelta(seconds=settings.SILENCE_SECONDS))


class Worker(models.Model):
    """A process that takes jobs from a queue. It updates `seen` every few seconds, as its heartbeat."""

    host = models.CharField(max_length=255)
    process = models.PositiveIntegerField()
    queue = models.CharField(max_length=30)
    started = models.DateTimeField()
    seen = models.DateTimeField()
    job_id = models.PositiveBigIntegerField(null=True)
    reaches_broker = models.BooleanField()

    objects = _Workers()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["host", "process", "queue"], name="one_worker")]
