"""These tables keep the label of `annotator`, which has their migrations and by which archives name them."""

import msgspec
from django.db import models

from annotator.essays.class_summary import ClassSummary
from annotator.models.contexts import Context
from annotator.models.fields import DataField, MarkupField, ValueField
from annotator.models.projects import Project, SchemeVersion


class ModelMarks(models.Model):
    """A model's markup of a context, for feedback only. Unlike a suggestion, it never reaches an annotator."""

    context = models.OneToOneField(Context, models.CASCADE, related_name="model_marks")
    model_number = models.PositiveIntegerField()
    markup = MarkupField()

    class Meta:
        app_label = "annotator"


class RollField(ValueField[ClassSummary]):
    decoder = msgspec.json.Decoder(ClassSummary)


class FeedbackReport(models.Model):
    """The cached feedback on all the essays of a large project. It can always be computed again."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    scheme = models.ForeignKey(SchemeVersion, models.CASCADE, related_name="+")
    # The value of `queries.stamp_of` when the report was computed.
    stamp = models.CharField(max_length=100)
    roll = RollField()
    groups = DataField(default=list)

    class Meta:
        app_label = "annotator"
