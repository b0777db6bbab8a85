"""A token and its tag on each line. A blank line ends a sentence, and more than one ends a context.

We write IOB2, with the side of an element's anchor in its tag (B-ROOT-RIGHT). We also read IO, IOB1 and BIOES.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import mode
from typing import TextIO, cast

from annotator.corpus.errors import InputError
from annotator.corpus.formats.flat import CORPUS_CODES, Spellings, flatten, spelled, unknown_label
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.formats.sketch import Sketch
from annotator.corpus.markup import Markup, MarkupBuilder, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import Side, attach_by_side, relations, roles_lost_to_sides, sides
from annotator.corpus.text import Text
from annotator.corpus.wording import listed, quoted

_TAG = re.compile(r"O|[BIESLU]-[^\s,;]+", re.IGNORECASE)
_COMMENT = re.compile(r"# ?[\w.-]+ ?=.*")
_HEADER = re.compile(r"(?=.*\b(token|word|form)s?\b)(?=.*(tag|label|ner)s?\b).*", re.IGNORECASE)
# CoNLL-2003 has a column of these beside its entities.
_PHRASE_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_SAMPLE_LINES = 50


@dataclass(frozen=True)
class _Token:
    word: str
    prefix: str
    name: str
    line: int


@dataclass(frozen=True)
class _Layout:
    separator: str
    width: int
    tag_columns: list[int]


_Row = tuple[int, list[str]]


def _layout(lines: list[str]) -> _Layout | None:
    """The separator under which most of the first lines have the same columns, with tags in some."""
    first = (line for line in lines[: 8 * _SAMPLE_LINES] if line.strip(" \t\r,;") and not _COMMENT.fullmatch(line))
    sample = [line[:1000] for line in first][:_SAMPLE_LINES]
    for separator in "\t;," if sample else ():
        rows = [_cells(line, separator) for line in sample]
        width = mode(map(len, rows))
        tagged = Counter(at for row in rows if len(row) == width for at, cell in enumerate(row) if _TAG.fullmatch(cell))
        columns = sorted(at for at, count in tagged.items() if 2 * count > len(rows))
        # A short line of prose may have an O in it, but not at its end.
        if columns and width > 1 and (len(rows) > 3 or columns[-1] == width - 1):
            return _Layout(separator, width, columns[1:] if len(columns) == width else columns)
    return None


def recognises(content: str) -> bool:
    return _layout(content[:100_000].splitlines()) is not None


def _cells(line: str, separator: str) -> list[str]:
    """A tab stands for spaces too. Quotes are tokens there, unless a spreadsheet put them round the cells."""
    if separator != "\t" or line.startswith('""""\t') or (line.startswith('"') and line.rstrip().endswith('"')):
        cells = next(csv.reader([line], delimiter=separator), [])
    else:
        cells = line.split("\t") if "\t" in line.strip() else line.split()
    return [cell.strip() for cell in cells if cell.strip()]


def _rows(file: InputFile, lines: list[str], layout: _Layout) -> list[list[list[_Row]]]:
    contexts: list[list[list[_Row]]] = []
    blanks, parted = 2, False
    for number, line in enumerate(lines, 1):
        cells = _cells(line, layout.separator)
        fits = len(cells) == layout.width and all(_TAG.fullmatch(cells[at]) for at in layout.tag_columns)
        if not cells:
            blanks += 1
        elif cells[0] == "-DOCSTART-":
            blanks, parted = 2, True
        elif blanks and (_COMMENT.fullmatch(line) or (line.startswith("# ") and not fits)):
            continue
        elif fits:
            if blanks > 1:
                parted |= bool(contexts)
                contexts.append([])
            if blanks:
                contexts[-1].append([])
            contexts[-1][-1].append((number, cells))
            blanks = 0
        elif contexts or not _HEADER.fullmatch(line):
            expected = f"a token and a tag such as O or B-LABEL, in {layout.width} columns"
            raise InputError(f"expected {expected}, but found {quoted(line.strip())}", file.name, number)
    # The end of the last line counts as one blank. With no sign of contexts at all, each sentence is one.
    return contexts if parted or blanks > 3 else [[sentence] for context in contexts for sentence in context]


def _contexts(file: InputFile) -> list[list[list[_Token]]]:
    lines = file.lines()
    layout = _layout(lines) or _Layout("\t", 2, [1])
    contexts = _rows(file, lines, layout)
    sentences = [sentence for context in contexts for sentence in context]
    names = {at: {cells[at][2:] for rows in sentences for _, cells in rows} - {""} for at in layout.tag_columns}
    used = [at for at in names if names[at]]
    used = [at for at in used if not names[at] <= _PHRASE_CHUNKS] or used or layout.tag_columns[-1:]
    if len(used) > 1:
        columns = listed(str(at + 1) for at in used)
        raise InputError(f"columns {columns} each hold tags; keep only the one to import", file.name)

    def counts_tokens(at: int) -> bool:
        return all(cells[at].isdecimal() for rows in sentences for _, cells in rows)

    others = [at for at in range(layout.width) if at not in layout.tag_columns]
    word, tag = next((at for at in others if not counts_tokens(at)), others[0]), used[0]
    return [
        [[_Token(cells[word], cells[tag][0].upper(), cells[tag][2:], line) for line, cells in rows] for rows in context]
        for context in contexts
    ]


def survey(file: InputFile, sketch: Sketch) -> None:
    for token in (token for context in _contexts(file) for sentence in context for token in sentence):
        if token.name:
            sketch.label(token.name)


def read(file: InputFile, scheme: Scheme) -> Iterator[Record]:
    labels = Spellings(scheme.label)
    for position, sentences in enumerate(_contexts(file), 1):
        text = Text.from_words([token.word for token in sentence] for sentence in sentences)
        builder = MarkupBuilder("imported")
        elements: list[tuple[Span, Side]] = []
        for token, first, last in _chunks(sentences):
            label, side = _meaning(token, labels, scheme, file.name)
            span = builder.span(label, (text.tokens[first][0], text.tokens[last][1]))
            if side:
                elements.append((span, side))
        attach_by_side(builder, elements, text, scheme)
        yield Record(
            f"{file.name}#{position}", file.name, text, builder.build(), file=file.name, line=sentences[0][0].line
        )


def _chunks(sentences: list[list[_Token]]) -> list[tuple[_Token, int, int]]:
    """Each tagged stretch: its first token, and the indices of its first and last."""
    chunks: list[tuple[_Token, int, int]] = []
    index = 0
    for sentence in sentences:
        open_name = ""
        for token in sentence:
            if token.prefix in "IEL" and token.name.casefold() == open_name:
                chunks[-1] = (*chunks[-1][:2], index)
            elif token.name:
                chunks.append((token, index, index))
            open_name = token.name.casefold() if token.prefix in "BI" else ""
            index += 1
    return chunks


def _meaning(token: _Token, labels: Spellings, scheme: Scheme, file: str) -> tuple[str, Side | None]:
    if label := labels.get(token.name):
        return label, None
    stem, _, side = token.name.rpartition("-")
    if (label := labels.get(stem)) and label in scheme.element_roles and side.upper() in ("LEFT", "RIGHT"):
        return label, cast(Side, side.upper())
    coded, coded_side = CORPUS_CODES.get(token.name.upper(), ("", None))
    if coded in (scheme.element_roles if coded_side else scheme.label):
        return coded, cast(Side | None, coded_side)
    raise unknown_label(token.name, scheme, file, token.line)


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    names = {label: spelled(label) for label in scheme.label}
    written = 0
    for record in records:
        markup, text = flatten(record.markup or Markup(), record.text, losses)
        losses.add("the ids and sources of contexts")
        losses.add_placing(record)
        losses.add("links", len(relations(markup, scheme)))
        losses.add("roles that the side of an element doesn't tell", roles_lost_to_sides(markup, text, scheme))
        tags, side_of = ["O"] * len(text.tokens), sides(markup, scheme)
        for span in markup.spans:
            name = f"{names[span.label]}-{side_of[span.id]}" if span.id in side_of else names[span.label]
            held = text.tokens_in(span.start, span.end)
            tags[held.start : held.stop] = [f"B-{name}"] + [f"I-{name}"] * (len(held) - 1)
        for held in map(text.sentence_tokens, range(len(text.sentences))):
            if tags[held.start].startswith("I-"):
                tags[held.start] = "B" + tags[held.start][1:]
            out.write("".join([f"{text.words[token]}\t{tags[token]}\n" for token in held]) + "\n")
        out.write("\n\n")
        written += 1
    return written
