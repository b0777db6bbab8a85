"""The database side of an import. The caller holds the long write, or a plain transaction."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from annotator.actions.importing.staging import TEXT_FIELDS, Staging, marks_in, staged, text_digest
from annotator.actions.importing.staging import Incoming as Incoming
from annotator.actions.importing.store_marks import Added, Marked, add_annotations, add_gold
from annotator.actions.planning import replan
from annotator.actions.schemes import add_version
from annotator.corpus import splits
from annotator.corpus.alignment import AlignmentError, align
from annotator.corpus.formats.bad_marks import ink
from annotator.corpus.formats.choices import NEW, ask
from annotator.corpus.formats.records import Record, Split
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text
from annotator.corpus.wording import quoted
from annotator.jobs.runner import Work
from annotator.models import (
    Annotation,
    Assignment,
    Context,
    Gold,
    Mark,
    Project,
    Revision,
    Round,
    Source,
    User,
    bulk,
    write_lock,
)
from annotator.models.contexts import random_draw
from annotator.models.fields import MarkupField, RangesField

_WORTH_ANALYSING = 1000


def take_turn(project: Project) -> None:
    """Imports of one project take turns. They lock its main round, since every submission changes the project's row."""
    Round.objects.select_for_update(no_key=True).get(project=project, kind=Round.Kind.MAIN)


class ImportStore:
    def __init__(self, project: Project, split: Split, work: Work | None = None) -> None:
        self.project, self.split, self.work = project, split, work or Work()
        self.new = self.unchanged = self.held_out = self.moved = 0
        self.aligned: list[str] = []
        self._changed = 0
        # While `adding`: the changes to older rows, which wait for the last part of the long write.
        self._last_steps: list[Callable[[], None]] | None = None
        self._naming_the_scheme: list[tuple[type[Gold | Revision], Sequence[int]]] = []
        self._ids: dict[str, int] = {}
        self._older: set[int] = set()
        # By the annotator that the record names, which is mostly "": the places of its outline and its marks.
        self._marked: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)

    @property
    def owners(self) -> list[str]:
        return list(self._marked)

    def add_contexts(self, incoming: Staging | Sequence[Incoming]) -> None:
        """Create the contexts that are new, and find the others by their id. An id may come once for each annotator."""
        self._staging = staged(self.project.scheme, incoming)
        outlines = self._staging.outlines
        firsts: dict[str, int] = {}
        for at, outline in enumerate(outlines):
            first = outlines[firsts.setdefault(outline.id, at)]
            # One person's import may have a context unmarked and then marked. The marked one says what it is.
            if first.markup is None and outline.markup is not None and not outline.annotator:
                firsts[outline.id] = at
        digests, sides = self._survey(firsts)
        self._move_splits(sides)
        fresh = [at for id, at in firsts.items() if id not in self._ids]
        self._create(fresh)
        digests |= {outlines[at].id: outlines[at].text.content for at in fresh}
        for at, outline in enumerate(outlines):
            write_lock.pause()
            marks = at if outline.text.content == digests[outline.id] else self._align(at)
            if outline.markup is not None:
                self._marked[outline.annotator].append((at, marks))

    def _survey(self, incoming: dict[str, int]) -> tuple[dict[str, str], dict[str, str]]:
        """One pass over the project. Returns the text's digest and the split of each context that comes again."""
        traits = {trait for outline in self._staging.outlines for trait in _traits(outline)}
        self._sides: dict[tuple[str, str], str] = {}
        digests, sides = {}, {}
        rows = self.project.contexts.order_by("pk").values_list("pk", "key", "source__name", "content", "split")
        for ids in write_lock.batches(list(rows.values_list("pk", flat=True))):
            for id, key, source, content, split in rows.filter(pk__range=(ids[0], ids[-1])):
                digest = text_digest(content)
                self._sides |= dict.fromkeys(traits & {("source", source), ("text", digest)}, split)
                if key in incoming:
                    self._ids[key], digests[key], sides[key] = id, digest, split
        self._older = set(self._ids.values())
        return digests, sides

    def _move_splits(self, sides: dict[str, str]) -> None:
        wanted = {
            outline.id: split
            for outline in self._staging.outlines
            if (split := self.split or outline.split) and sides.get(outline.id, split) != split
        }
        self.moved = sum(bool(sides[key]) for key in wanted)
        self._at_the_end(partial(bulk.update, Context, ("split",), [(wanted[key], self._ids[key]) for key in wanted]))
        self._note_changes(len(wanted))

    def _create(self, places: list[int]) -> None:
        outlines = [self._staging.outlines[at] for at in places]
        write_lock.pause()
        held_out = set() if self.split else self._draw_test_set(outlines)
        sources = self._sources(outlines)
        main = self.project.rounds.get(kind=Round.Kind.MAIN)
        for numbers in write_lock.batches(range(len(places))):
            self.work.progress("Storing the texts", numbers[0] / len(places))
            rows = []
            for id, number in zip(bulk.reserve_ids(Context, len(numbers)), numbers, strict=True):
                outline = outlines[number]
                self._ids[outline.id] = id
                split = "test" if number in held_out else self.split or outline.split
                place = (id, outline.id, sources[outline.source], split, random_draw())
                rows.append(place + self._staging.texts[places[number]])
            names = ("id", "key", "source", "split", "draw", *TEXT_FIELDS)
            bulk.insert(Context, names, rows, project=self.project.pk, round=main.pk)
        self.new, self.held_out = len(places), len(held_out)

    def _align(self, at: int) -> int:
        """Move a record's marks to the stored copy of its text. Returns their new place."""
        outline, (content, sentences, tokens, *_) = self._staging.outlines[at], self._staging.texts[at]
        theirs = Text(content, *map(RangesField.decoder.decode, (sentences, tokens)))
        ours = Context.objects.get(pk=self._ids[outline.id]).text
        marks, flagged = self._staging.marks[at]
        is_older = self._ids[outline.id] in self._older
        try:
            # Changed texts were settled before storing, so this one's namesake came with an import that ran meanwhile.
            if is_older and outline.markup is None and not outline.annotator and ink(content) != ink(ours.content):
                raise AlignmentError("its text is a different one")
            moved = align(MarkupField.decoder.decode(marks.encoded), theirs, ours, self._staging.scheme)
        except AlignmentError as error:
            if not is_older:
                raise outline.error(f"this import has two copies of {quoted(outline.id)}, but {error}") from None
            cause = f"the project has a context {quoted(outline.id)}, but {error}"
            answers = {NEW: "Store every text that differs from the one with its id as a new context"}
            raise ask("changed_texts", answers, cause, outline.file, outline.line) from None
        if theirs.words != ours.words:
            self.aligned.append(outline.id)
        return self._staging.marks.append((marks_in(moved, ours, self._staging.scheme, flagged), flagged))

    def _sources(self, outlines: list[Record]) -> dict[str, int]:
        known = dict(self.project.sources.values_list("name", "pk").iterator())
        names = [name for name in dict.fromkeys(outline.source for outline in outlines) if name not in known]
        for batch in write_lock.batches(names):
            made = dict(zip(batch, bulk.reserve_ids(Source, len(batch)), strict=True))
            bulk.insert(Source, ("name", "id"), made.items(), project=self.project.pk)
            known |= made
        return known

    def _draw_test_set(self, outlines: list[Record]) -> set[int]:
        """Before anyone marks them. A context that shares a source or text with older ones stays on their side."""
        chosen: set[int] = set()
        free = []
        for group in splits.inseparable(outlines):
            sides = {self._sides[trait] for at in group for trait in _traits(outlines[at]) if trait in self._sides}
            if any(outlines[at].split for at in group):
                continue
            if sides == {"test"}:
                chosen.update(group)
            elif not sides and all(outlines[at].markup is None for at in group):
                free.append(group)
        if not free:
            return chosen
        # The share is of what is marked here, so that importing a marked corpus first doesn't swell it.
        pool = self.project.contexts.filter(round__isnull=False, split__in=("", "test")).exclude(
            assignments__reason=Assignment.Reason.IMPORTED
        )
        unmarked = pool.count() + sum(outline.markup is None for outline in outlines)
        room = unmarked * self.project.test_percent // 100 - pool.filter(split="test").count()
        return chosen | set(splits.draw(free, {"test": room - len(chosen)}, seed=random.getrandbits(32)))

    def add_gold(self, author: User | None, *, may_replace: bool, owner: str = "") -> None:
        self._add(owner, lambda batch: add_gold(self.project, batch, author, may_replace=may_replace))

    def add_annotations(self, user: User, owner: str = "") -> None:
        self._add(owner, lambda batch: add_annotations(self.project, batch, user))

    def _add(self, owner: str, add: Callable[[list[Marked]], Added]) -> None:
        places, done, changed = self._marked.get(owner, []), 0, 0
        for chunk in write_lock.batches(places):
            self.work.progress("Storing the marks", done / len(places))
            done += len(chunk)
            batch = []
            for at, marks in chunk:
                outline = self._staging.outlines[at]
                id = self._ids[outline.id]
                batch.append(Marked(id, id not in self._older, outline, self._staging.marks[marks][0]))
            for are_new in (True, False):
                if alike := [one for one in batch if one.is_new == are_new]:
                    added = add(alike)
                    changed += len(added.ids)
                    self._naming_the_scheme.append((added.table, added.ids))
                    if are_new:
                        added.finish()
                    else:
                        self._at_the_end(added.finish)
        self.unchanged += len(places) - changed
        self._note_changes(changed)

    def _note_changes(self, contexts: int) -> None:
        if self._last_steps is None:
            self.project.note_changes(contexts)
        else:
            self._changed += contexts

    def _at_the_end(self, step: Callable[[], None]) -> None:
        if self._last_steps is None:
            step()
        else:
            self._last_steps.append(step)

    @contextmanager
    def adding(self) -> Iterator[None]:
        """Afterwards it changes the older rows and plans the new work, so the long write may not pause again.

        The project's row changes last, since submissions wait for it from then on.
        """
        self._last_steps, self._changed = [], 0
        scheme = self.project.scheme_version
        yield
        # The last part is the longest, so it gets a turn of its own, unless a new scheme has begun it already.
        if self.project.scheme_version == scheme:
            write_lock.pause(share=0.25)
        for step in self._last_steps:
            step()
        if self.new + self._changed >= _WORTH_ANALYSING:
            bulk.analyse(Source, Context, Assignment, Annotation, Revision, Gold, Mark)
        replan(self.project)
        self.project.note_changes(self._changed)
        self._last_steps = None

    def adopt_scheme(self, scheme: Scheme, author: User | None) -> None:
        """As the project's next version, which what has been stored then names. Call it after the last marks."""
        version = add_version(self.project, scheme, author, "Built from imported files")
        for table, ids in self._naming_the_scheme:
            table.objects.filter(pk__in=ids).update(scheme=version)


def _traits(outline: Record) -> tuple[tuple[str, str], ...]:
    return ("source", outline.source), ("text", outline.text.content)
