import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats.brat.conf import annotation_conf, visual_conf
from annotator.corpus.formats.brat.index import INDEX_NAME, Entry, StoredIndex, checksum, write_index
from annotator.corpus.formats.brat.names import BratNames
from annotator.corpus.formats.flatten import spelled
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.markup import Link, Markup, Span, SpanKey
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import relations, statements
from annotator.corpus.text import Range
from annotator.corpus.wording import quoted

# brat ends a line of an .ann file wherever Python's `str.splitlines` does.
_WITHIN_LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_UNSAFE_IN_PATH = re.compile(r"^[. ]|[. ]$|[^\w .,+@=()-]")
_MAX_NAME_BYTES = 180
_MAX_DEPTH = 10


def write(records: Iterable[Record], scheme: Scheme, folder: Path, losses: Losses) -> int:
    """A record that names its annotator goes into a folder of that name."""
    names = BratNames(scheme)
    written = write_index(_write_documents(records, scheme, names, folder, losses), folder / INDEX_NAME)
    (folder / "annotation.conf").write_bytes(annotation_conf(scheme, names).encode())
    (folder / "visual.conf").write_bytes(visual_conf(scheme, names).encode())
    if escaped := names.escaped():
        losses.add(f"the spelling of names such as {quoted(escaped[0])}, which its files have in code", len(escaped))
    return written


def earlier_export(folder: Path) -> list[Path]:
    """The documents that an earlier export left here, which a new one replaces. Other documents stop it."""
    index = folder / INDEX_NAME
    ours = StoredIndex(InputFile(index, str(index))).encoded if index.is_file() else {}
    documents = [path for path in folder.rglob("*") if path.suffix in (".txt", ".ann") and path.is_file()]
    if any(path.relative_to(folder).with_suffix(".txt").as_posix() not in ours for path in documents):
        raise InputError("this folder holds other .txt or .ann files; choose a new or empty one", str(folder))
    return documents


def _write_documents(
    records: Iterable[Record], scheme: Scheme, names: BratNames, folder: Path, losses: Losses
) -> Iterator[tuple[str, Entry]]:
    used: set[str] = set()
    for record in records:
        own_folder = f"{record.annotator.replace('/', '_')}/" if record.annotator else ""
        name, text, markup = unused_path(own_folder + record.id, used), record.text, record.markup or Markup()
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.txt").write_bytes(text.content.encode())
        losses.add_provenance(markup)
        reshaped: dict[str, tuple[Range, ...]] = {}
        lines = _lines(markup, text.content, scheme, names, losses, reshaped)
        # brat wants an .ann file beside every text.
        (folder / f"{name}.ann").write_bytes("".join(f"{line}\n" for line in lines).encode())
        yield f"{name}.txt", Entry(
            record.id, record.source, checksum(text.content), tuple(text.sentences), tuple(text.tokens),
            record.split, record.before, record.after, record.metadata, record.annotator,
            unmarked=record.markup is None, reshaped=reshaped,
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


def _lines(
    markup: Markup,
    content: str,
    scheme: Scheme,
    names: BratNames,
    losses: Losses,
    reshaped: dict[str, tuple[Range, ...]],
) -> Iterator[str]:
    """Adds to `reshaped` the true fragments of each span that brat can't have as it is."""
    issued: Counter[str] = Counter()

    def next_id(kind: str) -> str:
        issued[kind] += 1
        return f"{kind}{issued[kind]}"

    ids: dict[str, str] = {}
    triggers: dict[SpanKey, str] = {}
    for span in markup.spans:
        is_event = span.label in scheme.anchors
        if not (is_event and span.key in triggers):
            triggers[span.key] = next_id("T")
            if (pieces := pieces_of(span.fragments, content)) != span.fragments:
                reshaped[triggers[span.key]] = span.fragments
                losses.add("the exact extent of spans that are blank or hold a line break")
            offsets = ";".join(f"{start} {end}" for start, end in pieces)
            quote = " ".join(content[start:end] for start, end in pieces)
            yield f"{triggers[span.key]}\t{names.label[span.label]} {offsets}\t{quote}"
        ids[span.id] = next_id("E") if is_event else triggers[span.key]

    held = 0
    for statement in statements(markup, scheme):
        anchor, repeats, words = statement.anchor, Counter[str](), []
        for role, part in statement.parts:
            repeats[role] += 1
            words.append(f" {names.role(role, repeats[role])}:{ids[part.id]}")
        held += len(words)
        yield f"{ids[anchor.id]}\t{names.label[anchor.label]}:{triggers[anchor.key]}{''.join(words)}"
    roles = [link for link in markup.links if link.type in scheme.roles]
    losses.add("role links that start at no anchor", len(roles) - held)
    losses.add("notes and attributes on role links", sum(bool(link.note or link.attributes) for link in roles))

    described: list[tuple[str, Span | Link]] = [(ids[span.id], span) for span in markup.spans]
    chains: list[list[str]] = []
    for link in relations(markup, scheme):
        kind, source, target = scheme.link[link.type], ids[link.source], ids[link.target]
        if not (kind.symmetric and kind.transitive) or link.note or link.attributes:
            described.append((next_id("R"), link))
            yield f"{described[-1][0]}\t{names.link[link.type]} Arg1:{source} Arg2:{target}"
        elif chains and (chains[-1][0], chains[-1][-1]) == (names.link[link.type], source):
            chains[-1].append(target)
        else:
            chains.append([names.link[link.type], source, target])
    yield from ("*\t" + " ".join(chain) for chain in chains)

    for name, mark in described:
        for attribute, value in mark.attributes.items():
            choice = f" {names.value[attribute][value]}" if isinstance(value, str) else ""
            yield f"{next_id('A')}\t{names.attribute[attribute]} {name}{choice}"
        for reference in mark.references if isinstance(mark, Span) else ():
            parts = spelled(reference.resource) or "_", "_".join(reference.entry.split()) or "_"
            title = " ".join(reference.name.split())
            is_respelled = (*parts, title) != (reference.resource, reference.entry, reference.name)
            losses.add("the spaces and punctuation in outside references", is_respelled)
            yield f"{next_id('N')}\tReference {name} {':'.join(parts)}\t{title}"
        for line in mark.note.splitlines():
            yield f"{next_id('#')}\tAnnotatorNotes {name}\t{line}"


def pieces_of(fragments: Sequence[Range], content: str) -> tuple[Range, ...]:
    """A span as brat can have it: parted at each line break, and empty if it is blank."""
    pieces = tuple(match.span() for start, end in fragments for match in _WITHIN_LINE.finditer(content, start, end))
    is_blank = not any(content[start:end].strip() for start, end in pieces)
    return ((fragments[0][0], fragments[0][0]),) if is_blank else pieces
