import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from annotator.corpus.formats.brat.conf import annotation_conf, visual_conf
from annotator.corpus.formats.brat.index import INDEX_NAME, Entry, checksum, write_index
from annotator.corpus.formats.flat import spelled
from annotator.corpus.formats.records import Losses, Record
from annotator.corpus.markup import Link, Markup, Span, SpanKey
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import relations, statements

_WITHIN_LINE = re.compile(r"[^\r\n]+")
_UNSAFE_IN_PATH = re.compile(r"^[. ]|[. ]$|[^\w .,+@=()-]")
_MAX_NAME_BYTES = 180
_MAX_DEPTH = 10


def write(records: Iterable[Record], scheme: Scheme, folder: Path, losses: Losses) -> int:
    """A record that names its annotator goes into a folder of that name."""
    (folder / "annotation.conf").write_bytes(annotation_conf(scheme).encode())
    (folder / "visual.conf").write_bytes(visual_conf(scheme).encode())
    return write_index(_write_documents(records, scheme, folder, losses), folder / INDEX_NAME)


def _write_documents(
    records: Iterable[Record], scheme: Scheme, folder: Path, losses: Losses
) -> Iterator[tuple[str, Entry]]:
    used: set[str] = set()
    for record in records:
        own_folder = f"{record.annotator.replace('/', '_')}/" if record.annotator else ""
        name, text = unused_path(own_folder + record.id, used), record.text
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.txt").write_bytes(text.content.encode())
        if record.markup is not None:
            losses.add_provenance(record.markup)
            lines = _lines(record.markup, text.content, scheme, losses)
            (folder / f"{name}.ann").write_bytes("".join(f"{line}\n" for line in lines).encode())
        yield f"{name}.txt", Entry(
            record.id, record.source, checksum(text.content), tuple(text.sentences), tuple(text.tokens),
            record.split, record.before, record.after, record.metadata, record.annotator,
        )  # fmt: skip


def unused_path(id: str, used: set[str]) -> str:
    """The id as a path that stays below the folder and is its own even where letter case doesn't count."""
    parts = [_UNSAFE_IN_PATH.sub("_", part) or "_" for part in id.split("/", _MAX_DEPTH)]
    *folders, name = [part.encode()[:_MAX_NAME_BYTES].decode(errors="ignore") for part in parts]
    stem = "/".join([*(re.sub(r"\.(?=txt$|ann$|conf$|json$)", "_", folder) for folder in folders), name])
    path, number = stem, 1
    while path.casefold() in used:
        number += 1
        path = f"{stem}-{number}"
    used.add(path.casefold())
    return path


def _lines(markup: Markup, content: str, scheme: Scheme, losses: Losses) -> Iterator[str]:
    issued: Counter[str] = Counter()

    def next_id(kind: str) -> str:
        issued[kind] += 1
        return f"{kind}{issued[kind]}"

    names: dict[str, str] = {}
    triggers: dict[SpanKey, str] = {}
    for span in markup.spans:
        is_event = span.label in scheme.anchors
        if not (is_event and span.key in triggers):
            triggers[span.key] = next_id("T")
            yield _text_bound(triggers[span.key], span, content)
        names[span.id] = next_id("E") if is_event else triggers[span.key]

    held = 0
    for statement in statements(markup, scheme):
        anchor, repeats, words = statement.anchor, Counter[str](), []
        for role, part in statement.parts:
            repeats[role] += 1
            words.append(f" {spelled(role)}{repeats[role] if repeats[role] > 1 else ''}:{names[part.id]}")
        held += len(words)
        yield f"{names[anchor.id]}\t{spelled(anchor.label)}:{triggers[anchor.key]}{''.join(words)}"
    roles = [link for link in markup.links if link.type in scheme.roles]
    losses.add("role links that start at no anchor", len(roles) - held)
    losses.add("notes and attributes on role links", sum(bool(link.note or link.attributes) for link in roles))

    described: list[tuple[str, Span | Link]] = [(names[span.id], span) for span in markup.spans]
    chains: list[list[str]] = []
    for link in relations(markup, scheme):
        kind, source, target = scheme.link[link.type], names[link.source], names[link.target]
        if not (kind.symmetric and kind.transitive) or link.note or link.attributes:
            described.append((next_id("R"), link))
            yield f"{described[-1][0]}\t{spelled(link.type)} Arg1:{source} Arg2:{target}"
        elif chains and (chains[-1][0], chains[-1][-1]) == (spelled(link.type), source):
            chains[-1].append(target)
        else:
            chains.append([spelled(link.type), source, target])
    yield from ("*\t" + " ".join(chain) for chain in chains)

    for name, mark in described:
        for attribute, value in mark.attributes.items():
            yield f"{next_id('A')}\t{spelled(attribute)} {name}" + (
                f" {spelled(value)}" if isinstance(value, str) else ""
            )
        for reference in mark.references if isinstance(mark, Span) else ():
            entry = f"{spelled(reference.resource)}:{'_'.join(reference.entry.split()) or '_'}"
            yield f"{next_id('N')}\tReference {name} {entry}\t{' '.join(reference.name.split())}"
        for line in mark.note.splitlines():
            yield f"{next_id('#')}\tAnnotatorNotes {name}\t{line}"


def _text_bound(id: str, span: Span, content: str) -> str:
    pieces = [match.span() for start, end in span.fragments for match in _WITHIN_LINE.finditer(content, start, end)]
    pieces = pieces or [(span.start, span.start)]
    offsets = ";".join(f"{start} {end}" for start, end in pieces)
    return f"{id}\t{spelled(span.label)} {offsets}\t{' '.join(content[start:end] for start, end in pieces)}"
