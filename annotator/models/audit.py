from django.db import models
from django.utils import timezone

from annotator.models.projects import Project
from annotator.models.visibility import Visible


class AuditEntry(models.Model):
    """Who did what. It is never changed, and stores names because it outlives its users and projects."""

    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="audit", db_index=False)
    project_name = models.CharField(max_length=100, blank=True)
    # Blank for the command line, and for work that nobody started.
    actor = models.CharField(max_length=150, blank=True)
    channel = models.CharField(max_length=20)
    # A noun and a verb, such as "round.saved".
    action = models.CharField(max_length=40)
    detail = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)

    objects = Visible["AuditEntry"]()

    class Meta:
        indexes = [
            models.Index(fields=["project", "-id"], name="audit_by_project"),
            models.Index(fields=["created"], name="audit_by_time"),
        ]

    @property
    def title(self) -> str:
        return self.action.replace(".", " ").replace("-", " ").capitalize()

    @property
    def stand_in(self) -> str:
        """What to show as the actor when there is none."""
        return {"command": "The command line", "job": "A worker"}.get(self.channel, "A visitor")
