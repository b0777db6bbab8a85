"""Marked text for pages that only show it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import Label, Scheme
from annotator.corpus.statements import relations, statements
from annotator.corpus.text import Range, Text


@dataclass(frozen=True)
class Piece:
    words: str
    label: Label | None = None
    tag: str = ""
    in_focus: bool = False


def short_name(label: Label) -> str:
    return label.tag or label.name[:10]


def _tags(markup: Markup, scheme: Scheme) -> dict[str, str]:
    """A statement's spans carry its number. Other spans are numbered where links need to name them."""
    numbers = {
        span.id: number
        for number, statement in enumerate(statements(markup, scheme), 1)
        for span in (*(part for _, part in statement.parts if part.label not in scheme.anchors), statement.anchor)
    }
    targets = {label for link in scheme.relations.values() for label in link.targets}
    others = sorted((span for span in markup.spans if span.label in targets and span.id not in numbers), key=lambda span: span.fragments)
    numbers |= {span.id: number for number, span in enumerate(others, 1)}
    arrows = defaultdict(list)
    for link in relations(markup, scheme):
        arrows[link.source].append(str(numbers.get(link.target, "")))
    return {
        span.id: f"{short_name(scheme.label[span.label])} {numbers.get(span.id, '')}".strip()
        + (f" →{','.join(arrows[span.id])}" if span.id in arrows else "")
        for span in markup.spans
    }


def marked_sentences(text: Text, markup: Markup, scheme: Scheme, focus: Iterable[Range] = ()) -> list[list[Piece]]:
    """Where spans overlap, the words take the colour of the shortest, and each span still gets its tag."""
    tags, stretches = _tags(markup, scheme), list(focus)
    by_sentence: defaultdict[int, list[tuple[int, int, Span]]] = defaultdict(list)
    for span in markup.spans:
        for start, end in span.fragments:
            for number in range(text.sentence_at(start), text.sentence_at(end - 1) + 1):
                by_sentence[number].append((start, end, span))
    rows = []
    for number, (first, last) in enumerate(text.sentences):
        here = sorted(by_sentence[number], key=lambda fragment: fragment[1] - fragment[0])
        edges = {edge for start, end, *_ in [*here, *stretches] for edge in (start, end) if first < edge < last}
        row = []
        for start, end in pairwise([first, *sorted(edges), last]):
            covering = [(opens, span) for opens, closes, span in here if opens <= start and end <= closes]
            tag = " ".join(tags[span.id] for opens, span in covering if max(opens, first) == start)
            label = scheme.label[covering[0][1].label] if covering else None
            row.append(Piece(text.content[start:end], label, tag, any(a <= start and end <= b for a, b in stretches)))
        rows.append(row)
    return rows
