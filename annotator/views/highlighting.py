"""Marked text for pages that only show it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from django.utils.text import Truncator

from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import Label, Scheme
from annotator.corpus.statements import relations, statements
from annotator.corpus.text import Range, Text

_MOST_LINES = 3
_Covering = list[tuple[int, Span]]


@dataclass(frozen=True)
class Piece:
    words: str
    label: Label | None = None
    tag: str = ""
    in_focus: bool = False
    lanes: Sequence[Label | None] = ()
    # The labels of the other spans on these words, from the longest.
    around: Sequence[Label] = ()

    def label_names(self) -> str:
        return ", ".join(label.name for label in (self.label, *self.around) if label)

    def lane_names(self) -> str:
        return " / ".join(label.name if label else "unmarked" for label in self.lanes)


def short_name(label: Label) -> str:
    return label.tag or Truncator(label.name).chars(14)


def _tags(markup: Markup, scheme: Scheme) -> dict[str, str]:
    """A statement's spans carry its number. Other spans are numbered where links need to name them."""
    numbers = {
        span.id: number
        for number, statement in enumerate(statements(markup, scheme), 1)
        for span in (*(part for _, part in statement.parts if part.label not in scheme.anchors), statement.anchor)
    }
    targets = {label for link in scheme.relations.values() for label in link.targets}
    others = sorted(
        (span for span in markup.spans if span.label in targets and span.id not in numbers),
        key=lambda span: span.fragments,
    )
    numbers |= {span.id: number for number, span in enumerate(others, 1)}
    arrows = defaultdict(list)
    for link in relations(markup, scheme):
        arrows[link.source].append(str(numbers.get(link.target, "")))
    return {
        span.id: f"{short_name(scheme.label[span.label])} {numbers.get(span.id, '')}".strip()
        + (f" →{','.join(arrows[span.id])}" if span.id in arrows else "")
        for span in markup.spans
    }


class Marker:
    """Cuts stretches of a text into pieces. Where spans overlap, the words take the tint of the shortest.

    `lanes` are other people's spans, each person's shown as a thin line under the words.
    """

    def __init__(
        self,
        text: Text,
        markup: Markup,
        scheme: Scheme,
        focus: Sequence[Range] = (),
        lanes: Sequence[Sequence[Span]] = (),
    ) -> None:
        self.text, self.scheme, self.focus, self.tags = text, scheme, focus, _tags(markup, scheme)
        self.layers = [self._by_sentence(spans) for spans in (markup.spans, *lanes)]

    def _by_sentence(self, spans: Iterable[Span]) -> defaultdict[int, list[tuple[int, int, Span]]]:
        found = defaultdict(list)
        for span in sorted(spans, key=lambda span: span.end - span.start):
            for start, end in span.fragments:
                for number in range(self.text.sentence_at(start), self.text.sentence_at(end - 1) + 1):
                    found[number].append((start, end, span))
        return found

    def sentence(self, number: int, within: Range | None = None) -> list[Piece]:
        first, last = within or self.text.sentences[number]
        stretches = [*self.focus, *(fragment[:2] for layer in self.layers for fragment in layer[number])]
        edges = sorted({edge for stretch in stretches for edge in stretch if first < edge < last})
        bounds = [first, *edges, last]
        # For each piece and layer, the spans on it, each with the start of its fragment there.
        covering: list[list[_Covering]] = [[[] for _ in self.layers] for _ in bounds[1:]]
        for at, layer in enumerate(self.layers):
            for start, end, span in layer[number]:
                for piece in range(bisect_left(bounds, start), bisect_right(bounds, end) - 1):
                    covering[piece][at].append((start, span))
        return [self._piece(*place, first, spans) for place, spans in zip(pairwise(bounds), covering, strict=True)]

    def _piece(self, start: int, end: int, first: int, layers: list[_Covering]) -> Piece:
        own, *others = layers
        label = self.scheme.label
        return Piece(
            self.text.content[start:end],
            label[own[0][1].label] if own else None,
            " · ".join(self.tags[span.id] for opens, span in own if max(opens, first) == start),
            any(a <= start and end <= b for a, b in self.focus),
            [label[lane[0][1].label] if lane else None for lane in others] if any(others) else [],
            [label[span.label] for _, span in reversed(own[1:_MOST_LINES])],
        )
