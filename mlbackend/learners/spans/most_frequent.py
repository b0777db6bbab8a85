"""The trivial baseline for spans: each word gets the label that it had most often, and a run of one label is a span."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Self

import msgspec

from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Prediction, Setup
from mlbackend.learners.spans.tags import ScoredSpan, TagSet

_NO_KIND = -1
_WORDS = "commonest-label.json"

# For each word that is usually in a span: its commonest kind, and how often it had that kind.
Lexicon = dict[str, tuple[int, float]]


class CommonestLabel:
    def __init__(self, lexicon: Lexicon, setup: Setup) -> None:
        self.lexicon, self.tags = lexicon, TagSet(setup.scheme)
        if not all(0 <= kind < len(self.tags.kinds) and 0 < share <= 1 for kind, share in lexicon.values()):
            raise ValueError("A word has a label that the scheme lacks, or a share that is none.")

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        tags = TagSet(setup.scheme)
        counts: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for example in examples:
            flat = (tag for row in tags.encode(example.text, example.markup) for tag in row)
            for word, tag in zip(example.text.words, flat, strict=True):
                counts[word.lower()][(tag - 1) // 2] += 1
        commonest = ((word, *kinds.most_common(1)[0], kinds.total()) for word, kinds in counts.items())
        return cls({word: (kind, times / total) for word, kind, times, total in commonest if kind != _NO_KIND}, setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        return cls(msgspec.json.decode((folder / _WORDS).read_bytes(), type=Lexicon), setup)

    def save(self, folder: Path) -> None:
        (folder / _WORDS).write_bytes(msgspec.json.encode(self.lexicon))

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        return [self.tags.decide(text, runs, runs) for text in texts for runs in [list(self._runs(text))]]

    def _runs(self, text: Text) -> Iterator[ScoredSpan]:
        first = 0
        for words in text.sentence_words():
            entries = (self.lexicon.get(word.lower(), (_NO_KIND, 0.0)) for word in words)
            for kind, run in groupby(entries, key=lambda entry: entry[0]):
                shares = [share for _, share in run]
                if kind != _NO_KIND:
                    yield ScoredSpan(first, first + len(shares), kind, min(shares))
                first += len(shares)
