"""Markup as BIO tags, a row for each sentence, and scored candidates back into valid markup."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from annotator.corpus.markup import Markup, MarkupBuilder, Span, SpanKey
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import Anchors, Side, sides
from annotator.corpus.text import Range, Text
from mlbackend.learners.contract import Prediction

OUTSIDE = 0
# The threshold that maximises F1 is about half the F1 that the model reaches.
SUGGEST_FROM = 0.35
# Two exclusive spans have probabilities that add up to 1 at most. Above this sum, both are kept.
BOTH_FROM = 1.15
MOST_LAYERS = 4
_OPPOSITE: dict[Side, Side] = {"LEFT": "RIGHT", "RIGHT": "LEFT"}


@dataclass(frozen=True)
class ScoredSpan:
    """A candidate span: a range of tokens, end exclusive, with its kind and probability."""

    first: int
    stop: int
    kind: int
    confidence: float

    def moved(self, by: int) -> "ScoredSpan":
        return ScoredSpan(self.first + by, self.stop + by, self.kind, self.confidence)


def runs_of(tags: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """The first token, the stop and the kind of each span in a row of tags."""
    at = 0
    while at < len(tags):
        first, kind, at = at, (tags[at] - 1) // 2, at + 1
        if tags[first] != OUTSIDE:
            while at < len(tags) and tags[at] == 2 * kind + 2:
                at += 1
            yield first, at, kind


class TagSet:
    """BIO tags. A kind is a label, plus its side of the anchor if it has one. Kind k has B = 2k+1 and I = 2k+2."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        self.kinds: list[tuple[str, Side | None]] = [
            (label, side)
            for label in scheme.label
            for side in (_OPPOSITE if label in scheme.element_roles else (None,))
        ]
        self.size = 2 * len(self.kinds) + 1

    def last_sentence_only(self) -> list[int]:
        places = [self.scheme.label[label].place for label, _ in self.kinds]
        return [2 * kind + step for kind, place in enumerate(places) if place == "last-sentence" for step in (1, 2)]

    def stretches(self, text: Text, markup: Markup) -> Iterator[tuple[range, int]]:
        """The tokens and kind of each fragment that can be learnt, by start and then longest first."""
        side_of = sides(markup, self.scheme)
        for span in sorted(markup.spans, key=lambda span: (span.start, -span.end)):
            meaning = (span.label, side_of.get(span.id))
            if meaning not in self.kinds:
                continue
            if self.scheme.label[span.label].place == "last-sentence" and span.start < text.sentences[-1][0]:
                continue
            for fragment in span.fragments:
                if held := text.tokens_in(*fragment):
                    yield held, self.kinds.index(meaning)

    def encode(self, text: Text, markup: Markup) -> list[list[int]]:
        """Of overlapping spans, only the earliest and longest is tagged. Each fragment is tagged as a span."""
        return self.layers(text, markup, 1)[0]

    def layers(self, text: Text, markup: Markup, most: int = MOST_LAYERS) -> list[list[list[int]]]:
        """Taggings that together hold overlapping spans: each goes to the first that has room for it."""
        layers = [[OUTSIDE] * len(text.tokens) for _ in range(most)]
        for held, kind in dict.fromkeys(self.stretches(text, markup)):
            if tags := next((tags for tags in layers if not any(tags[held.start : held.stop])), None):
                tags[held.start : held.stop] = [2 * kind + 1] + [2 * kind + 2] * (len(held) - 1)
        sentences = [text.sentence_tokens(number) for number in range(len(text.sentences))]
        for tags, held in product(layers, sentences):
            if tags[held.start] != OUTSIDE and tags[held.start] % 2 == 0:
                tags[held.start] -= 1
        return [[tags[held.start : held.stop] for held in sentences] for tags in layers]

    def decide(
        self,
        text: Text,
        weighed: Iterable[ScoredSpan],
        picked: Iterable[ScoredSpan] | None = None,
        nested: bool = False,
        layered: bool = False,
    ) -> Prediction:
        """Suggest the candidates that the tagger `picked`, or else all that are likely enough."""
        rivals: defaultdict[SpanKey, list[ScoredSpan]] = defaultdict(list)
        for candidate in weighed:
            label = self.kinds[candidate.kind][0]
            if stretch := self._fitted(label, candidate, text):
                rivals[label, (stretch,)].append(candidate)
        # Kinds that differ only in their side of the anchor give the same span, so their probabilities add up.
        chances = {key: min(sum(one.confidence for one in found), 1.0) for key, found in rivals.items()}
        if picked is None:
            picked = [
                replace(max(rivals[key], key=lambda one: one.confidence), confidence=chance)
                for key, chance in chances.items()
                if chance >= SUGGEST_FROM
            ]
        uncertainty = sum(min(chance, 1 - chance) for chance in chances.values())
        return Prediction(self.assemble(text, picked, nested, layered), uncertainty, chances)

    def assemble(
        self, text: Text, candidates: Iterable[ScoredSpan], nested: bool = False, layered: bool = False
    ) -> Markup:
        """Take candidates from the surest down, leaving out any that would break the scheme.

        Where it allows overlap, `nested` lets a span lie inside another, and `layered` lets sure ones overlap freely.
        """
        chosen: list[tuple[Span, Side | None]] = []
        taken: defaultdict[int, list[Span]] = defaultdict(list)
        for candidate in sorted(candidates, key=lambda candidate: -candidate.confidence):
            label, side = self.kinds[candidate.kind]
            if not (stretch := self._fitted(label, candidate, text)):
                continue
            neighbours = taken[text.sentence_at(stretch[0])]
            span = Span(str(len(chosen)), label, (stretch,), confidence=round(min(candidate.confidence, 1), 3))
            clashing = (one for one in neighbours if _clash(stretch, one.fragments[0], nested and self.scheme.overlap))
            if all(layered and self.scheme.overlap and _both_there(span, other) for other in clashing):
                neighbours.append(span)
                chosen.append((span, side))

        free = [span for span, side in chosen if side is None]
        anchors = Anchors(free, text, self.scheme)
        parts: dict[tuple[str, str], list[Span]] = {}
        for element, side in chosen:
            # If there is no anchor on the predicted side, try the other: the side is more often wrong than the span.
            if side and (anchor := anchors.nearest(element, side) or anchors.nearest(element, _OPPOSITE[side])):
                role = self.scheme.element_roles[element.label]
                slot = parts.setdefault((anchor.id, role.name), [])
                if role.limit is None or len(slot) < role.limit:
                    slot.append(element)

        builder = MarkupBuilder("model")
        kept = sorted([*free, *(element for slot in parts.values() for element in slot)], key=lambda span: span.start)
        built = {span.id: builder.span(span.label, *span.fragments, confidence=span.confidence) for span in kept}
        for (anchor_id, role_name), slot in parts.items():
            for element in slot:
                builder.link(role_name, built[anchor_id], built[element.id], element.confidence)
        return builder.build()

    def _fitted(self, name: str, candidate: ScoredSpan, text: Text) -> Range | None:
        label = self.scheme.label[name]
        start, end = text.tokens[candidate.first][0], text.tokens[candidate.stop - 1][1]
        if label.retired or (label.place == "last-sentence" and start < text.sentences[-1][0]):
            return None
        return text.sentences[text.sentence_at(start)] if label.extent == "whole-sentence" else (start, end)


def _both_there(one: Span, other: Span) -> bool:
    return one.key != other.key and (one.confidence or 0) + (other.confidence or 0) >= BOTH_FROM


def _clash(one: Range, other: Range, may_nest: bool) -> bool:
    (start, end), (other_start, other_end) = one, other
    nests = one != other and (start - other_start) * (end - other_end) <= 0
    return start < other_end and other_start < end and not (may_nest and nests)
