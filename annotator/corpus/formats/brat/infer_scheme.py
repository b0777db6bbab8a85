"""A scheme from a brat collection: what its configuration declares, and whatever else its .ann files use."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats.brat.names import unescaped
from annotator.corpus.formats.brat.standoff import Standoff, parse
from annotator.corpus.formats.infer_scheme import SchemeBuilder
from annotator.corpus.formats.records import InputFile
from annotator.corpus.scheme import LinkType, Scheme

_ARGUMENT = re.compile(r"([^\s,:]+?)(?:[?*+]|\{[\d-]+\})?:([^\s,]+)")
_COLOUR = re.compile(r"bgColor:(#[0-9a-fA-F]{6})\b")


def survey(texts: Sequence[InputFile], sketch: SchemeBuilder) -> None:
    sketch.overlap = sketch.gaps = True
    # brat looks for its configuration upwards from a document, so a folder per annotator shares the one above.
    folders = {folder: file.encoding for file in texts for folder in file.folders(above=1)}
    for folder, encoding in folders.items():
        if (folder / "annotation.conf").is_file():
            _declare(_sections(InputFile(folder / "annotation.conf", "annotation.conf", encoding)), sketch)
        _colour(folder, encoding, sketch)
    for file in texts:
        if file.sibling(".ann").path.is_file():
            _observe(parse(file.sibling(".ann")), sketch)


def configured_scheme(conf: InputFile) -> Scheme:
    """From an annotation.conf alone, with the colours of a visual.conf beside it."""
    sketch = SchemeBuilder()
    sketch.overlap = sketch.gaps = True
    _declare(_sections(conf), sketch)
    _colour(conf.path.parent, conf.encoding, sketch)
    if not sketch.labels:
        raise InputError("this declares no [entities] or [events]", conf.name)
    return sketch.scheme()


def _colour(folder: Path, encoding: str, sketch: SchemeBuilder) -> None:
    if (folder / "visual.conf").is_file():
        for name, rest in _sections(InputFile(folder / "visual.conf", "visual.conf", encoding))["drawing"]:
            if colour := _COLOUR.search(rest):
                sketch.colours[name] = colour[1]


def _sections(file: InputFile) -> defaultdict[str, list[tuple[str, str]]]:
    """Each section's entries, as a name and the rest of its line, with macros filled in."""
    sections: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    macros: dict[str, str] = {}
    section = ""
    for line in (line.strip() for line in file.lines()):
        if heading := re.fullmatch(r"\[(\w+)\]", line):
            section = "entities" if heading[1] == "spans" else heading[1]
        elif macro := re.fullmatch(r"(<[\w-]+>)\s*=\s*(.*)", line):
            macros[macro[1]] = macro[2]
        elif line and line[0] not in "#!<-":
            name, rest = [*line.split(None, 1), ""][:2]
            sections[section].append(
                (unescaped(name), re.sub(r"<[\w-]+>", lambda use: macros.get(use[0], use[0]), rest))
            )
    return sections


def _declare(sections: defaultdict[str, list[tuple[str, str]]], sketch: SchemeBuilder) -> None:
    entities, events = ([name for name, _ in sections[section]] for section in ("entities", "events"))
    groups = {"<ENTITY>": entities, "<EVENT>": events, "<ANY>": entities + events}
    for name in entities + events:
        sketch.label(name)

    def names(choice: str) -> list[str]:
        return [name for word in choice.split("|") for name in groups.get(word, [unescaped(word)])]

    def labels(choice: str) -> tuple[str, ...]:
        return tuple(name for name in names(choice) if name in sketch.labels)

    for name, rest in sections["events"]:
        for role, choice in _ARGUMENT.findall(rest):
            sketch.link(LinkType(unescaped(role), (name,), labels(choice), role=True))
    for name, rest in sections["relations"]:
        arguments = dict(_ARGUMENT.findall(rest))
        properties = arguments.pop("<REL-TYPE>", "")
        if len(arguments) == 2:
            sources, targets = map(labels, arguments.values())
            symmetric, transitive = "symmetric" in properties, "transitive" in properties
            sketch.link(LinkType(name, sources, targets, symmetric=symmetric, transitive=transitive))
    for name, rest in sections["attributes"]:
        arguments = dict(_ARGUMENT.findall(rest))
        values = map(unescaped, filter(None, arguments.get("Value", "").split("|")))
        sketch.attribute(name, names(arguments.get("Arg", "")), values)


def _observe(standoff: Standoff, sketch: SchemeBuilder) -> None:
    kinds = {id: bound.label for id, bound in standoff.texts.items()}
    for label in kinds.values():
        sketch.label(label)
    kinds |= {id: kinds[event.trigger] for id, event in standoff.events.items() if event.trigger in kinds}

    def ends(*ids: str) -> list[tuple[str, ...]]:
        return [(kinds[id],) if id in kinds else () for id in ids]

    for id, event in standoff.events.items():
        for role, target in event.arguments:
            stem = role.rstrip("0123456789")
            sources, targets = ends(id, target)
            is_repeat = not sketch.has_link(role) and sketch.has_link(stem)
            sketch.link(LinkType(stem if is_repeat else role, sources, targets, role=True))
    for relation in standoff.relations:
        sources, targets = ends(relation.source, relation.target)
        both = relation.equivalence
        sketch.link(LinkType(relation.type, sources, targets, symmetric=both, transitive=both))
    kinds |= {relation.id: relation.type for relation in standoff.relations}
    for remark in standoff.remarks:
        if remark.kind == "A":
            sketch.attribute(remark.values[0], ends(remark.target)[0], filter(None, remark.values[1:]))
