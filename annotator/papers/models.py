"""These tables keep the label of `annotator`, which has their migrations and by which archives name them."""

from functools import cached_property

import msgspec
from django.db import models

from annotator.corpus.text import Text
from annotator.models.contexts import Source
from annotator.models.fields import DataField, RangesField, ValueField
from annotator.models.jobs import Job
from annotator.models.projects import Project
from annotator.models.visibility import Visible
from annotator.papers import paper as values


class OutlineField(ValueField[values.Outline]):
    decoder = msgspec.json.Decoder(values.Outline)


class OptionalPaperField(ValueField[values.Paper | None]):
    decoder = msgspec.json.Decoder(values.Paper)


class Paper(models.Model):
    """A paper's whole body. Its contexts are ranges of its sentences. It never changes."""

    # The large columns, for a list to defer.
    BODY = ("content", "sentences", "tokens", "outline", "dropped", "fingerprint")

    project = models.ForeignKey(Project, models.CASCADE, related_name="papers")
    source = models.OneToOneField(Source, models.CASCADE, related_name="paper")
    title = models.TextField()
    format = models.CharField(max_length=10)
    # The split given at import. If it is empty, the paper's contexts take the split of its first context.
    split = models.CharField(max_length=5, blank=True)
    content = models.TextField()
    sentences = RangesField()
    tokens = RangesField()
    sentence_count = models.PositiveIntegerField()
    outline = OutlineField()
    dropped = DataField(default=dict)
    warnings = DataField(default=list)
    fingerprint = DataField(default=list)
    created = models.DateTimeField(auto_now_add=True)

    objects = Visible["Paper"]()

    class Meta:
        app_label = "annotator"

    @cached_property
    def text(self) -> Text:
        return Text(self.content, self.sentences, self.tokens)

    @cached_property
    def value(self) -> values.Paper:
        name = self.source.name
        return values.Paper(name, self.format, self.title, self.text, self.outline, self.dropped, self.warnings)

    def section_at(self, sentence: int) -> str:
        return self.outline.section_at(sentence)

    def page_at(self, sentence: int) -> int | None:
        return self.outline.page_at(sentence)


class PaperUpload(models.Model):
    """Files that a lead has yet to add to the project, or to discard."""

    class State(models.TextChoices):
        # Its job is reading the files or choosing contexts, or was stopped while doing so.
        READING = "reading"
        READY = "ready"
        ADDED = "added"

    project = models.ForeignKey(Project, models.CASCADE, related_name="paper_uploads")
    folder = models.CharField(max_length=100)
    names = DataField(default=list)
    # The encoding of its plain text files. Empty means UTF-8.
    encoding = models.TextField(blank=True, default="")
    method = models.CharField(max_length=20)
    window = models.PositiveSmallIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.READING)
    is_read = models.BooleanField(default=False)
    passed_over = DataField(default=list)
    # How the contexts were chosen, in words.
    description = models.TextField(blank=True)
    # Its latest job.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        app_label = "annotator"

    @property
    def is_busy(self) -> bool:
        return bool(self.job and self.job.is_active)


class UploadedPaper(models.Model):
    """One file of an upload: a paper with the contexts chosen from it, a repeat of another, or a failure."""

    upload = models.ForeignKey(PaperUpload, models.CASCADE, related_name="files")
    name = models.TextField()
    title = models.TextField(blank=True)
    paper = OptionalPaperField(null=True)
    fingerprint = DataField(default=list)
    chosen = RangesField(default=tuple)
    context_count = models.PositiveIntegerField(default=0)
    warnings = DataField(default=list)
    failure = models.TextField(blank=True)
    same_as = models.TextField(blank=True)
    left_out = models.BooleanField(default=False)

    class Meta:
        app_label = "annotator"

    @property
    def is_new(self) -> bool:
        return not (self.failure or self.same_as)
