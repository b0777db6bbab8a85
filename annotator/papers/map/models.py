"""These tables keep the label of `mlbackend`, which has their migrations and by which archives name them."""

import msgspec
from django.db import models

from annotator.models import Context, Project
from annotator.models.fields import DataField, ValueField
from annotator.papers.map.findings import Finding
from annotator.papers.models import Paper


class FindingField(ValueField[Finding]):
    decoder = msgspec.json.Decoder(Finding)


class MapRow(models.Model):
    """One statement of a paper, as a model or as people marked it. It can always be worked out again."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="map_rows", db_index=False)
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="map_rows")
    # None for people's marks.
    model_number = models.PositiveIntegerField(null=True)
    # The context that people marked, or that a model's row was sent to.
    context = models.ForeignKey(Context, models.SET_NULL, null=True, related_name="+")
    # True for a model's row whose sentence people have since annotated. Their rows replace it.
    superseded = models.BooleanField(default=False)
    finding = FindingField()

    # These repeat the finding, for the database to search and sort by.
    sentence = models.PositiveIntegerField()
    words = models.TextField()
    is_linked = models.BooleanField()
    confidence = models.FloatField()
    # The embedding as float16, and the name of the encoder that made it.
    embedding = models.BinaryField(null=True)
    embedded_by = models.CharField(max_length=300, blank=True)

    class Meta:
        app_label = "mlbackend"
        indexes = [models.Index(fields=["project", "superseded", "-confidence"], name="map_order")]


class MinedPaper(models.Model):
    paper = models.OneToOneField(Paper, models.CASCADE, primary_key=True, related_name="mined")
    model_number = models.PositiveIntegerField()

    class Meta:
        app_label = "mlbackend"


class MapState(models.Model):
    """What people's rows were last built from: the project's data version, and a digest of each context's markup."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    data_version = models.PositiveBigIntegerField(default=0)
    digests = DataField(default=dict)

    class Meta:
        app_label = "mlbackend"
