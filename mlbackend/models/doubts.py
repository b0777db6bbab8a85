import msgspec
from django.db import models

from annotator.models import Context, Project
from annotator.models.fields import ValueField
from mlbackend.selection.mistakes import ProbableMistake

_WEAKEST_SHOWN = 20


class SuspicionsField(ValueField[list[ProbableMistake]]):
    decoder = msgspec.json.Decoder(list[ProbableMistake])


class Doubt(models.Model):
    """A context's place in the queue of probable mistakes."""

    context = models.OneToOneField(Context, models.CASCADE, primary_key=True, related_name="doubt")
    project = models.ForeignKey(Project, models.CASCADE, related_name="doubts", db_index=False)
    score = models.FloatField()
    suspicions = SuspicionsField()
    # Of the markup that was doubted. Someone's word that it is right holds for as long as this does.
    digest = models.CharField(max_length=32)
    dismissed = models.BooleanField(default=False)
    # The last gold and revision that the context had. A later one means that it has been looked at again.
    last_gold = models.PositiveBigIntegerField(default=0)
    last_revision = models.PositiveBigIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["project", "-score"], name="doubt_queue")]

    @property
    def sentences(self) -> list[str]:
        """Beside the strongest suspicion, one that is far weaker would only distract."""
        strong = (one for one in self.suspicions if one.odds * _WEAKEST_SHOWN >= self.suspicions[0].odds)
        return [suspicion.sentence(self.context.text) for suspicion in strong]
