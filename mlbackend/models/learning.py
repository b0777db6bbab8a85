from collections.abc import Hashable

import msgspec
from django.db import models

from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_changes import may_affect_work
from annotator.models import Context, Project, SchemeVersion
from annotator.models.fields import DataField, OptionalSchemeField, ValueField
from mlbackend.evaluation.figures import ReportFigures
from mlbackend.evaluation.outcomes import ContextOutcome
from mlbackend.learners.catalogue import DEFAULT_LEARNER, LEARNERS
from mlbackend.learners.contract import ModelScores
from mlbackend.learners.options import Options, without_blanks
from mlbackend.selection.policy import DEFAULT_STRATEGY


class OptionsField(ValueField[Options]):
    decoder = msgspec.json.Decoder(Options)


class WithOptions(models.Model):
    """Stores the learners' options. Read and write them through `options`."""

    # Released programs query these two, so they have columns of their own.
    encoder = models.CharField(max_length=300, blank=True)
    generator = models.CharField(max_length=300, blank=True, default="", db_default="")
    other_options = OptionsField(default=dict)

    class Meta:
        abstract = True

    @property
    def options(self) -> Options:
        """By name. One that is not set is left out."""
        return without_blanks({"encoder": self.encoder, "generator": self.generator, **self.other_options})

    @options.setter
    def options(self, options: Options) -> None:
        others = without_blanks(options)
        self.encoder, self.generator = str(others.pop("encoder", "")), str(others.pop("generator", ""))
        self.other_options = others


class Learning(WithOptions):
    """How a project's loop runs. A project without this row has the defaults."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    automatic = models.BooleanField(default=True)
    learner = models.CharField(max_length=50, default=DEFAULT_LEARNER)
    # Blank for the learner's default.
    linker = models.CharField(max_length=50, blank=True)
    strategy = models.CharField(max_length=20, default=DEFAULT_STRATEGY)
    # Keeps the current model, however good the next ones are.
    pinned = models.BooleanField(default=False)


class TrainedModel(WithOptions):
    """A fitted learner and linker. The row is written only once their files are complete."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="models")
    number = models.PositiveIntegerField()
    current = models.BooleanField(default=False)
    learner = models.CharField(max_length=50)
    linker = models.CharField(max_length=50)
    # Blank for the default.
    sentence_encoder = models.CharField(max_length=300, blank=True)
    # Why this is not the learner that was asked for.
    fallback = models.TextField(blank=True)
    folder = models.CharField(max_length=200)
    scheme = models.ForeignKey(SchemeVersion, models.RESTRICT, related_name="+")
    data_version = models.PositiveBigIntegerField()
    # The training contexts, and how many were held out. `held_out` is None for a model from before hold-outs.
    contexts = models.PositiveIntegerField()
    held_out = models.PositiveIntegerField(null=True)
    seconds = models.FloatField()
    # Scores on the test split at the time of training. None if none of that split was marked.
    scores: ValueField[ModelScores | None] = DataField(null=True)
    created = models.DateTimeField(auto_now_add=True)

    # Whether annotators see its work while it is current, and why.
    suggests = models.BooleanField(default=True)
    standing = models.TextField(blank=True)
    # Why it did or did not become the current model when it was trained.
    verdict = models.TextField(blank=True)
    # Whether it has ever been the current one. None for a model from before this was stored.
    was_current = models.BooleanField(null=True, default=None)
    # Whether a lead has ever chosen or kept it. Such a model is never deleted.
    chosen = models.BooleanField(default=False, db_default=False)

    # The project that an imported model was trained in, and the scheme that it had there.
    imported_from = models.CharField(max_length=100, blank=True)
    imported_scheme = OptionalSchemeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="model_number"),
            models.UniqueConstraint(fields=["project"], condition=models.Q(current=True), name="one_current_model"),
        ]

    @property
    def method(self) -> str:
        return LEARNERS[self.learner].summary

    @property
    def own_scheme(self) -> Scheme:
        return self.imported_scheme or self.scheme.definition

    @property
    def recipe(self) -> tuple[Hashable, ...]:
        """Equal for two models that were trained by the same method with the same options."""
        return self.learner, self.linker, frozenset(self.options.items()), self.imported_from

    def is_suggesting(self, project: Project) -> bool:
        return self.current and self.suggests and self.fits(project)

    def fits(self, project: Project) -> bool:
        """Whether the model's suggestions are still valid under the project's current scheme."""
        return self.scheme_id == project.scheme_version.pk or not may_affect_work(
            self.scheme.definition, project.scheme
        )


class Placement(models.Model):
    """Whether models learn from a training context or are judged on it. Once decided, it never changes."""

    context = models.OneToOneField(Context, models.CASCADE, primary_key=True, related_name="placement")
    held_out = models.BooleanField()


class OutcomeField(ValueField[ContextOutcome]):
    decoder = msgspec.json.Decoder(ContextOutcome)


class Trial(models.Model):
    """A cache of how a model did on one context that it was not trained on."""

    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="trials", db_index=False)
    context = models.ForeignKey(Context, models.CASCADE, related_name="+")
    # The digest of the markup that the model was scored against.
    digest = models.CharField(max_length=32)
    outcome = OutcomeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "context"], name="one_trial")]


class ModelReport(models.Model):
    """A cache of the figures that the Model page shows."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    # The `report_stamp` at the time. If that has changed, the figures are out of date.
    stamp = models.CharField(max_length=100)
    figures: ValueField[ReportFigures] = DataField()
