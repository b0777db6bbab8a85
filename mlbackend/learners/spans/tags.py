"""Markup as BIO tags, a row for each sentence, and scored candidates back into valid markup."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotator.corpus.markup import Markup, MarkupBuilder, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import Anchors, Side, sides
from annotator.corpus.text import Range, Text

OUTSIDE = 0
_OPPOSITE: dict[Side, Side] = {"LEFT": "RIGHT", "RIGHT": "LEFT"}


@dataclass(frozen=True)
class Candidate:
    """A stretch of tokens, end exclusive, that a tagger takes for a span of some kind."""

    first: int
    stop: int
    kind: int
    confidence: float


class TagSet:
    """A kind is a label, with a side where it is an element. Kind k begins with tag 2k+1 and goes on with 2k+2."""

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

    def encode(self, text: Text, markup: Markup) -> list[list[int]]:
        """Of overlapping spans the first, then the longest, is learnt. So is each fragment of a broken one."""
        tags = [OUTSIDE] * len(text.tokens)
        side_of = sides(markup, self.scheme)
        for span in sorted(markup.spans, key=lambda span: (span.start, -span.end)):
            meaning = (span.label, side_of.get(span.id))
            misplaced = (
                meaning in self.kinds
                and self.scheme.label[span.label].place == "last-sentence"
                and span.start < text.sentences[-1][0]
            )
            if meaning not in self.kinds or misplaced:
                continue
            begin = 2 * self.kinds.index(meaning) + 1
            for fragment in span.fragments:
                held = text.tokens_in(*fragment)
                if held and not any(tags[held.start : held.stop]):
                    tags[held.start : held.stop] = [begin] + [begin + 1] * (len(held) - 1)
        rows = [tags[held.start : held.stop] for held in map(text.sentence_tokens, range(len(text.sentences)))]
        for row in rows:
            if row[0] != OUTSIDE and row[0] % 2 == 0:
                row[0] -= 1
        return rows

    def assemble(self, text: Text, candidates: Iterable[Candidate]) -> Markup:
        """Take candidates from the surest down, leaving out any that would break the scheme."""
        chosen: list[tuple[Span, Side | None]] = []
        taken: set[int] = set()
        for candidate in sorted(candidates, key=lambda candidate: -candidate.confidence):
            label, side = self.kinds[candidate.kind]
            stretch = self._fitted(label, candidate, text)
            if stretch and taken.isdisjoint(text.tokens_in(*stretch)):
                taken.update(text.tokens_in(*stretch))
                confidence = round(min(candidate.confidence, 1), 3)
                chosen.append((Span(str(len(chosen)), label, (stretch,), confidence=confidence), side))

        free = [span for span, side in chosen if side is None]
        anchors = Anchors(free, text, self.scheme)
        parts: dict[tuple[str, str], list[Span]] = {}
        for element, side in chosen:
            # With no anchor on its side, the tagger more likely mistook the side than the element.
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

    def _fitted(self, name: str, candidate: Candidate, text: Text) -> Range | None:
        label = self.scheme.label[name]
        start, end = text.tokens[candidate.first][0], text.tokens[candidate.stop - 1][1]
        if label.retired or (label.place == "last-sentence" and start < text.sentences[-1][0]):
            return None
        return text.sentences[text.sentence_at(start)] if label.extent == "whole-sentence" else (start, end)
