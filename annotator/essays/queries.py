"""Queries for feedback: which marks count for an essay, and which essays a filter selects."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from django.apps import apps
from django.db.models import Exists, Max, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Left, StrIndex
from django.db.models.lookups import GreaterThan

from annotator.corpus.errors import InputError
from annotator.corpus.markup import Markup
from annotator.corpus.scores import most_central
from annotator.corpus.wording import listed, quoted
from annotator.essays.class_summary import ClassSummary, EssaySummary, MarkedBy
from annotator.essays.feedback import Ideal, readable
from annotator.essays.metadata import GROUP_SEPARATOR, metadata_groups, short_values
from annotator.essays.models import ModelMarks
from annotator.models import Context, Project
from annotator.queries.submissions import GOLD, MODEL, best_markup, submissions_of, submitted

# The title and the authors of each "Marked by" filter. People's marks always take priority over a model's.
MARKS: dict[str, tuple[str, tuple[MarkedBy, ...]]] = {
    "": ("People, or else the model", ("gold", "annotator", "model")),
    "people": ("People", ("gold", "annotator")),
    GOLD: ("Gold", ("gold",)),
    MODEL: ("The model", ("model",)),
}
_MAX_GROUPS, _MAX_COLUMNS, _CHUNK = 300, 50, 500
# Raise this when reports are computed differently, so that stored reports count as stale.
_REPORT_VERSION = 2


class ModelStatus(NamedTuple):
    """Whether there is a model to mark essays, and how far to trust it."""

    number: int | None = None
    # Why there is no usable model.
    obstacle: str = ""
    is_weak: bool = False
    evidence: str = ""


def model_status_of(project: Project) -> ModelStatus:
    if not apps.is_installed("mlbackend"):
        return ModelStatus(obstacle="Learning is switched off here, so there is no model to mark essays.")
    from annotator.essays import model_status

    return model_status.model_status_of(project)


def ideal_of(project: Project) -> Ideal:
    if not project.scheme.ideal:
        raise InputError(f"{project.name} has no ideal explanation to give feedback by. Its lead can draw one.")
    return Ideal(project.scheme)


@dataclass(frozen=True)
class Marks:
    """One version of an essay. `name` is "gold", "model" or an annotator's."""

    name: str
    markup: Markup
    model_number: int | None = None


def versions_of(context: Context) -> list[Marks]:
    """List the essay's versions. The first is the one that counts in the class's figures."""
    scheme = context.project.scheme
    people = [Marks(one.name, one.markup) for one in submissions_of(context)]
    if people:
        central = most_central([one.markup for one in people], scheme)
        people.sort(key=lambda one: one.markup is not central)
    stored = ModelMarks.objects.filter(context=context)
    return [
        *([Marks(GOLD, context.gold.markup)] if context.gold else []),
        *people,
        *(Marks(MODEL, readable(one.markup, scheme), one.model_number) for one in stored),
    ]


def version_named(versions: Sequence[Marks], name: str) -> Marks | None:
    """Return None if the default or the model's version doesn't exist yet. Any other missing name is an error."""
    found = next((one for one in versions if name in ("", one.name)), None)
    if not found and name not in ("", MODEL):
        others = f" Choose {listed((one.name for one in versions), 'or')}." if versions else ""
        raise InputError(f"This essay has no marks from {quoted(name)}.{others}")
    return found


def unmarked(project: Project) -> QuerySet[Context]:
    """The essays that no person has marked."""
    return project.contexts.filter(~Exists(submitted(project).filter(context=OuterRef("pk"))), gold=None)


def awaiting_model(project: Project, number: int) -> QuerySet[Context]:
    return unmarked(project).exclude(model_marks__model_number=number)


def counted_marks(project: Project) -> Iterator[tuple[int, MarkedBy, Markup]]:
    for context, markup in best_markup(project, project.contexts.only("gold", "project")):
        yield context.pk, "gold" if context.gold_id else "annotator", markup
    stored = ModelMarks.objects.filter(context__in=unmarked(project)).values_list("context", "markup")
    for id, markup in stored.iterator(_CHUNK):
        yield id, "model", markup


def stamp_of(project: Project) -> str:
    """Return a cache key for the class summary. A model's new marks are always new rows, so their id shows them."""
    version = Project.objects.values_list("data_version", flat=True).get(pk=project.pk)
    newest = ModelMarks.objects.filter(context__project=project).aggregate(last=Max("pk"))["last"]
    return f"{_REPORT_VERSION} {version} {project.scheme_version.number} {newest} {project.contexts.count()}"


def groups_of(project: Project) -> list[str]:
    """List the groups to filter by: metadata values such as classes, and folders or sources with several essays."""
    sizes: Counter[str] = Counter()
    for key, source in project.contexts.values_list("key", "source__name").iterator(_CHUNK):
        sizes.update({source, *(key[: at + 1] for at, letter in enumerate(key) if letter == "/")})
    classes = metadata_groups(project.contexts.values_list("metadata", flat=True).iterator(_CHUNK))
    return classes[:_MAX_GROUPS] + sorted(name for name, size in sizes.most_common(_MAX_GROUPS) if size > 1)


def _has_metadata(group: str) -> Q:
    """Search the stored JSON text for "key":value. The key or value may hold the separator, so try each split."""
    pieces, found = group.split(GROUP_SEPARATOR, 10), Q()
    for at in range(1, len(pieces)):
        key, value = GROUP_SEPARATOR.join(pieces[:at]), GROUP_SEPARATOR.join(pieces[at:])
        key, text = (msgspec.json.encode(one).decode() for one in (key, value))
        for stored in (text, *(f"{value}{after}" for after in ",}" if value.lstrip("-").isdecimal())):
            found |= Q(GreaterThan(StrIndex(Cast("metadata", TextField()), Value(f"{key}:{stored}", TextField())), 0))
    return found


@dataclass(frozen=True)
class Filters:
    marks: str = ""
    split: str = ""
    group: str = ""

    def contexts(self, project: Project) -> QuerySet[Context]:
        contexts = project.contexts.filter(split=self.split) if self.split else project.contexts.all()
        if not self.group:
            return contexts
        # SQLite's startswith would ignore letter case.
        in_folder = Q(head=self.group) if self.group.endswith("/") else Q()
        in_group = in_folder | Q(source__name=self.group) | _has_metadata(self.group)
        return contexts.alias(head=Left("key", len(self.group))).filter(in_group)

    def narrowed(self, project: Project, roll: ClassSummary) -> ClassSummary:
        return roll.among(set(self.contexts(project).values_list("pk", flat=True)), MARKS[self.marks][1])


class Essay(NamedTuple):
    key: str
    source: str
    split: str
    metadata: dict[str, str]


def essays_of(entries: Sequence[EssaySummary]) -> Iterator[tuple[EssaySummary, Essay]]:
    for at in range(0, len(entries), _CHUNK):
        chunk = entries[at : at + _CHUNK]
        contexts = Context.objects.filter(pk__in=[one.id for one in chunk])
        rows = contexts.values_list("pk", "key", "source__name", "split", "metadata")
        essays = {id: Essay(key, source, split, short_values(metadata)) for id, key, source, split, metadata in rows}
        yield from ((entry, essays[entry.id]) for entry in chunk if entry.id in essays)


def metadata_columns(entries: Sequence[EssaySummary]) -> list[str]:
    uses = Counter(key for _, essay in essays_of(entries) for key in essay.metadata)
    commonest = dict(uses.most_common(_MAX_COLUMNS))
    return [key for key in uses if key in commonest]


def named(
    entries: Sequence[EssaySummary], columns: Sequence[str] = ()
) -> Iterator[tuple[EssaySummary, *tuple[str, ...]]]:
    """Yield each entry with its essay's id, source and split, and then these `columns` of its metadata."""
    for entry, essay in essays_of(entries):
        cells = (essay.key, essay.source, essay.split, *(essay.metadata.get(key, "") for key in columns))
        row: tuple[EssaySummary, *tuple[str, ...]] = (entry, *tuple(cells))
        yield row
