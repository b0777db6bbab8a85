"""The contexts that models learn from, are scored on and suggest for."""

import hashlib
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import SENT
from annotator.corpus.markup import Markup
from annotator.corpus.outdated_marks import without_outdated
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_changes import may_affect_work
from annotator.corpus.text import Range
from annotator.models import Context, Project, Queue, Split, Suggestion
from annotator.queries.submissions import best_markup, submitted
from mlbackend.learners.contract import Example


class MarkedContext(NamedTuple):
    id: int
    source: str
    example: Example
    # The range of its sentences in its paper, and whether a person picked them from the map.
    stretch: Range | None = None
    is_picked: bool = False

    @property
    def digest(self) -> str:
        return digest_of(self.example.markup)


def digest_of(markup: Markup) -> str:
    """It changes when a span, link or answer does, and not with ids, order, origins or notes."""
    spans = markup.spans_by_id()
    links = sorted((link.type, spans[link.source].key, spans[link.target].key) for link in markup.links)
    answers = sorted((name, answer.value) for name, answer in markup.answers.items())
    return hashlib.sha256(repr((sorted(span.key for span in markup.spans), links, *answers)).encode()).hexdigest()[:32]


def marked(project: Project) -> QuerySet[Context]:
    return project.contexts.filter(Q(gold__isnull=False) | Exists(submitted(project).filter(context=OuterRef("pk"))))


def training_contexts(project: Project) -> QuerySet[Context]:
    return marked(project).filter(split__in=("", Split.TRAIN))


def held_out_contexts(project: Project) -> QuerySet[Context]:
    return training_contexts(project).filter(placement__held_out=True)


def read_marked(project: Project, contexts: QuerySet[Context]) -> list[MarkedContext]:
    """A model can't suggest marks that the rubric has stopped allowing, so it neither learns nor is scored on them."""
    earlier = earlier_rules(project)
    return [
        _described(context, without_outdated(markup, context.text, project.scheme, earlier))
        for context, markup in best_markup(project, contexts.select_related("source"))
    ]


def earlier_rules(project: Project) -> list[Scheme]:
    """The scheme as it was before each change to its rules. Changes of wording alone don't count."""
    versions = [version.definition for version in project.schemes.order_by("number")]
    return [old for old, new in pairwise(versions) if may_affect_work(old, new)]


def _described(context: Context, markup: Markup) -> MarkedContext:
    plain = MarkedContext(context.pk, context.source.name, Example(context.text, markup))
    match context.metadata:
        case {"sentences": [int(first), int(stop)], "chosen_as": str(method)}:
            return plain._replace(stretch=(first, stop), is_picked=method == SENT)
    return plain


def reported_on(project: Project, split: str, most: int | None = None) -> list[MarkedContext]:
    """A split's marked contexts, or a sample. Those picked from the map would inflate scores, and are left out."""
    contexts = marked(project).filter(split=split)
    if most:
        contexts = project.contexts.filter(pk__in=list(contexts.order_by("draw").values_list("pk", flat=True)[:most]))
    return [context for context in read_marked(project, contexts) if not context.is_picked]


def marked_split(project: Project, split: str) -> list[MarkedContext]:
    if not (found := reported_on(project, split)):
        raise InputError(f"No context of the {split} split is marked.")
    return found


def waiting(project: Project) -> QuerySet[Context]:
    """Contexts that may be handed out with a suggestion."""
    return Context.objects.filter(round__in=list(project.rounds.filter(is_open=True)), queue=Queue.ORDINARY)


def learning_counts(project: Project) -> dict[str, int]:
    return {
        "marked": training_contexts(project).count(),
        "waiting": waiting(project).count(),
        "suggested": Suggestion.objects.filter(context__in=waiting(project)).count(),
        "ranked": project.doubts.count(),
    }


def read_training_contexts(project: Project) -> list[MarkedContext]:
    if not (contexts := read_marked(project, training_contexts(project))):
        raise InputError(
            "There is nothing to learn from: no context of the train split, or without a split, is marked."
        )
    return contexts


def examples_of(contexts: list[MarkedContext]) -> list[Example]:
    return [context.example for context in contexts]
