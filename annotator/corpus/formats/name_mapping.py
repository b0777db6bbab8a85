"""Fits the names in imported markup to a scheme: each is found there, mapped, added, dropped or asked about."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace as replace_record
from typing import TypeVar

from msgspec.structs import replace

from annotator.corpus.formats.choices import ADD, DROP, AnswerNeeded, Choices, UnknownName, some, some_names
from annotator.corpus.formats.flatten import Spellings
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.infer_scheme import SchemeBuilder
from annotator.corpus.formats.records import Record
from annotator.corpus.markup import Attributes, Link, Markup, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import listed, quoted

KINDS = {"label": "label", "link": "link type", "attribute": "attribute", "field": "field"}
ANNOTATOR = "annotator"
M = TypeVar("M", Span, Link)


def names_in(scheme: Scheme) -> dict[str, list[str]]:
    return {
        "label": list(scheme.label),
        "link": list(scheme.link),
        "attribute": [attribute.name for attribute in scheme.attributes],
        "field": [field.name for field in scheme.fields],
    }


class NameChoices:
    """Looks a name up in the user's map, add and drop options, ignoring letter case."""

    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self.unused = dict.fromkeys([*choices.mapping, *choices.drop])
        self._keys = {option: _by_spelling(getattr(choices, option)) for option in ("mapping", "add", "drop")}

    def key(self, option: str, kind: str, name: str) -> str:
        """The entry of `option` that matches this name, or ""."""
        keys = self._keys[option]
        spellings = (f"{kind}:{name}", name, f"{kind}:{name}".casefold(), name.casefold())
        key = next((keys[spelling] for spelling in spellings if spelling in keys), "")
        self.unused.pop(key, None)
        return key

    def renamed(self, kind: str, name: str) -> str:
        """Empty for a name that is dropped."""
        return "" if self.key("drop", kind, name) else self.choices.mapping.get(self.key("mapping", kind, name), name)


def _by_spelling(keys: Iterable[str]) -> dict[str, str]:
    return {key.casefold(): key for key in keys} | {key: key for key in keys}


class NameMapper:
    def __init__(self, scheme: Scheme, ledger: ImportLog) -> None:
        self.scheme, self.ledger = scheme, ledger
        self.decisions = NameChoices(ledger.choices)
        self.unknown: Counter[tuple[str, str]] = Counter()
        self.added: dict[tuple[str, str], None] = {}
        self._known = {kind: Spellings(names) for kind, names in names_in(scheme).items()}
        self._values = {one.name: Spellings(one.values) for one in scheme.attributes if one.values}
        self._outcomes: dict[tuple[str, str], tuple[str, str]] = {}
        self._plain: set[tuple[str, str]] = set()
        self._first_unknown: tuple[str, int | None] = ("", None)
        self._sketch = SchemeBuilder()
        # What the scheme would have to allow for the spans of its new labels.
        self._needs_overlap = self._needs_gaps = False

    def fit(self, record: Record) -> Record:
        """The record with the scheme's own spellings, and without what is dropped or still undecided."""
        if not (markup := record.markup) or self._fits_as_it_is(markup):
            return record
        spans = [self._mark(span, "label", "label", record) for span in markup.spans]
        self._note_needs(markup.spans)
        gone = {span.id for span, kept in zip(markup.spans, spans, strict=True) if not kept}
        links = [link for link in (self._mark(link, "link", "type", record) for link in markup.links) if link]
        attached = tuple(link for link in links if link.source not in gone and link.target not in gone)
        self.ledger.leave_out("links to dropped spans", record.file, record.line, len(links) - len(attached))
        answers = {self._name("field", name, record): answer for name, answer in markup.answers.items()}
        answers.pop("", None)
        fitted = Markup(spans=tuple(filter(None, spans)), links=attached, answers=answers)
        if self.added:
            self._sketch.observe(fitted, self.ledger.link_traits)
        return record if fitted == markup else replace_record(record, markup=fitted)

    def _note_needs(self, spans: Iterable[Span]) -> None:
        outcomes = [(span, self._outcomes["label", span.label][1]) for span in spans]
        self._needs_gaps |= any(len(span.fragments) > 1 for span, outcome in outcomes if outcome not in ("known", DROP))
        pieces = sorted(
            (piece, outcome != "known") for span, outcome in outcomes if outcome != DROP for piece in span.fragments
        )
        reached = reached_by_new = 0
        for (start, end), is_new in pieces:
            self._needs_overlap |= start < (reached if is_new else reached_by_new)
            reached, reached_by_new = max(reached, end), max(reached_by_new, end if is_new else 0)

    def _allowances(self) -> str:
        """What adding the names would allow that the scheme doesn't, completing “spans may …”."""
        needs = {
            "overlap": self._needs_overlap and not self.scheme.overlap,
            "have gaps": self._needs_gaps and not self.scheme.gaps,
        }
        return listed(what for what, is_needed in needs.items() if is_needed)

    def _fits_as_it_is(self, markup: Markup) -> bool:
        """A shortcut: true if every name has been seen before and is spelled as in the scheme."""
        return (
            not (self.added or markup.answers)
            and all(not span.attributes and ("label", span.label) in self._plain for span in markup.spans)
            and all(not link.attributes and ("link", link.type) in self._plain for link in markup.links)
        )

    def _mark(self, mark: M, kind: str, part: str, record: Record) -> M | None:
        if not (name := self._name(kind, getattr(mark, part), record)):
            if self.unknown:  # So that one question covers its attributes too.
                self._attributes(mark.attributes, record)
            return None
        if name == getattr(mark, part) and not mark.attributes:
            return mark
        return replace(mark, **{part: name}, attributes=self._attributes(mark.attributes, record))

    def _attributes(self, attributes: Attributes, record: Record) -> Attributes:
        kept: Attributes = {}
        for spelling, value in attributes.items():
            if not (name := self._name("attribute", spelling, record)):
                continue
            if name not in self._values or not isinstance(value, str):
                kept[name] = value
            elif choice := self._values[name].get(value):
                kept[name] = choice
            elif self._settle(
                "attribute", f"{name} {value}", self._outcome_of_new("attribute", f"{name} {value}"), record
            ):
                kept[name] = value
        return kept

    def _name(self, kind: str, spelling: str, record: Record) -> str:
        if (kind, spelling) not in self._outcomes:
            self._outcomes[kind, spelling] = self._outcome(kind, spelling)
            if self._outcomes[kind, spelling] == (spelling, "known"):
                self._plain.add((kind, spelling))
        name, outcome = self._outcomes[kind, spelling]
        return name if outcome == "known" or self._settle(kind, name, outcome, record) else ""

    def _outcome(self, kind: str, spelling: str) -> tuple[str, str]:
        if not (name := self.decisions.renamed(kind, spelling)):
            return spelling, DROP
        # A label and a role may share a name, and a mapping to a label then leaves the role alone.
        if not self._known[kind].get(name) and any(known.get(name) for known in self._known.values()):
            name = spelling
        known = self._known[kind].get(name)
        return (known, "known") if known else (name, self._outcome_of_new(kind, name))

    def _outcome_of_new(self, kind: str, name: str) -> str:
        return next(
            (outcome for outcome in (DROP, ADD) if self.decisions.key(outcome, kind, name)), self.ledger.choices.unknown
        )

    def _settle(self, kind: str, name: str, outcome: str, record: Record) -> bool:
        """Counts one use of a name that the scheme lacks or that is dropped. Returns whether it is kept."""
        if outcome == ADD:
            self.added[kind, name] = None
        elif outcome == DROP:
            self.ledger.leave_out(f"the {KINDS[kind]} {quoted(name)}, as asked", record.file, record.line)
        else:
            if not self.unknown:
                self._first_unknown = self.ledger.first_met.get(name, (record.file, record.line))
            self.unknown[kind, name] += 1
        return outcome == ADD

    def close(self) -> Scheme:
        """The scheme with what was added. Asks about every name that is still unknown."""
        if self.unknown:
            raise self._question()
        if self.decisions.unused:
            self.ledger.remark(f"Found no {some_names(self.decisions.unused)} to map or drop.")
        if not self.added:
            return self.scheme
        overlap, gaps = self.scheme.overlap or self._needs_overlap, self.scheme.gaps or self._needs_gaps
        scheme = self._sketch.added_to(replace(self.scheme, overlap=overlap, gaps=gaps))
        # A link type is not added if all its links went with dropped spans.
        added = [(kind, name) for kind, name in self.added if kind != "link" or name in scheme.link]
        if added:
            self.ledger.remark(f"Added {some([f'the {KINDS[kind]} {quoted(name)}' for kind, name in added])}.")
        if allowances := self._allowances():
            self.ledger.remark(f"The scheme now lets spans {allowances}, as those of the added labels do.")
        return scheme

    def _question(self) -> AnswerNeeded:
        found = {kind: [(name, n) for (its, name), n in self.unknown.items() if its == kind] for kind in KINDS}
        lacks = [
            f"no {KINDS[kind]} {some([f'{quoted(name)} ({count:,})' for name, count in names], 'or')}"
            for kind, names in found.items()
            if names
        ]
        labels = f" Its labels are {some(list(self.scheme.label))}." if found["label"] else ""
        allowances = self._allowances()
        effect = f"Adding these labels also lets all spans {allowances}." if allowances else ""
        cause = f"the scheme has {listed(lacks)}.{labels} Map, add or drop each name. {effect}".rstrip()
        names = [UnknownName(kind=kind, name=name, count=count) for kind in KINDS for name, count in found[kind]]
        return AnswerNeeded(cause, *self._first_unknown, {"option": "unknown", "names": names, "effect": effect})
