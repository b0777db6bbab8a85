"""A token and its tag on each line. A blank line ends a sentence, and more than one ends a context.

We write IOB2, with the side of an element's anchor in its tag (B-ROOT-RIGHT). We also read IO, IOB1 and BIOES.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TextIO, cast

from annotator.corpus.errors import InputError
from annotator.corpus.formats.flat import CORPUS_CODES, Spellings, flatten, spelled, unknown_label
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.formats.sketch import Sketch
from annotator.corpus.markup import Markup, MarkupBuilder, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import Side, attach_by_side, relations, roles_lost_to_sides, sides
from annotator.corpus.text import Text
from annotator.corpus.wording import quoted

_TAG = re.compile(r"O|[BIESLU]-\S+", re.IGNORECASE)
_TAGGED_LINE = re.compile(r'.+?([\t ,;|]) *"?(?:O|[BIESLU]-[^\s,;|"]+)"?[\s,;]*', re.IGNORECASE)
_HEADER = re.compile(r"\W*(token|word|form)s?\W.*(tag|label|ner)s?\W*", re.IGNORECASE)
_SAMPLE_LINES = 50


@dataclass(frozen=True)
class _Token:
    word: str
    prefix: str
    name: str
    line: int


def _separator(lines: list[str]) -> str | None:
    """What stands before the tag on most of the first lines, if most have one."""
    sample = [line for line in lines[: 4 * _SAMPLE_LINES] if line.strip(" \t\r,;")][:_SAMPLE_LINES]
    found = [match[1] for line in sample if len(line) < 1000 and (match := _TAGGED_LINE.fullmatch(line))]
    return max(found, key=found.count) if 2 * len(found) > len(sample) else None


def recognises(content: str) -> bool:
    return _separator(content[:100_000].splitlines()) is not None


def _contexts(file: InputFile) -> list[list[list[_Token]]]:
    lines = file.lines()
    separator = _separator(lines) or "\t"
    contexts: list[list[list[_Token]]] = []
    blanks, parted = 2, False
    for number, line in enumerate(lines, 1):
        cells = _cells(line, separator)
        if not cells:
            blanks += 1
            continue
        tagged = len(cells) > 1 and _TAG.fullmatch(cells[-1])
        if cells[0] == "-DOCSTART-":
            blanks, parted = 2, True
        elif tagged:
            if blanks > 1:
                parted |= bool(contexts)
                contexts.append([])
            if blanks:
                contexts[-1].append([])
            contexts[-1][-1].append(_Token(cells[0], cells[-1][0].upper(), cells[-1][2:], number))
            blanks = 0
        elif not ((blanks and line.startswith("# ")) or (not contexts and _HEADER.fullmatch(line))):
            cause = f"expected a token and a tag such as O or B-LABEL, but found {quoted(line.strip())}"
            raise InputError(cause, file.name, number)
    # The end of the last line counts as one blank. With no sign of contexts at all, each sentence is one.
    return contexts if parted or blanks > 3 else [[sentence] for context in contexts for sentence in context]


def _cells(line: str, separator: str) -> list[str]:
    if separator in "\t ":
        cells = line.split("\t") if "\t" in line.strip() else line.split()
    else:
        cells = next(csv.reader([line], delimiter=separator), [])
    return [cell.strip() for cell in cells if cell.strip()]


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
