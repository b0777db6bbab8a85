from django.db import models
from django.db.models import Q

from annotator.apps import job_kinds
from annotator.models.fields import DataField
from annotator.models.people import User
from annotator.models.projects import Project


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
    # A project has at most one active sole job of each kind.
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

    @property
    def is_active(self) -> bool:
        return self.state in Job.ACTIVE

    @property
    def title(self) -> str:
        return job_kinds()[self.kind].title if self.kind in job_kinds() else self.kind
