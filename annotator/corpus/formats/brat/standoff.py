"""The lines of an .ann file, parsed but not yet interpreted."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from annotator.corpus.errors import InputError
from annotator.corpus.formats.brat.names import unescaped, unescaped_role
from annotator.corpus.formats.records import InputFile
from annotator.corpus.text import Range
from annotator.corpus.wording import quoted

_SHAPES = {
    "T": (r"(\S+)\s+(\d{1,9} +\d{1,9}(?: *; *\d{1,9} +\d{1,9})*)(?:[\t ](.*))?", "T1⇥LABEL 0 4⇥words"),
    "E": (r"(\S+):(\S+)((?:\s+\S+:\S+)*)\s*", "E1⇥LABEL:T1 Role:T2"),
    "R": (r"(\S+)\s+(\S+):(\S+)\s+(\S+):(\S+)\s*", "R1⇥TYPE Arg1:T1 Arg2:T2"),
    "*": (r"(\S+)((?:\s+\S+){2,})\s*", "*⇥TYPE T1 T2"),
    "A": (r"(\S+)\s+(\S+)(?:\s+(\S+))?\s*", "A1⇥NAME T1 value"),
    "N": (r"\S+\s+(\S+)\s+([^\s:]+):(\S+)(?:\s(.*))?", "N1⇥Reference T1 Resource:id⇥name"),
    "#": (r"\S+\s+(\S+)(?:\s(.*))?", "#1⇥AnnotatorNotes T1⇥note"),
}
_PATTERNS = {kind: re.compile(r"(\S+)\s+" + shape, re.DOTALL) for kind, (shape, _) in _SHAPES.items()}


@dataclass(frozen=True)
class TextBound:
    line: int
    label: str
    fragments: tuple[Range, ...]
    quote: str | None


@dataclass(frozen=True)
class Event:
    line: int
    label: str
    trigger: str
    arguments: list[tuple[str, str]]


@dataclass(frozen=True)
class Relation:
    line: int
    id: str
    type: str
    source: str
    target: str
    equivalence: bool = False
    # What the file calls the source and the target.
    ends: tuple[str, str] = ("arg1", "arg2")


@dataclass(frozen=True)
class Remark:
    """An attribute (name, value), a normalisation (resource, entry, name) or a note (text) on some other line."""

    line: int
    kind: str
    target: str
    values: tuple[str, ...]


@dataclass
class Standoff:
    texts: dict[str, TextBound] = field(default_factory=dict)
    events: dict[str, Event] = field(default_factory=dict)
    relations: list[Relation] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def parse(file: InputFile) -> Standoff:
    standoff = Standoff()
    defined: set[str] = set()
    for number, row in enumerate(file.lines(), 1):
        if not (row := row.lstrip()):
            continue
        kind = "A" if row[0] == "M" else row[0]
        if kind not in _PATTERNS:
            cause = f"a brat line starts with T, E, R, A, M, N, # or *, and this one with {quoted(row.split()[0])}"
            raise InputError(cause, file.name, number)
        if not (match := _PATTERNS[kind].fullmatch(row)):
            raise InputError(f"this line should have the form “{_SHAPES[kind][1]}”", file.name, number)
        id, *parts = match.groups()
        if id in defined and kind in "TER":
            raise InputError(f"the id {id} is used twice", file.name, number)
        defined.add(id)
        _add(standoff, kind, id, parts, number)
    return standoff


def _add(standoff: Standoff, kind: str, id: str, parts: list[str], line: int) -> None:
    if kind == "T":
        pairs = (fragment.split() for fragment in parts[1].split(";"))
        standoff.texts[id] = TextBound(line, unescaped(parts[0]), tuple((int(a), int(b)) for a, b in pairs), parts[2])
    elif kind == "E":
        words = (word.rpartition(":") for word in parts[2].split())
        arguments = [(unescaped_role(role), target) for role, _, target in words]
        standoff.events[id] = Event(line, unescaped(parts[0]), parts[1], arguments)
    elif kind == "R":
        ends = (parts[1].lower(), parts[3].lower())
        backwards = ends == ("arg2", "arg1")
        source, target = (parts[4], parts[2]) if backwards else (parts[2], parts[4])
        standoff.relations.append(
            Relation(line, id, unescaped(parts[0]), source, target, ends=ends[::-1] if backwards else ends)
        )
    elif kind == "*":
        members = parts[1].split()
        standoff.relations += [
            Relation(line, "", unescaped(parts[0]), source, target, equivalence=True)
            for source, target in pairwise(members)
        ]
    elif kind == "A":
        standoff.remarks.append(Remark(line, kind, parts[1], (unescaped(parts[0]), unescaped(parts[2] or ""))))
    else:
        standoff.remarks.append(Remark(line, kind, parts[0], tuple(part or "" for part in parts[1:])))
