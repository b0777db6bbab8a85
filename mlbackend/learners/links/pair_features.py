"""The features of a pair of spans, for the linkers."""

import math
from collections.abc import Iterable

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import statements
from annotator.corpus.text import Text

Features = dict[str, float]


class PairDescriber:
    """Describes the pairs of one context. A span that anchors a statement stands for all its parts."""

    def __init__(self, text: Text, markup: Markup, scheme: Scheme) -> None:
        self.text = text
        self.words = [word.lower() for word in text.words]
        self.spans = sorted(markup.spans, key=lambda span: span.fragments)
        self.parts = {statement.anchor.id: statement.parts for statement in statements(markup, scheme)}

    def describe(self, source: Span, target: Span) -> Features:
        text = self.text
        here, there = text.sentence_at(source.start), text.sentence_at(target.start)
        distance = max(-6, min(there - here, 6))
        peers = [span for span in self.spans if span.label == source.label]
        later = [span for span in peers if span.start > source.start]
        sentences_later = {text.sentence_at(span.start) for span in later} - {here, there}
        features: Features = {
            f"labels={source.label}>{target.label}": 1,
            f"distance={distance}": 1,
            "distance": distance / 3,
            f"source-first={source.start < target.start}": 1,
            f"later={min(len(later), 6)}": 1,
            f"sentences-later={min(len(sentences_later), 4)}": 1,
            f"peers={min(len(peers), 8)}": 1,
            f"targets={min(sum(span.label == target.label for span in self.spans), 3)}": 1,
            f"last-of-sentence={not later or text.sentence_at(later[0].start) != here}": 1,
            **{f"has={role}": 1 for role, _ in self.parts.get(source.id, [])},
        }
        features |= _bag("source", self._words([source]))
        features |= _bag("target", self._words([target])[:4], 0.5)
        features |= _bag("source-opening", self._sentence(here)[:2])
        features |= _bag("target-opening", self._sentence(there)[:4])
        features |= _bag("source-sentence", self._sentence(here))
        features |= _bag("parts", self._words(self._whole(source)[1:]), 0.7)
        if here == there:
            between = text.tokens_in(min(source.end, target.end), max(source.start, target.start))
            features |= _bag("between", self.words[between.start : between.stop])
            features[f"gap={min(len(between), 16).bit_length()}"] = 1
        elif here + 1 < len(text.sentences):
            features |= _bag("next-opening", self._sentence(here + 1)[:3])
        return features | self._overlaps(source, target, here)

    def _overlaps(self, source: Span, target: Span, sentence: int) -> Features:
        wanted = _stems(self._words(self._whole(target)))
        features: Features = {}
        for name, words in (("statement", self._words(self._whole(source))), ("sentence", self._sentence(sentence))):
            stems = _stems(words)
            shared = len(stems & wanted)
            features[f"{name}-shares={min(shared, 3)}"] = 1
            features[f"{name}-cosine"] = 3 * shared / math.sqrt(len(stems) * len(wanted) or 1)
        return features

    def phrase(self, span: Span) -> list[str]:
        """The words of a span, or of the whole statement that it anchors, in reading order."""
        return self._words(sorted(self._whole(span), key=lambda part: part.start)) or ["."]

    def _whole(self, span: Span) -> list[Span]:
        return [span, *(part for _, part in self.parts.get(span.id, []))]

    def _words(self, spans: Iterable[Span]) -> list[str]:
        return [self.words[token] for span in spans for part in span.fragments for token in self.text.tokens_in(*part)]

    def _sentence(self, number: int) -> list[str]:
        held = self.text.sentence_tokens(number)
        return self.words[held.start : held.stop]


def _stems(words: Iterable[str]) -> set[str]:
    return {word[:5] for word in words if word.isalnum() and word not in ENGLISH_STOP_WORDS}


def _bag(name: str, words: list[str], weight: float = 1) -> Features:
    distinct = dict.fromkeys(word[:6] for word in words)
    return {f"{name}={word}": weight / math.sqrt(len(distinct)) for word in distinct}
