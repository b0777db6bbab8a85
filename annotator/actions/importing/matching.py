"""Matches an import's contexts with those that the project has, and settles what differs between the two."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import count
from typing import Any, NamedTuple

import msgspec

from annotator.actions.importing.staging import Outline, Staging, text_digest
from annotator.corpus.formats.bad_marks import without_spaces
from annotator.corpus.formats.choices import KEEP, NEW, UPDATE, AnswerNeeded, ask
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.records import MAX_ID_CHARACTERS
from annotator.corpus.formats.tables.workbook import ESCAPE
from annotator.corpus.wording import counted, quoted, quoted_apart
from annotator.models import Context, Project, bulk

_BATCH, _CASES_SHOWN = 500, 10


class _Stored(NamedTuple):
    id: int
    digest: str
    normalized_digest: str


def _normalized(value: object) -> str:
    """Two values give the same result if they differ only in spacing, or if one is the other as a string."""
    if not isinstance(value, str):
        return without_spaces(msgspec.json.encode(value, order="deterministic").decode())
    # Earlier releases left a workbook's escapes, such as _x000B_, in the texts that they stored.
    return without_spaces(ESCAPE.sub("", value))


def _rows(project: Project, keys: Collection[str], *fields: str) -> Iterator[tuple[Any, ...]]:
    listed = list(keys)
    for at in range(0, len(listed), _BATCH):
        yield from project.contexts.filter(key__in=listed[at : at + _BATCH]).values_list("key", *fields)


def known_ids(project: Project, ids: Collection[str]) -> set[str]:
    return {id for (id,) in _rows(project, ids)}


def match(project: Project, staging: Staging, ledger: ImportLog) -> dict[int, dict[str, Any]]:
    """Gives each staged record its id in the project, or raises a question for the user. It writes nothing.

    Returns the new metadata of each stored context whose metadata changes, by primary key.
    """
    if not project.contexts.exists():
        return {}
    matcher = _Matcher(project, staging, ledger)
    matcher.follow_aliases()
    matcher.settle_texts()
    return matcher.settle_metadata()


def store_metadata(updates: dict[int, dict[str, Any]]) -> None:
    bulk.update(Context, ("metadata",), [(msgspec.json.encode(values).decode(), id) for id, values in updates.items()])


class _Matcher:
    def __init__(self, project: Project, staging: Staging, ledger: ImportLog) -> None:
        self.project, self.staging, self.ledger = project, staging, ledger
        self.outlines, self.choices = staging.outlines, ledger.choices
        self.stored: dict[str, _Stored] = {}
        self._look_up({id for outline in self.outlines for id in (outline.id, outline.alias) if id})

    def _look_up(self, ids: Collection[str]) -> None:
        for key, id, content in _rows(self.project, ids, "pk", "content"):
            self.stored[key] = _Stored(id, text_digest(content), text_digest(_normalized(content)))

    def _has_same_text(self, outline: Outline, id: str) -> bool:
        """Whether the stored context with this id has the outline's text, apart from spacing."""
        if self.stored[id].digest == outline.digest:
            return True
        content = self.staging.texts[outline.position].content
        return self.stored[id].normalized_digest == text_digest(_normalized(content))

    def follow_aliases(self) -> None:
        """A file's records take their aliases as ids if most stored ones have the same text. One may be chance."""
        by_file = defaultdict(list)
        for outline in self.outlines:
            if outline.alias:
                by_file[outline.file].append(outline)
        for outlines in by_file.values():
            matches = [self._has_same_text(one, one.alias) for one in outlines if one.alias in self.stored]
            if 2 * sum(matches) > len(matches) and not any(one.id in self.stored for one in outlines):
                for outline in outlines:
                    _rename(outline, outline.alias)

    def settle_texts(self) -> None:
        """Handles ids that the project has with another text. Marks on such a text are aligned when they are stored."""
        changed = [one for one in self.outlines if one.id in self.stored and not self._has_same_text(one, one.id)]
        free_ids = self._numbered_ids(changed)
        if self.choices.changed_texts == NEW and free_ids:
            example = quoted(next(iter(free_ids.values())), 80)
            taken = counted(len(set(free_ids.values())), "context")
            self.ledger.remark(f"Gave a new id, such as {example}, to {taken} whose id was that of another text.")
            for outline, id in free_ids.items():
                _rename(outline, id)
        elif unmarked := [outline for outline in free_ids if outline.is_text_only]:
            if self.choices.changed_texts != KEEP:
                raise self._texts_question(unmarked)
            for outline in unmarked:
                self.ledger.leave_out("texts that differ from the stored ones, as asked", outline.file, outline.line)
        # A record without marks has nothing to align, so the stored text simply takes the place of its own.
        for outline in self.outlines:
            if outline.is_text_only and outline.id in self.stored:
                outline.digest = self.stored[outline.id].digest

    def _numbered_ids(self, outlines: list[Outline]) -> dict[Outline, str]:
        """Renames those that an earlier import stored as “id (2)” or the like. Returns a free id for the rest."""
        free_ids: dict[Outline, str] = {}
        incoming = {outline.id for outline in self.outlines}
        for number in count(2):
            if not (ids := {one: f"{one.id[: MAX_ID_CHARACTERS - 10]} ({number})" for one in outlines}):
                break
            self._look_up(set(ids.values()))
            outlines = []
            for outline, id in ids.items():
                if id in incoming or (id in self.stored and not self._has_same_text(outline, id)):
                    outlines.append(outline)
                elif id in self.stored:
                    _rename(outline, id)
                else:
                    free_ids[outline] = id
        return {outline: free_ids[outline] for outline in self.outlines if outline in free_ids}

    def _texts_question(self, outlines: list[Outline]) -> AnswerNeeded:
        cases = []
        for outline in outlines[:_CASES_SHOWN]:
            stored = Context.objects.values_list("content", flat=True).get(pk=self.stored[outline.id].id)
            ours, theirs = quoted_apart(stored, self.staging.texts[outline.position].content)
            cases.append(f"{quoted(outline.id)} is {ours} in the project, and {theirs} here")
        answers = {
            NEW: f"They are other texts: store {counted(len(outlines), 'new context')}",
            KEEP: "They are the same contexts: keep the stored texts, which never change",
        }
        summary = f"the project has another text under {counted(len(outlines), 'id')}"
        return _question("changed_texts", answers, summary, cases, outlines[0])

    def settle_metadata(self) -> dict[int, dict[str, Any]]:
        """Adds new keys. Asks about a changed value unless it comes with marks, since annotators' exports differ."""
        texts = self.staging.texts
        first_by_id = {one.id: one for one in reversed(self.outlines) if one.id in self.stored}
        with_metadata = [id for id, outline in first_by_id.items() if texts[outline.position].metadata != "{}"]
        updates: dict[int, dict[str, Any]] = {}
        conflicts: dict[int, str] = {}
        for id, ours in _rows(self.project, with_metadata, "metadata"):
            outline = first_by_id[id]
            theirs = msgspec.json.decode(texts[outline.position].metadata)
            changed = [key for key in theirs if key in ours and _normalized(theirs[key]) != _normalized(ours[key])]
            merged = ours | {key: value for key, value in theirs.items() if key not in ours}
            if self.choices.changed_metadata == UPDATE:
                merged |= {key: theirs[key] for key in changed}
            elif changed and outline.is_text_only and self.choices.changed_metadata != KEEP:
                old, new = quoted_apart(str(ours[changed[0]]), str(theirs[changed[0]]))
                conflicts[outline.position] = f"{changed[0]} of {quoted(id)} is {old} in the project, and {new} here"
            else:
                what = "metadata values that differ from the stored ones"
                self.ledger.leave_out(what, outline.file, outline.line, len(changed))
            if merged != ours:
                updates[self.stored[id].id] = merged
        if conflicts:
            answers = {UPDATE: "Replace the stored values with the file's", KEEP: "Keep the stored values"}
            summary = f"the project has other metadata for {counted(len(conflicts), 'context')}"
            cases = [conflicts[position] for position in sorted(conflicts)[:_CASES_SHOWN]]
            raise _question("changed_metadata", answers, summary, cases, self.outlines[min(conflicts)])
        if updates:
            self.ledger.remark(f"Updated the metadata of {counted(len(updates), 'context')}.")
        return updates


def _rename(outline: Outline, id: str) -> None:
    if outline.source == outline.id:
        outline.source = id
    outline.id = id


def _question(option: str, answers: dict[str, str], summary: str, cases: list[str], first: Outline) -> AnswerNeeded:
    return ask(option, answers, f"{summary}: {cases[0]}", first.file, first.line, summary=summary, cases=cases)
