"""Scores sentences by cue phrases, until there is a model to do it."""

from collections.abc import Callable, Sequence

import regex

from annotator.corpus.scheme import Focus
from annotator.corpus.text import Text

# For each sentence, the probabilities that it is of the focus's `holds` kind and of its `ends` kind.
SentenceScores = list[tuple[float, float]]
SentenceScorer = Callable[[Text], SentenceScores]
LIKELY = 0.5

_PIECE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{M}\d]+|[^\s,]")


def cue_scorer(focus: Focus) -> SentenceScorer:
    """One cue makes a sentence likely, and each further one more so."""
    holds, ends = _counter(focus.holds.cues), _counter(focus.ends.cues)

    def score(text: Text) -> SentenceScores:
        sentences = (_spaced(text.content[start:end]) for start, end in text.sentences)
        return [(1 - 0.4 ** holds(sentence), 1 - 0.4 ** ends(sentence)) for sentence in sentences]

    return score


def _spaced(text: str) -> str:
    """Normalises case, spacing and commas, so that a cue matches both running and tokenised text."""
    pieces = _PIECE.findall(text.casefold().replace("’", "'"))
    return f" {' '.join(pieces)} "


def _counter(cues: Sequence[str]) -> Callable[[str], int]:
    phrases = {_spaced(cue[:-1]).rstrip() if cue.endswith("*") else _spaced(cue) for cue in cues}
    return lambda sentence: sum(phrase in sentence for phrase in phrases)
