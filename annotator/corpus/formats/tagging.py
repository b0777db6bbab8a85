"""Tagged tokens to markup and back, for the formats that have a tag on each token."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from annotator.corpus.formats.flatten import CORPUS_CODES, Spellings, flatten, spelled
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.records import Losses, Record
from annotator.corpus.markup import Markup, MarkupBuilder, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import Side, attach_by_side, relations, roles_lost_to_sides, sides
from annotator.corpus.text import Text

TAG = re.compile(r"O|[BIMESLU]-[^\s,;]+", re.IGNORECASE)


@dataclass(frozen=True)
class Token:
    word: str
    prefix: str
    name: str
    line: int

    @classmethod
    def tagged(cls, word: str, tag: str, line: int) -> "Token":
        """A tag without a prefix, such as PER, is read as I-PER."""
        if tag.upper() == "O" or (tag[1:2] == "-" and tag[0].upper() in "BIMESLU"):
            return cls(word, tag[0].upper(), tag[2:], line)
        return cls(word, "I", tag, line)


@dataclass(frozen=True)
class Chunk:
    """A tagged stretch, by the indices of its first and last token in the context."""

    name: str
    first: int
    last: int
    line: int


def chunks(sentences: Iterable[Sequence[Token]]) -> list[Chunk]:
    found: list[Chunk] = []
    index = 0
    for sentence in sentences:
        open_name = ""
        for token in sentence:
            if token.name and token.prefix in "IMEL" and token.name.casefold() == open_name:
                found[-1] = Chunk(found[-1].name, found[-1].first, index, found[-1].line)
            elif token.name:
                found.append(Chunk(token.name, index, index, token.line))
            open_name = token.name.casefold() if token.prefix in "BIM" else ""
            index += 1
    return found


class Tagger:
    """Makes the markup of one file's contexts. A tag such as ROOT-LEFT says on which side the anchor is."""

    def __init__(self, scheme: Scheme, file: str, ledger: ImportLog) -> None:
        self.scheme, self.file, self.ledger = scheme, file, ledger
        self._labels = Spellings(scheme.label)

    def markup(self, found: Iterable[Chunk], text: Text) -> Markup:
        builder = MarkupBuilder("imported")
        elements: list[tuple[Span, Side]] = []
        for chunk in found:
            label, side = self._meaning(chunk)
            span = builder.span(label, (text.tokens[chunk.first][0], text.tokens[chunk.last][1]))
            if side:
                elements.append((span, side))
        attach_by_side(builder, elements, text, self.scheme)
        return builder.build()

    def _meaning(self, chunk: Chunk) -> tuple[str, Side | None]:
        scheme = self.scheme
        if label := self._labels.get(chunk.name):
            return label, None
        stem, _, side = chunk.name.rpartition("-")
        if (label := self._labels.get(stem)) and label in scheme.element_roles and side.upper() in ("LEFT", "RIGHT"):
            return label, cast(Side, side.upper())
        coded, coded_side = CORPUS_CODES.get(chunk.name.upper(), ("", None))
        if coded in (scheme.element_roles if coded_side else scheme.label):
            return coded, cast(Side | None, coded_side)
        return self.ledger.note_unknown_label(chunk.name, scheme, self.file, chunk.line), None


def tags_of(record: Record, scheme: Scheme, losses: Losses) -> tuple[Text, list[str]]:
    """The text with its tokens split at the edges of spans, and an IOB2 tag for each."""
    markup, text = flatten(record.markup or Markup(), record.text, losses)
    losses.add("links", len(relations(markup, scheme)))
    tags, side_of = ["O"] * len(text.tokens), sides(markup, scheme)
    losses.add("roles that the side of an element doesn't tell", roles_lost_to_sides(markup, text, scheme, side_of))
    for span in markup.spans:
        name = f"{spelled(span.label)}-{side_of[span.id]}" if span.id in side_of else spelled(span.label)
        held = text.tokens_in(*span.fragments[0])
        tags[held.start : held.stop] = [f"B-{name}"] + [f"I-{name}"] * (len(held) - 1)
    for held in text.tokens_by_sentence:
        if tags[held.start].startswith("I-"):
            tags[held.start] = "B" + tags[held.start][1:]
    return text, tags
