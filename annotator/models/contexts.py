import random
from functools import cached_property

from django.db import models
from django.db.models import Case, F, Q, When

from annotator.corpus.text import Text
from annotator.models.fields import DataField, MarkupField, RangesField
from annotator.models.projects import Project
from annotator.models.rounds import Round
from annotator.models.visibility import Visible

# The value of `Context.wanted` for a context that everyone should annotate.
EVERYONE = 10_000
# The `priority` of a context that someone has asked for. No model changes it.
URGENT = 1e9


def random_draw() -> float:
    return random.random()


class Split(models.TextChoices):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"


class Queue(models.IntegerChoices):
    """Which of its round's queues a context waits in. CLOSED means that it has no free seat."""

    CLOSED = 0
    ORDINARY = 1
    BLIND_UNTOUCHED = 2
    BLIND_STARTED = 3


class Source(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="sources")
    name = models.CharField(max_length=300)

    objects = Visible["Source"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="source_name")]


class Context(models.Model):
    """Its text never changes, and its primary key gives the import order."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="contexts")
    source = models.ForeignKey(Source, models.CASCADE, related_name="contexts")
    key = models.CharField(max_length=300)
    content = models.TextField()
    sentences = RangesField()
    tokens = RangesField()
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    metadata = DataField(default=dict)
    split = models.CharField(max_length=5, choices=Split, blank=True)
    gold = models.OneToOneField("Gold", models.SET_NULL, null=True, related_name="+")

    # Contexts are sampled in the order of this random number, so that changing the plan reassigns as few as possible.
    draw = models.FloatField(default=random_draw)
    round = models.ForeignKey(Round, models.SET_NULL, null=True, related_name="contexts", db_index=False)
    blind = models.BooleanField(default=False)
    # Its seats: how many annotations are planned (0 once it has gold), and how many are reserved, open or done.
    wanted = models.PositiveSmallIntegerField(default=1)
    taken = models.PositiveSmallIntegerField(default=0)
    # How many annotations someone has asked for, whatever the plan says.
    requested = models.PositiveSmallIntegerField(default=0)
    # Higher priorities are assigned first. It is negative until a model has scored the context.
    priority = models.FloatField(default=-1)
    queue = models.GeneratedField(
        expression=Case(
            When(taken__gte=F("wanted"), then=Queue.CLOSED.value),
            When(blind=False, then=Queue.ORDINARY.value),
            When(taken=0, then=Queue.BLIND_UNTOUCHED.value),
            default=Queue.BLIND_STARTED.value,
        ),
        output_field=models.SmallIntegerField(),
        db_persist=True,
    )

    objects = Visible["Context"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="context_key")]
        indexes = [
            models.Index(fields=["round", "queue", "-priority", "draw"], name="context_queue"),
            models.Index(fields=["project", "id"], name="context_in_order"),
            models.Index(fields=["project", "id"], condition=Q(gold=None, taken__gt=1), name="context_unsettled"),
        ]

    @cached_property
    def text(self) -> Text:
        return Text(self.content, self.sentences, self.tokens)


class Suggestion(models.Model):
    """The latest model's markup for a context that is yet to be marked."""

    context = models.OneToOneField(Context, models.CASCADE, primary_key=True, related_name="suggestion")
    model_number = models.PositiveIntegerField()
    markup = MarkupField()
