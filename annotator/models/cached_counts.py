from django.db import models

from annotator.models.projects import Project


class Summary(models.Model):
    """Counts that would take too long to make for each page of a large project. They can always be made again."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="summaries", db_index=False)
    # The dotted path of the function that counts.
    counter = models.CharField(max_length=200)
    value = models.TextField()
    counted = models.DateTimeField()
    # Someone has been shown it since it grew old.
    wanted = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "counter"], name="one_summary")]
