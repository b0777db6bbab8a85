"""A problem's sentences and numbers as items to decide on, and the decisions as markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import snowballstemmer

from annotator.corpus.markup import Markup, MarkupBuilder, SpanKey
from annotator.corpus.scheme import ExpressionLabels, Scheme
from annotator.corpus.text import Text
from annotator.word_problems.arithmetic.numbers import Number, find_numbers
from annotator.word_problems.arithmetic.relevance import covering, question_of
from annotator.word_problems.learners.catalogue import labels_of
from mlbackend.learners.contract import Prediction

A_NUMBER = "0"
_stem = lru_cache(maxsize=50_000)(snowballstemmer.stemmer("english").stemWord)


@dataclass(frozen=True)
class SegmentedProblem:
    text: Text

    @cached_property
    def numbers(self) -> list[Number]:
        return find_numbers(self.text.content)

    @cached_property
    def homes(self) -> list[int]:
        """The sentence of each number."""
        return [self.text.sentence_at(number.start) for number in self.numbers]

    @cached_property
    def question(self) -> int:
        return question_of(self.text)

    @cached_property
    def stems(self) -> list[str]:
        """Each token's stem. All numbers share one, and punctuation has none."""
        numeric = {token for number in self.numbers for token in self.text.tokens_in(*number.place)}
        return [
            A_NUMBER if at in numeric else _stem(word.lower()) if word[0].isalnum() else ""
            for at, word in enumerate(self.text.words)
        ]

    @cached_property
    def terms(self) -> list[list[str]]:
        """Each sentence's stems."""
        return [[*filter(None, self.stems[held.start : held.stop])] for held in self.text.tokens_by_sentence]

    def unused_sentences(self, markup: Markup, labels: ExpressionLabels) -> list[bool]:
        marked = {self.text.sentence_at(span.start) for span in markup.spans if span.label == labels.unused_sentence}
        return [at in marked for at in range(len(self.text.sentences))]

    def unused_numbers(self, markup: Markup, labels: ExpressionLabels) -> list[bool]:
        return [*map(bool, covering(self.numbers, markup, labels.unused_number, labels.unused_sentence))]

    def prediction(
        self, scheme: Scheme, sentences: Sequence[float], numbers: Sequence[float], threshold: float
    ) -> Prediction:
        """Builds the markup from the probability that each sentence and each number is unused."""
        labels, text = labels_of(scheme), self.text
        asked = text.sentences[self.question]
        sure_of_question = 0.99 if "?" in text.quote([asked]) else 0.8
        unused = {at: chance for at, chance in enumerate(sentences) if at != self.question}
        chances: dict[SpanKey, float] = {(labels.question, (asked,)): sure_of_question}
        chances |= {(labels.unused_sentence, (text.sentences[at],)): chance for at, chance in unused.items()}
        taken = [key for key, chance in chances.items() if chance >= threshold or key[0] == labels.question]
        uncertainty = sum(min(chance, 1 - chance) for chance in chances.values())
        for number, home, chance in zip(self.numbers, self.homes, numbers, strict=True):
            spare, needed = ((label, (number.place,)) for label in (labels.unused_number, labels.used_number))
            chances |= {spare: chance, needed: 1 - chance}
            taken.append(spare if max(chance, unused.get(home, 0)) >= threshold else needed)
            uncertainty += min(chance, 1 - chance)
        builder = MarkupBuilder("model")
        for label, fragments in sorted(taken, key=lambda key: key[1]):
            if not scheme.label[label].retired:
                builder.span(label, *fragments, confidence=round(chances[label, fragments], 3))
        return Prediction(builder.build(), uncertainty, chances)
