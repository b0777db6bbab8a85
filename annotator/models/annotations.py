from django.db import models
from django.utils import timezone

from annotator.corpus.markup import Markup
from annotator.models.contexts import Context
from annotator.models.fields import DataField, MarkupField, OptionalMarkupField
from annotator.models.projects import Project, SchemeVersion
from annotator.models.rounds import Round
from annotator.models.users import User
from annotator.models.visibility import Visible, VisibleWithItsContext, VisibleWithItsProject


class Assignment(models.Model):
    """A context leased to a person. It takes one of the context's seats: a seat is one planned annotation."""

    class State(models.TextChoices):
        RESERVED = "reserved"
        OPEN = "open"
        DONE = "done"
        SKIPPED = "skipped"
        EXPIRED = "expired"

    class Reason(models.TextChoices):
        RANDOM = "random"
        UNCERTAINTY = "uncertainty"
        REQUESTED = "requested"
        # Chosen as usual, and then picked at random to be marked without its suggestion, as a control.
        CONTROL = "control"
        AGREEMENT = "agreement"
        TEST = "test"
        TRAINING = "training"
        CHECK = "check"
        IMPORTED = "imported"

    HOLDS_A_SEAT = (State.RESERVED, State.OPEN, State.DONE)
    # Work on a context that already had gold. It measures the person, and is not part of the corpus.
    PRACTICE = (Reason.TRAINING, Reason.CHECK)

    project = models.ForeignKey(Project, models.CASCADE, related_name="assignments", db_index=False)
    context = models.ForeignKey(Context, models.CASCADE, related_name="assignments", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    round = models.ForeignKey(Round, models.SET_NULL, null=True, related_name="assignments")
    state = models.CharField(max_length=10, choices=State)
    reason = models.CharField(max_length=20, choices=Reason)
    blind = models.BooleanField()
    # Set only while it is open.
    expires = models.DateTimeField(null=True, db_index=True)

    objects = VisibleWithItsContext["Assignment"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["context", "user"], name="one_assignment")]
        indexes = [models.Index(fields=["project", "user", "state", "round", "blind"], name="assignment_by_person")]


class Annotation(models.Model):
    """One person's work on one context: a draft, and the revisions submitted."""

    class State(models.TextChoices):
        DRAFT = "draft"
        SUBMITTED = "submitted"
        SKIPPED = "skipped"

    project = models.ForeignKey(Project, models.CASCADE, related_name="annotations", db_index=False)
    context = models.ForeignKey(Context, models.CASCADE, related_name="annotations", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="annotation")
    scheme = models.ForeignKey(SchemeVersion, models.RESTRICT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    practice = models.BooleanField(default=False)
    # The latest revision. It counts only while the state is "submitted".
    revision = models.OneToOneField("Revision", models.SET_NULL, null=True, related_name="+")
    updated = models.DateTimeField(default=timezone.now)

    draft = OptionalMarkupField(null=True)
    version = models.PositiveIntegerField(default=0)
    # The browser tab that saved last, and the number of that save. Repeated or out-of-order saves are ignored.
    writer = models.CharField(max_length=64, blank=True)
    sequence = models.PositiveIntegerField(default=0)

    # The suggestion that this person was last shown, its model, and the marks in it that they rejected.
    suggestion = OptionalMarkupField(null=True)
    model_number = models.PositiveIntegerField(null=True)
    rejected = DataField(default=list)
    # On a control context, the suggestion that this person did not see.
    withheld = OptionalMarkupField(null=True)

    unsure = models.BooleanField(default=False)
    skip_reason = models.CharField(max_length=500, blank=True)
    active_seconds = models.FloatField(default=0)

    objects = VisibleWithItsProject["Annotation"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["context", "user"], name="one_annotation")]
        indexes = [
            models.Index(fields=["project", "user", "state"], name="annotation_by_person"),
            models.Index(fields=["project", "user", "id"], name="annotation_in_order"),
            # Without it SQLite reads the whole project for each batch of contexts.
            models.Index(fields=["project", "context"], name="annotation_by_context"),
        ]

    @property
    def markup(self) -> Markup:
        """What its author sees: the draft, or else the latest revision."""
        if self.draft is not None:
            return self.draft
        return self.revision.markup if self.revision else Markup()

    @property
    def submitted_markup(self) -> Markup | None:
        """The latest submitted markup, even if there is a newer draft."""
        return self.revision.markup if self.state == self.State.SUBMITTED and self.revision else None


class Revision(models.Model):
    """One submission of an annotation. It is never changed."""

    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="revisions")
    markup = MarkupField()
    scheme = models.ForeignKey(SchemeVersion, models.RESTRICT, related_name="+")
    # Whether its author had seen a suggestion for this context.
    assisted = models.BooleanField()
    created = models.DateTimeField(default=timezone.now)

    objects = Visible["Revision"]()


class Question(models.Model):
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="questions")
    # The words that the question is about. These are text offsets, since a span could be changed or deleted.
    start = models.PositiveIntegerField(null=True)
    end = models.PositiveIntegerField(null=True)
    text = models.TextField()
    asked = models.DateTimeField(auto_now_add=True)
    answer = models.TextField(blank=True)
    answered_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    answer_seen = models.BooleanField(default=False)

    @property
    def quote(self) -> str:
        return "" if self.start is None else self.annotation.context.content[self.start : self.end]
