"""Matches an import's contexts with those that the project has, and settles what differs between the two."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import msgspec

from annotator.actions.importing.staging import TEXT_FIELDS, Staging, text_digest
from annotator.corpus.formats.bad_marks import ink
from annotator.corpus.formats.choices import KEEP, NEW, UPDATE, Undecided, ask
from annotator.corpus.formats.import_log import Ledger
from annotator.corpus.formats.records import MAX_ID_CHARACTERS, Record
from annotator.corpus.formats.tables.workbook import ESCAPE
from annotator.corpus.wording import counted, quoted, quoted_apart
from annotator.models import Context, Project, bulk

_BATCH, _CASES_SHOWN = 500, 10


class _Stored(NamedTuple):
    id: int
    digest: str
    wording: str


def _wording(value: object) -> str:
    """Equal for two values that differ only in their spacing, or in being a number or its digits."""
    if not isinstance(value, str):
        return ink(msgspec.json.encode(value, order="deterministic").decode())
    # Earlier releases left a workbook's escapes, such as _x000B_, in the texts that they stored.
    return ink(ESCAPE.sub("", value))


def _rows(project: Project, keys: Collection[str], *fields: str) -> Iterator[tuple[Any, ...]]:
    listed = list(keys)
    for at in range(0, len(listed), _BATCH):
        yield from project.contexts.filter(key__in=listed[at : at + _BATCH]).values_list("key", *fields)


def known_ids(project: Project, ids: Collection[str]) -> set[str]:
    return {id for (id,) in _rows(project, ids)}


def match(project: Project, staging: Staging, ledger: Ledger) -> dict[int, dict[str, Any]]:
    """Gives each staged context the id that it has or gets in the project, or asks. Writes nothing.

    Returns the metadata that stored contexts are to have from now on, by their primary key.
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
    def __init__(self, project: Project, staging: Staging, ledger: Ledger) -> None:
        self.project, self.staging, self.ledger = project, staging, ledger
        self.outlines, self.choices = staging.outlines, ledger.choices
        self.stored: dict[str, _Stored] = {}
        self._look_up({id for outline in self.outlines for id in (outline.id, outline.alias) if id})

    def _look_up(self, ids: Collection[str]) -> None:
        for key, id, content in _rows(self.project, ids, "pk", "content"):
            self.stored[key] = _Stored(id, text_digest(content), text_digest(_wording(content)))

    def _staged(self, at: int, field: str) -> str:
        return self.staging.texts[at][TEXT_FIELDS.index(field)]

    def _has_text_of(self, at: int, id: str) -> bool:
        stored = self.stored[id]
        is_identical = stored.digest == self.outlines[at].text.content
        return is_identical or stored.wording == text_digest(_wording(self._staged(at, "content")))

    def _rename(self, at: int, id: str) -> None:
        outline = self.outlines[at]
        self.outlines[at] = replace(outline, id=id, source=id if outline.source == outline.id else outline.source)

    def follow_aliases(self) -> None:
        """A file goes by its aliases if most of those that are stored have its texts. One alone may be chance."""
        by_file = defaultdict(list)
        for at, outline in enumerate(self.outlines):
            if outline.alias:
                by_file[outline.file].append(at)
        for places in by_file.values():
            aliases = {at: self.outlines[at].alias for at in places}
            matches = [self._has_text_of(at, alias) for at, alias in aliases.items() if alias in self.stored]
            if 2 * sum(matches) > len(matches) and not any(self.outlines[at].id in self.stored for at in places):
                for at, alias in aliases.items():
                    self._rename(at, alias)

    def settle_texts(self) -> None:
        """Marks on a text that differs a little are left to be aligned. A text without marks has no such excuse."""
        changed = [
            at for at, one in enumerate(self.outlines) if one.id in self.stored and not self._has_text_of(at, one.id)
        ]
        free_ids = self._find_namesakes(changed)
        if self.choices.changed_texts == NEW and free_ids:
            example = quoted(next(iter(free_ids.values())), 80)
            taken = counted(len(set(free_ids.values())), "context")
            self.ledger.remark(f"Gave a new id, such as {example}, to {taken} whose id was that of another text.")
            for at, id in free_ids.items():
                self._rename(at, id)
        elif unmarked := [at for at in free_ids if _is_bare(self.outlines[at])]:
            if self.choices.changed_texts != KEEP:
                raise self._texts_question(unmarked)
            for outline in (self.outlines[at] for at in unmarked):
                self.ledger.leave_out("texts that differ from the stored ones, as asked", outline.file, outline.line)
        for at, outline in enumerate(self.outlines):
            if _is_bare(outline) and (stored := self.stored.get(outline.id)) and stored.digest != outline.text.content:
                self.outlines[at] = replace(outline, text=replace(outline.text, content=stored.digest))

    def _find_namesakes(self, places: list[int]) -> dict[int, str]:
        """Renames those that came in before as “id (2)” or the like. Returns the first such free id for the others."""
        free_ids: dict[int, str] = {}
        incoming = {outline.id for outline in self.outlines}
        for number in count(2):
            if not (ids := {at: f"{self.outlines[at].id[: MAX_ID_CHARACTERS - 10]} ({number})" for at in places}):
                break
            self._look_up(set(ids.values()))
            places = []
            for at, id in ids.items():
                if id in incoming or (id in self.stored and not self._has_text_of(at, id)):
                    places.append(at)
                elif id in self.stored:
                    self._rename(at, id)
                else:
                    free_ids[at] = id
        return dict(sorted(free_ids.items()))

    def _texts_question(self, places: list[int]) -> Undecided:
        cases = []
        for at in places[:_CASES_SHOWN]:
            stored = Context.objects.values_list("content", flat=True).get(pk=self.stored[self.outlines[at].id].id)
            ours, theirs = quoted_apart(stored, self._staged(at, "content"))
            cases.append(f"{quoted(self.outlines[at].id)} is {ours} in the project, and {theirs} here")
        answers = {
            NEW: f"They are other texts: store {counted(len(places), 'new context')}",
            KEEP: "They are the same contexts: keep the stored texts, which never change",
        }
        summary = f"the project has another text under {counted(len(places), 'id')}"
        return _question("changed_texts", answers, summary, cases, self.outlines[places[0]])

    def settle_metadata(self) -> dict[int, dict[str, Any]]:
        """New keys are simply added. Marks may bring their own values, as each annotator's export does, unasked."""
        places = {one.id: at for at, one in reversed(list(enumerate(self.outlines))) if one.id in self.stored}
        places = {id: at for id, at in places.items() if self._staged(at, "metadata") != "{}"}
        updates: dict[int, dict[str, Any]] = {}
        open_cases: dict[int, str] = {}
        for id, ours in _rows(self.project, places, "metadata"):
            outline, theirs = self.outlines[places[id]], msgspec.json.decode(self._staged(places[id], "metadata"))
            changed = [key for key in theirs if key in ours and _wording(theirs[key]) != _wording(ours[key])]
            merged = ours | {key: value for key, value in theirs.items() if key not in ours}
            if self.choices.changed_metadata == UPDATE:
                merged |= {key: theirs[key] for key in changed}
            elif changed and _is_bare(outline) and self.choices.changed_metadata != KEEP:
                old, new = quoted_apart(str(ours[changed[0]]), str(theirs[changed[0]]))
                open_cases[places[id]] = f"{changed[0]} of {quoted(id)} is {old} in the project, and {new} here"
            else:
                what = "metadata values that differ from the stored ones"
                self.ledger.leave_out(what, outline.file, outline.line, len(changed))
            if merged != ours:
                updates[self.stored[id].id] = merged
        if open_cases:
            answers = {UPDATE: "Replace the stored values with the file's", KEEP: "Keep the stored values"}
            summary = f"the project has other metadata for {counted(len(open_cases), 'context')}"
            cases = [open_cases[at] for at in sorted(open_cases)[:_CASES_SHOWN]]
            raise _question("changed_metadata", answers, summary, cases, self.outlines[min(open_cases)])
        if updates:
            self.ledger.remark(f"Updated the metadata of {counted(len(updates), 'context')}.")
        return updates


def _is_bare(outline: Record) -> bool:
    """Whether it is a text alone, and nobody's work."""
    return outline.markup is None and not outline.annotator


def _question(option: str, answers: dict[str, str], summary: str, cases: list[str], first: Record) -> Undecided:
    return ask(option, answers, f"{summary}: {cases[0]}", first.file, first.line, summary=summary, cases=cases)
