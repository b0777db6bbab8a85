from django.db import models

from annotator.models.projects import Project


class Summary(models.Model):
    """A cached count for a large project. See `annotator.actions.cached_counts`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="summaries", db_index=False)
    # The dotted path of the function that counts.
    counter = models.CharField(max_length=200)
    value = models.TextField()
    counted = models.DateTimeField()
    # Set when a stale value has been shown, to ask a worker to count again.
    wanted = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "counter"], name="one_summary")]
