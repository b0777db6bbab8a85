"""The logistic linker, with added features for the similarity of the two ends and of the text between them."""

from typing import ClassVar

import numpy as np

from annotator.corpus.markup import Span
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.links.logistic import LogisticLinker
from mlbackend.learners.links.pair_features import Features, PairDescriber
from mlbackend.learners.links.pairs import Pair
from mlbackend.learners.sentence_embeddings import cached_embeddings

# Cosines vary little, so they are centred and scaled. This scale did best beside the word features.
_USUAL_COSINE, _WEIGHT = 0.3, 3.5


def phrase_embeddings(example: Example, pairs: list[Pair], setup: Setup) -> dict[str, np.ndarray]:
    """The embedding of each span in the pairs, by span id."""
    describer = PairDescriber(example.text, example.markup, setup.scheme)
    spans = {span.id: span for pair in pairs for span in pair}
    return dict(zip(spans, cached_embeddings([describer.phrase(span) for span in spans.values()], setup), strict=True))


class SemanticLinker(LogisticLinker):
    file: ClassVar[str] = "semantic.json"

    @staticmethod
    def describe(example: Example, pairs: list[Pair], setup: Setup) -> list[Features]:
        meanings = _Meanings(example, pairs, setup)
        return [
            features | {name: _WEIGHT * (float(cosine) - _USUAL_COSINE) for name, cosine in meanings.of(*pair).items()}
            for features, pair in zip(LogisticLinker.describe(example, pairs, setup), pairs, strict=True)
        ]


class _Meanings:
    def __init__(self, example: Example, pairs: list[Pair], setup: Setup) -> None:
        self.text = example.text
        self.phrases = phrase_embeddings(example, pairs, setup)
        self.sentences = cached_embeddings(self.text.sentence_words(), setup)
        self.rivals: dict[str, list[Span]] = {}
        for source, target in pairs:
            self.rivals.setdefault(target.id, []).append(source)

    def of(self, source: Span, target: Span) -> dict[str, float]:
        """A link is likelier where the topic holds from one end to the other, and no rival fits the target better."""
        here, there = self.text.sentence_at(source.start), self.text.sentence_at(target.start)
        ours, theirs, sentence = self.phrases[source.id], self.phrases[target.id], self.sentences[here]
        rivals = [(self.text.sentence_at(span.start), span, self.phrases[span.id]) for span in self.rivals[target.id]]
        later = [phrase for number, _, phrase in rivals if number > here]
        earlier = [phrase for _, span, phrase in rivals if span.start < source.start]
        way = self.sentences[min(here, there) : max(here, there) + 1]
        found = {
            "ends": ours @ theirs,
            "sentence-target": sentence @ theirs,
            "later-rival-target": max((phrase @ theirs for phrase in later), default=0),
            "earlier-rival-target": max((phrase @ theirs for phrase in earlier), default=0),
            "sentence-rival-target": max(phrase @ theirs for number, _, phrase in rivals if number == here),
        }
        if later:
            found["source-later-rival"] = max(ours @ phrase for phrase in later)
        if here != there:
            found["sentences"] = sentence @ self.sentences[there]
            found["source-sentence"] = ours @ self.sentences[there]
            found["sentence-way"] = sentence @ (way.sum(0) - sentence) / (len(way) - 1)
            found["weakest-step"] = (way[1:] * way[:-1]).sum(1).min()
        return {f"meaning:{name}": cosine for name, cosine in found.items()}
