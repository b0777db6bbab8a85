from django.db import models
from django.utils import timezone

from annotator.models.fields import DataField
from annotator.models.projects import Project, SchemeVersion
from annotator.models.users import User


class AgreementReport(models.Model):
    """The latest agreement figures for one scope of a project's work. They can always be computed again."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="reports")
    # "blind", "assisted", or "round-" and a round's id.
    scope = models.CharField(max_length=30)
    data_version = models.PositiveBigIntegerField()
    scheme = models.ForeignKey(SchemeVersion, models.CASCADE, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    figures = DataField()
    # The contexts behind each figure. It is large, and only read when a figure is opened.
    evidence = DataField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "scope"], name="report_scope")]


class Release(models.Model):
    """A frozen version of the dataset: one archive, written once."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    name = models.CharField(max_length=60)
    archive = models.FileField(max_length=300)
    sha256 = models.CharField(max_length=64)
    summary = DataField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="release_name")]
