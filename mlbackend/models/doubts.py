import msgspec
from django.db import models

from annotator.models import Context, Project
from annotator.models.fields import ValueField
from mlbackend.selection.mistakes import ProbableMistake

_WEAKEST_SHOWN = 20


class SuspicionsField(ValueField[list[ProbableMistake]]):
    decoder = msgspec.json.Decoder(list[ProbableMistake])


class Doubt(models.Model):
    """A context's entry in the queue of probable mistakes. Archives and the API fix the names of its parts."""

    context = models.OneToOneField(Context, models.CASCADE, primary_key=True, related_name="doubt")
    project = models.ForeignKey(Project, models.CASCADE, related_name="doubts", db_index=False)
    score = models.FloatField()
    suspicions = SuspicionsField()
    # The digest of the markup that was judged. A dismissal lapses when it changes.
    digest = models.CharField(max_length=32)
    dismissed = models.BooleanField(default=False)
    # The ids of the context's gold and latest revision at the search. A later one takes it out of the queue.
    last_gold = models.PositiveBigIntegerField(default=0)
    last_revision = models.PositiveBigIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["project", "-score"], name="doubt_queue")]

    @property
    def sentences(self) -> list[str]:
        """Describes the mistakes, leaving out any that is far less probable than the first."""
        strong = (one for one in self.suspicions if one.odds * _WEAKEST_SHOWN >= self.suspicions[0].odds)
        return [mistake.sentence(self.context.text) for mistake in strong]
