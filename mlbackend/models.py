from django.db import models

from annotator.models import Project, SchemeVersion
from annotator.models.fields import DataField


class TrainedModel(models.Model):
    """A fitted learner and linker. The row is written only once their files are complete."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="models")
    number = models.PositiveIntegerField()
    current = models.BooleanField(default=False)
    learner = models.CharField(max_length=50)
    linker = models.CharField(max_length=50)
    encoder = models.CharField(max_length=300, blank=True)
    # Why this is not the learner that was asked for.
    fallback = models.TextField(blank=True)
    folder = models.CharField(max_length=200)
    scheme = models.ForeignKey(SchemeVersion, models.RESTRICT, related_name="+")
    data_version = models.PositiveBigIntegerField()
    contexts = models.PositiveIntegerField()
    seconds = models.FloatField()
    # On the test split as it stood then, or None where nobody had marked any of it.
    scores = DataField(null=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="model_number"),
            models.UniqueConstraint(fields=["project"], condition=models.Q(current=True), name="one_current_model"),
        ]
