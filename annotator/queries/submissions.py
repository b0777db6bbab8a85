"""Submitted work and gold, as corpus values."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import NamedTuple, cast

from django.db.models import QuerySet

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import Record, Split
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import most_central
from annotator.corpus.suggestion_outcomes import ShownSuggestion, with_fates
from annotator.corpus.text import Text
from annotator.corpus.wording import listed, quoted
from annotator.models import Annotation, Context, Project
from annotator.queries.users import find_member

GOLD, MODEL = "gold", "model"
_CHUNK = 250
_RECORD_FIELDS = ("key", "source__name", "content", "sentences", "tokens", "split", "before", "after", "metadata")
# A submitted markup, the suggestion that its author was shown, and that model's number.
_Work = tuple[Markup, Markup | None, int | None]


class Submission(NamedTuple):
    name: str
    revision: int
    markup: Markup
    created: datetime
    assisted: bool
    scheme_id: int = 0


def submitted(project: Project) -> QuerySet[Annotation]:
    """The work that counts: skipped contexts, drafts and practice on gold don't."""
    return project.annotations.filter(state=Annotation.State.SUBMITTED, practice=False)


def with_submissions(
    contexts: QuerySet[Context], annotations: QuerySet[Annotation], ids: Sequence[int] | None = None
) -> Iterator[tuple[Context, list[Submission]]]:
    """In import order, a few hundred in memory at a time. Give their `ids` if you have them."""
    ids = list(contexts.order_by("pk").values_list("pk", flat=True)) if ids is None else ids
    for at in range(0, len(ids), _CHUNK):
        chunk = list(contexts.filter(pk__in=ids[at : at + _CHUNK]).order_by("pk"))
        rows = annotations.filter(context__in=[context.pk for context in chunk]).values_list(
            "context",
            "user__username",
            "revision",
            "revision__markup",
            "revision__created",
            "revision__assisted",
            "revision__scheme",
        )
        found: defaultdict[int, list[Submission]] = defaultdict(list)
        for context_id, *row in rows:
            found[context_id].append(Submission._make(row))
        for context in chunk:
            yield context, sorted(found[context.pk], key=lambda submission: submission.revision)


def submissions_of(context: Context) -> list[Submission]:
    return next(with_submissions(Context.objects.filter(pk=context.pk), submitted(context.project)))[1]


def record_of(context: Context, markup: Markup | None) -> Record:
    split = cast(Split, context.split)
    return Record(
        context.key, context.source.name, context.text, markup, split, context.before, context.after, context.metadata
    )


def suggestion_behind(submission: Submission, context: Context, scheme: Scheme) -> ShownSuggestion | None:
    if not submission.assisted:
        return None
    shown = Annotation.objects.filter(revision=submission.revision).values_list("suggestion", "model_number").first()
    return shown and with_fates(*shown, submission.markup, scheme, context.text)


def best_markup(project: Project, contexts: QuerySet[Context]) -> Iterator[tuple[Context, Markup]]:
    """What a model learns from, or is scored on: a context's gold, or else its most central annotation."""
    for context, submissions in with_submissions(contexts.select_related("gold"), submitted(project)):
        if context.gold:
            yield context, context.gold.markup
        elif submissions:
            yield context, most_central([submission.markup for submission in submissions], project.scheme, context.text)


@dataclass
class Selection:
    """The contexts of an export. `origin` is "gold", "model", someone's name, or "" for gold or the only annotation."""

    project: Project
    origin: str = ""
    split: str = ""
    left_out: Counter[str] = field(default_factory=Counter)
    # Whether the contexts that have no marks of this origin come as bare texts, and how many have.
    include_unmarked: bool = False
    unmarked: Counter[str] = field(default_factory=Counter)

    def takes_bare(self, why: str) -> bool:
        """Counts a context that has no marks to export. Returns whether to export its text anyway."""
        (self.unmarked if self.include_unmarked else self.left_out)[why] += 1
        return self.include_unmarked

    def contexts(self) -> QuerySet[Context]:
        contexts = self.project.contexts.select_related("source", "gold")
        return contexts.filter(split=self.split) if self.split else contexts

    def records(self, *, name_gold: bool = False) -> Iterator[Record]:
        """For "model" the records are unmarked. Fills `left_out` and `unmarked` as it goes."""
        reasons = {"": "that nobody has submitted", GOLD: "without gold"}
        lacking = reasons.get(self.origin, f"that {self.origin} has not submitted")
        for record, gold, markups in self._with_work():
            if self.origin == MODEL:
                yield record(None)
            elif gold and self.origin in ("", GOLD):
                yield replace(record(gold), annotator=GOLD) if name_gold else record(gold)
            elif len(markups) == 1:
                markup, suggestion, model = markups[0]
                one = record(markup)
                if suggestion is not None:
                    one = replace(one, suggestion=with_fates(suggestion, model, markup, self.project.scheme, one.text))
                yield one
            elif self.takes_bare("with several annotations and no gold yet" if markups else lacking):
                yield record(None)

    def _with_work(self) -> Iterator[tuple[Callable[[Markup | None], Record], Markup | None, list[_Work]]]:
        """From bare rows, since making a model instance of each would double an export's time."""
        contexts, annotations = self.contexts().order_by("pk"), self._annotations()
        ids = list(contexts.values_list("pk", flat=True))
        for at in range(0, len(ids), _CHUNK):
            stretch = ids[at], ids[at : at + _CHUNK][-1]
            markups = defaultdict(list)
            rows = annotations.filter(context__pk__range=stretch)
            for id, markup, shown, model in rows.values_list(
                "context", "revision__markup", "suggestion", "model_number"
            ):
                markups[id].append((markup, shown, model))
            for id, gold, key, source, content, sentences, tokens, split, before, after, metadata in contexts.filter(
                pk__range=stretch
            ).values_list("pk", "gold__markup", *_RECORD_FIELDS):
                text = Text(content, sentences, tokens)
                rest = {"split": split, "before": before, "after": after, "metadata": metadata}
                yield partial(Record, key, source, text, **rest), gold, markups[id]

    def _annotations(self) -> QuerySet[Annotation]:
        if self.origin in (GOLD, MODEL):
            return Annotation.objects.none()
        if not self.origin:
            return submitted(self.project)
        if not (member := find_member(self.project, self.origin)):
            names = self.project.members.order_by("user__username").values_list("user__username", flat=True)
            raise InputError(
                f"{quoted(self.origin)} is nobody in this project. Choose {listed([GOLD, MODEL, *names], 'or')}."
            )
        return submitted(self.project).filter(user=member.user_id)
