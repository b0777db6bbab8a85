"""Writes a staged import to the database. The caller has opened a `long_write` or a plain transaction."""

import random
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from annotator.actions.importing.staging import TEXT_FIELDS, Incoming, Outline, Staging, marks_in, staged, text_digest
from annotator.actions.importing.store_marks import Added, Marked, add_annotations, add_gold
from annotator.actions.planning import replan
from annotator.actions.schemes import add_version
from annotator.corpus import splits
from annotator.corpus.alignment import AlignmentError, align
from annotator.corpus.formats.bad_marks import without_spaces
from annotator.corpus.formats.choices import NEW, ask
from annotator.corpus.formats.records import Split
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

_MIN_ROWS_TO_ANALYSE = 1000


def take_turn(project: Project) -> None:
    """Waits for the project's other imports. It locks the main round: a lock on the project would block submissions."""
    Round.objects.select_for_update(no_key=True).get(project=project, kind=Round.Kind.MAIN)


class ImportStore:
    def __init__(self, project: Project, split: Split, work: Work | None = None) -> None:
        self.project, self.split, self.work = project, split, work or Work()
        self.new = self.unchanged = self.held_out = self.moved = 0
        self.aligned: list[str] = []
        self._changed = 0
        # Inside `adding`, changes to existing rows are collected here and made in the long write's last commit.
        self._last_steps: list[Callable[[], None]] | None = None
        self._rows_with_scheme: list[tuple[type[Gold | Revision], Sequence[int]]] = []
        self._pks: dict[str, int] = {}
        self._existing: set[int] = set()
        # By annotator, or "" where the file names none: each outline, with its marks' position in `Staging.marks`.
        self._marked: defaultdict[str, list[tuple[Outline, int]]] = defaultdict(list)

    @property
    def owners(self) -> list[str]:
        return list(self._marked)

    def add_contexts(self, incoming: Staging | Sequence[Incoming]) -> None:
        """Create the contexts that are new, and find the others by their id. An id may come once for each annotator."""
        self._staging = staged(self.project.scheme, incoming)
        by_id: dict[str, Outline] = {}
        for outline in self._staging.outlines:
            first = by_id.setdefault(outline.id, outline)
            # If one person's import has a context first unmarked and then marked, the marked copy is stored.
            if not first.has_markup and outline.has_markup and not outline.annotator:
                by_id[outline.id] = outline
        digests, old_splits = self._find_existing(by_id)
        self._move_splits(old_splits)
        new = [outline for outline in by_id.values() if outline.id not in self._pks]
        self._create(new)
        digests |= {outline.id: outline.digest for outline in new}
        for outline in self._staging.outlines:
            write_lock.pause()
            marks = outline.position if outline.digest == digests[outline.id] else self._align(outline)
            if outline.has_markup:
                self._marked[outline.annotator].append((outline, marks))

    def _find_existing(self, incoming: Container[str]) -> tuple[dict[str, str], dict[str, str]]:
        """Scans the project once. Returns the text's digest and the split of each incoming id that it has."""
        traits = {trait for outline in self._staging.outlines for trait in _traits(outline)}
        self._split_of_trait: dict[tuple[str, str], str] = {}
        digests, old_splits = {}, {}
        rows = self.project.contexts.order_by("pk").values_list("pk", "key", "source__name", "content", "split")
        for pks in write_lock.batches(list(rows.values_list("pk", flat=True))):
            for pk, key, source, content, split in rows.filter(pk__range=(pks[0], pks[-1])):
                digest = text_digest(content)
                self._split_of_trait |= dict.fromkeys(traits & {("source", source), ("text", digest)}, split)
                if key in incoming:
                    self._pks[key], digests[key], old_splits[key] = pk, digest, split
        self._existing = set(self._pks.values())
        return digests, old_splits

    def _move_splits(self, old_splits: dict[str, str]) -> None:
        wanted = {
            outline.id: split
            for outline in self._staging.outlines
            if (split := self.split or outline.split) and old_splits.get(outline.id, split) != split
        }
        self.moved = sum(bool(old_splits[key]) for key in wanted)
        self._defer(partial(bulk.update, Context, ("split",), [(wanted[key], self._pks[key]) for key in wanted]))
        self._note_changes(len(wanted))

    def _create(self, outlines: list[Outline]) -> None:
        write_lock.pause()
        held_out = set() if self.split else {outlines[at] for at in self._draw_test_set(outlines)}
        sources = self._sources(outlines)
        main = self.project.rounds.get(kind=Round.Kind.MAIN)
        self.new, self.held_out = 0, len(held_out)
        for batch in write_lock.batches(outlines):
            self.work.progress("Storing the texts", self.new / len(outlines))
            rows = []
            for outline in batch:
                split = "test" if outline in held_out else self.split or outline.split
                text = self._staging.texts[outline.position]
                rows.append((outline.id, sources[outline.source], split, random_draw(), *text))
            names = ("key", "source", "split", "draw", *TEXT_FIELDS)
            pks = bulk.insert(Context, names, rows, project=self.project.pk, round=main.pk)
            self._pks.update(zip((outline.id for outline in batch), pks, strict=True))
            self.new += len(batch)

    def _align(self, outline: Outline) -> int:
        """Moves a record's marks onto the stored copy of its text. Returns their position in `Staging.marks`."""
        columns, decode = self._staging.texts[outline.position], RangesField.decoder.decode
        theirs = Text(columns.content, decode(columns.sentences), decode(columns.tokens))
        ours = Context.objects.get(pk=self._pks[outline.id]).text
        marks, flagged = self._staging.marks[outline.position]
        existed = self._pks[outline.id] in self._existing
        try:
            # Matching has settled the changed texts, so another import must have stored this id since then.
            if existed and outline.is_text_only and without_spaces(theirs.content) != without_spaces(ours.content):
                raise AlignmentError("its text is a different one")
            moved = align(MarkupField.decoder.decode(marks.encoded), theirs, ours, self._staging.scheme)
        except AlignmentError as error:
            if not existed:
                raise outline.error(f"this import has two copies of {quoted(outline.id)}, but {error}") from None
            cause = f"the project has a context {quoted(outline.id)}, but {error}"
            answers = {NEW: "Store every text that differs from the one with its id as a new context"}
            raise ask("changed_texts", answers, cause, outline.file, outline.line) from None
        if theirs.words != ours.words:
            self.aligned.append(outline.id)
        return self._staging.marks.append((marks_in(moved, ours, self._staging.scheme, flagged), flagged))

    def _sources(self, outlines: list[Outline]) -> dict[str, int]:
        known = dict(self.project.sources.values_list("name", "pk").iterator())
        names = [name for name in dict.fromkeys(outline.source for outline in outlines) if name not in known]
        for batch in write_lock.batches(names):
            pks = bulk.insert(Source, ("name",), [(name,) for name in batch], project=self.project.pk)
            known.update(zip(batch, pks, strict=True))
        return known

    def _draw_test_set(self, outlines: list[Outline]) -> set[int]:
        """Returns positions in `outlines`. One that shares a source or text with stored ones joins their split."""
        chosen: set[int] = set()
        free = []
        for group in splits.grouped_by([one.source for one in outlines], [one.digest for one in outlines]):
            traits = (trait for at in group for trait in _traits(outlines[at]))
            sides = {self._split_of_trait[trait] for trait in traits if trait in self._split_of_trait}
            if any(outlines[at].split for at in group):
                continue
            if sides == {"test"}:
                chosen.update(group)
            elif not sides and not any(outlines[at].has_markup for at in group):
                free.append(group)
        if not free:
            return chosen
        # The test share counts only contexts to be marked here, so an imported corpus doesn't enlarge the test set.
        pool = self.project.contexts.filter(round__isnull=False, split__in=("", "test")).exclude(
            assignments__reason=Assignment.Reason.IMPORTED
        )
        unmarked = pool.count() + sum(not outline.has_markup for outline in outlines)
        room = unmarked * self.project.test_percent // 100 - pool.filter(split="test").count()
        return chosen | set(splits.draw(free, {"test": room - len(chosen)}, seed=random.getrandbits(32)))

    def add_gold(self, author: User | None, *, may_replace: bool, owner: str = "") -> None:
        self._add(owner, lambda batch: add_gold(self.project, batch, author, may_replace=may_replace))

    def add_annotations(self, user: User, owner: str = "") -> None:
        self._add(owner, lambda batch: add_annotations(self.project, batch, user))

    def _add(self, owner: str, add: Callable[[list[Marked]], Added]) -> None:
        marked, done, changed = self._marked.get(owner, []), 0, 0
        for chunk in write_lock.batches(marked):
            self.work.progress("Storing the marks", done / len(marked))
            done += len(chunk)
            batch = []
            for outline, marks in chunk:
                pk = self._pks[outline.id]
                batch.append(Marked(pk, pk not in self._existing, outline, self._staging.marks[marks][0]))
            for are_new in (True, False):
                if alike := [one for one in batch if one.is_new == are_new]:
                    added = add(alike)
                    changed += len(added.ids)
                    self._rows_with_scheme.append((added.table, added.ids))
                    if are_new:
                        added.finish()
                    else:
                        self._defer(added.finish)
        self.unchanged += len(marked) - changed
        self._note_changes(changed)

    def _note_changes(self, contexts: int) -> None:
        if self._last_steps is None:
            self.project.note_changes(contexts)
        else:
            self._changed += contexts

    def _defer(self, step: Callable[[], None]) -> None:
        if self._last_steps is None:
            step()
        else:
            self._last_steps.append(step)

    @contextmanager
    def adding(self) -> Iterator[None]:
        """On exit it changes the existing rows and plans the new work. The long write must not pause after that.

        It updates the project's row last, because that blocks submissions until the commit.
        """
        self._last_steps, self._changed = [], 0
        scheme = self.project.scheme_version
        yield
        # Let others write before this last and longest part. If the scheme was changed, it is too late to pause.
        if self.project.scheme_version == scheme:
            write_lock.pause(share=0.25)
        for step in self._last_steps:
            step()
        if self.new + self._changed >= _MIN_ROWS_TO_ANALYSE:
            bulk.analyse(Source, Context, Assignment, Annotation, Revision, Gold, Mark)
        replan(self.project)
        self.project.note_changes(self._changed)
        self._last_steps = None

    def adopt_scheme(self, scheme: Scheme, author: User | None) -> None:
        """Adds the scheme as the project's next version, and points the imported rows at it. Call it last."""
        version = add_version(self.project, scheme, author, "Built from imported files")
        for table, ids in self._rows_with_scheme:
            table.objects.filter(pk__in=ids).update(scheme=version)


def _traits(outline: Outline) -> tuple[tuple[str, str], ...]:
    """Contexts that share one of these belong in the same split."""
    return ("source", outline.source), ("text", outline.digest)
