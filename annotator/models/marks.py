from django.db import models

from annotator.models.annotations import Annotation
from annotator.models.contexts import Context
from annotator.models.visibility import Visible


class Mark(models.Model):
    """A span or link of the latest revision or gold, for search. `rubricator reindex` rebuilds the table."""

    context = models.ForeignKey(Context, models.CASCADE, related_name="marks")
    # None for gold.
    annotation = models.ForeignKey(Annotation, models.CASCADE, null=True, related_name="marks")
    # Also True for the row of a flagged answer, which has no words of its own. Other answers have no row.
    is_link = models.BooleanField(default=False)
    name = models.CharField(max_length=100)
    # A link has the place and words of its source.
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    phrase = models.TextField()
    breaks_a_rule = models.BooleanField(default=False)

    objects = Visible["Mark"]()
