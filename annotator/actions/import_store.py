"""The database side of an import, in bulk."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.utils import timezone

from annotator.actions.annotating import used_suggestions
from annotator.actions.indexing import index_marks, marks_of
from annotator.actions.planning import recount_seats
from annotator.corpus import splits
from annotator.corpus.alignment import Alignment, Unalignable
from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import Record, Split
from annotator.corpus.markup import Markup
from annotator.corpus.problems import Problem
from annotator.corpus.wording import quoted
from annotator.models import Annotation, Assignment, Context, Gold, Mark, Project, Revision, Round, Source, User

T = TypeVar("T")


def _chunks(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    return (items[at : at + size] for at in range(0, len(items), size))


@dataclass(frozen=True)
class Incoming:
    record: Record
    problems: list[Problem]


@dataclass(frozen=True)
class _Marked:
    context: Context
    markup: Markup
    item: Incoming


class ImportStore:
    def __init__(self, project: Project, split: Split) -> None:
        self.project, self.split = project, split
        self.new = self.unchanged = self.held_out = self.moved = 0
        self.aligned: list[str] = []
        # By the annotator that the record names, which is mostly "".
        self._marked: defaultdict[str, list[_Marked]] = defaultdict(list)

    @property
    def owners(self) -> list[str]:
        return list(self._marked)

    def add_contexts(self, incoming: Sequence[Incoming]) -> None:
        """Create the contexts that are new, and find the others by their id. An id may come once for each annotator."""
        known: dict[str, Context] = {}
        for chunk in _chunks(incoming):
            found = self.project.contexts.filter(key__in=[item.record.id for item in chunk])
            known |= {context.key: context for context in found}
        moved = [self._attach(item, known[item.record.id]) for item in incoming if item.record.id in known]
        self.moved = len({context.pk for context, split in moved if split and context.split not in ("", split)})
        for split in {split for _, split in moved if split}:
            for ids in _chunks([context.pk for context, its_split in moved if its_split == split]):
                self.project.note_changes(Context.objects.filter(pk__in=ids).exclude(split=split).update(split=split))

        fresh = [item for item in incoming if item.record.id not in known]
        firsts: dict[str, Record] = {}
        for item in fresh:
            firsts.setdefault(item.record.id, item.record)
        records = list(firsts.values())
        held_out = set() if self.split else self._draw_test_set(records)
        sources = self._sources({record.source: None for record in records})
        main = self.project.rounds.get(kind=Round.Kind.MAIN)
        contexts = [
            Context(
                project=self.project, source_id=sources[record.source], key=record.id, round=main,
                content=record.text.content, sentences=tuple(record.text.sentences), tokens=tuple(record.text.tokens),
                before=record.before, after=record.after, metadata=record.metadata,
                split="test" if at in held_out else self.split or record.split,
            )
            for at, record in enumerate(records)
        ]  # fmt: skip
        Context.objects.bulk_create(contexts, batch_size=500)
        self.new, self.held_out = len(contexts), len(held_out)
        created = {context.key: context for context in contexts}
        for item in fresh:
            self._attach(item, created[item.record.id])

    def _attach(self, item: Incoming, context: Context) -> tuple[Context, Split]:
        record, markup = item.record, item.record.markup
        if record.text.content != context.content:
            try:
                alignment = Alignment(record.text, context.text)
                markup = markup and alignment.move(markup)
            except Unalignable as error:
                advice = "If it is another context, give it another id or rename its file."
                raise record.error(f"the project has a context {quoted(record.id)}, but {error}. {advice}") from None
            if record.text.words != context.text.words:
                self.aligned.append(record.id)
        if markup is not None:
            self._marked[record.annotator].append(_Marked(context, markup, item))
        return context, self.split or record.split

    def _sources(self, names: dict[str, None]) -> dict[str, int]:
        Source.objects.bulk_create(
            [Source(project=self.project, name=name) for name in names], 500, ignore_conflicts=True
        )
        return dict(self.project.sources.values_list("name", "pk"))

    def _draw_test_set(self, records: list[Record]) -> set[int]:
        """Before anyone marks them. A context that shares a source or text with older ones stays on their side."""
        contexts = self.project.contexts
        # The share is of what is marked here, so that importing a marked corpus first doesn't swell it.
        pool = contexts.filter(round__isnull=False, split__in=("", "test")).exclude(
            assignments__reason=Assignment.Reason.IMPORTED
        )
        room = (
            pool.count() + sum(record.markup is None for record in records)
        ) * self.project.test_percent // 100 - pool.filter(split="test").count()
        older: dict[str | int, str] = {}
        for source, content, split in contexts.values_list("source__name", "content", "split").iterator():
            older[source] = older[hash(content)] = split
        chosen: set[int] = set()
        free = []
        for group in splits.inseparable(records):
            traits: list[str | int] = [
                *(records[at].source for at in group),
                *(hash(records[at].text.content) for at in group),
            ]
            sides = {older[trait] for trait in traits if trait in older}
            if any(records[at].split for at in group):
                continue
            if sides == {"test"}:
                chosen.update(group)
            elif not sides and all(records[at].markup is None for at in group):
                free.append(group)
        return chosen | set(splits.draw(free, {"test": room - len(chosen)}, seed=random.getrandbits(32)))

    def add_gold(self, author: User | None, *, may_replace: bool, owner: str = "") -> None:
        scheme = self.project.scheme_version
        for chunk in _chunks(self._marked.get(owner, [])):
            stored = Gold.objects.in_bulk([marked.context.gold_id for marked in chunk if marked.context.gold_id])
            changed = [
                one
                for one in chunk
                if one.context.gold_id not in stored or stored[one.context.gold_id].markup != one.markup
            ]
            for one in changed:
                if one.context.gold_id and not may_replace:
                    cause = f"{quoted(one.context.key)} has other gold. Name an annotator, or say that this is gold."
                    raise one.item.record.error(cause)
            Gold.objects.bulk_create(
                Gold(context=one.context, markup=one.markup, scheme=scheme, method=Gold.Method.IMPORTED, author=author)
                for one in changed
            )
            contexts = Context.objects.filter(pk__in=[one.context.pk for one in changed])
            latest = Gold.objects.filter(context=OuterRef("pk")).order_by("-pk").values("pk")[:1]
            contexts.update(gold=Subquery(latest), wanted=0)
            # Gold that nobody here has worked on is in no round, and takes up none of the planned overlap.
            contexts.filter(taken=0).update(round=None)
            self._index(Mark.objects.filter(context__in=contexts, annotation=None), changed, {}, len(chunk))

    def add_annotations(self, user: User, owner: str = "") -> None:
        scheme = self.project.scheme_version
        for chunk in _chunks(self._marked.get(owner, [])):
            theirs = Annotation.objects.filter(user=user, context__in=[one.context.pk for one in chunk])
            stored = dict(theirs.filter(state=Annotation.State.SUBMITTED).values_list("context", "revision__markup"))
            changed = [one for one in chunk if stored.get(one.context.pk) != one.markup]
            if practised := theirs.filter(practice=True).values_list("context__key", flat=True).first():
                cause = f"{user.username} had {quoted(practised)} as practice, so it can't be their work."
                raise InputError(cause, chunk[0].item.record.file)
            annotations = self._annotations(user, [one.context for one in changed])
            Revision.objects.bulk_create(
                Revision(
                    annotation=annotations[one.context.pk],
                    markup=one.markup,
                    scheme=scheme,
                    assisted=_assisted(one, annotations),
                )
                for one in changed
            )
            touched = theirs.filter(context__in=list(annotations))
            latest = Revision.objects.filter(annotation=OuterRef("pk")).order_by("-pk").values("pk")[:1]
            # A new version and no writer, so that a tab which has it open is told.
            touched.update(
                state=Annotation.State.SUBMITTED,
                revision=Subquery(latest),
                updated=timezone.now(),
                version=F("version") + 1,
                writer="",
            )
            Assignment.objects.filter(annotation__in=touched).update(state=Assignment.State.DONE, expires=None)
            recount_seats(Context.objects.filter(pk__in=list(annotations)))
            self._index(Mark.objects.filter(annotation__in=touched), changed, annotations, len(chunk))

    def _annotations(self, user: User, contexts: list[Context]) -> dict[int, Annotation]:
        """This person's annotation of each context, made where it is missing."""
        ids = [context.pk for context in contexts]
        Assignment.objects.filter(user=user, context__in=ids, state=Assignment.State.RESERVED).delete()
        found = {
            annotation.context_id: annotation for annotation in Annotation.objects.filter(user=user, context__in=ids)
        }
        assignments = Assignment.objects.bulk_create(
            Assignment(
                project=self.project, context=context, user=user, round_id=context.round_id,
                state=Assignment.State.DONE, reason=Assignment.Reason.IMPORTED, blind=True,
            )
            for context in contexts
            if context.pk not in found
        )  # fmt: skip
        scheme = self.project.scheme_version
        created = Annotation.objects.bulk_create(
            Annotation(
                project=self.project, context_id=assignment.context_id, user=user, assignment=assignment, scheme=scheme
            )
            for assignment in assignments
        )
        return found | {annotation.context_id: annotation for annotation in created}

    def _index(
        self, outdated: QuerySet[Mark], changed: list[_Marked], annotations: dict[int, Annotation], offered: int
    ) -> None:
        marks = (
            mark
            for one in changed
            for mark in marks_of(
                one.context, annotations.get(one.context.pk), one.markup, self.project.scheme, one.item.problems
            )
        )
        index_marks(outdated, marks)
        self.unchanged += offered - len(changed)
        self.project.note_changes(len(changed))


def _assisted(one: _Marked, annotations: dict[int, Annotation]) -> bool:
    return annotations[one.context.pk].suggestion is not None or used_suggestions(one.markup)
