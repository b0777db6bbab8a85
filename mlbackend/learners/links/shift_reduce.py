"""Hughes, Hastings and Britt's transition-based parser. Logistic regression chooses each move, as the oracle would."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import softmax
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import LinkType, Scheme
from annotator.corpus.scores import link_keys
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.links.pairs import Scored, ScoringLinker, can_join, linkable_spans
from mlbackend.learners.links.transitions import REDUCE, SHIFT, Arc, Move, State, oracle, reachable
from mlbackend.learners.spans.window_features import stem

INVERSE_PENALTY = 0.5
_MOST_WORDS = 8
_BIAS = "bias"
_NAMES, _WEIGHTS = "shift-reduce.json", "shift-reduce.safetensors"


class Parse:
    """The parser's state on one context."""

    def __init__(self, example: Example, scheme: Scheme) -> None:
        self.example, self.scheme, self.spans = example, scheme, linkable_spans(example, scheme)
        self.state = State(len(self.spans))
        self.held = [example.text.tokens_in(span.start, span.end) for span in self.spans]
        self.sentences = [example.text.sentence_at(span.start) for span in self.spans]
        self.linked: defaultdict[int, dict[str, None]] = defaultdict(dict)

    def gold(self) -> list[Arc]:
        """The markup's links as arcs, leaving out any that the linkers are not allowed to draw."""
        numbers = {span.key: number for number, span in enumerate(self.spans)}
        keys = link_keys(self.example.markup, self.scheme)
        arcs = (
            Arc(type, numbers[one], numbers[other]) for type, one, other in keys if one in numbers and other in numbers
        )
        return [arc for arc in arcs if can_join(*self.link_of(arc), self.example.text)]

    def link_of(self, arc: Arc) -> tuple[LinkType, Span, Span]:
        return self.scheme.relations[arc.type], self.spans[arc.source], self.spans[arc.target]

    def allows(self, move: Move) -> bool:
        if not self.state.allows(move):
            return False
        return not move.type or can_join(*self.link_of(self.state.arc_of(move)), self.example.text)

    def make(self, move: Move) -> None:
        if move.type:
            arc = self.state.arc_of(move)
            self.linked[arc.source][f"{move.action} {arc.type} from"] = None
            self.linked[arc.target][f"{move.action} {arc.type} to"] = None
        self.state.make(move)

    def features(self) -> Iterator[str]:
        """The features of the current state. The stack must not be empty."""
        stack, front = self.state.stack, self.state.next
        top, under = stack[-1], stack[-2] if len(stack) > 1 else -1
        labels = f"{self._label(top)}>{self._label(front)}"
        apart = min(self.sentences[front] - self.sentences[top], 3)
        between = range(self.held[top].stop, self.held[front].start)
        joined = [
            f"{type} {source == top}"
            for type in self.scheme.relations
            for source, target in ((top, front), (front, top))
            if Arc(type, source, target) in self.state.arcs
        ]
        yield from (_BIAS, f"top={self._label(top)}", f"next={self._label(front)}", f"labels={labels}")
        for fact in (
            f"under={self._label(under)}",
            f"then={self._label(front + 1)}",
            f"sentences={apart}",
            f"spans={min(front - top, 4)}",
            f"gap={min(len(between), 16).bit_length()}",
            f"joined={joined}",
            f"ends-sentence={self.sentences[front + 1 : front + 2] != [self.sentences[front]]}",
            *(f"top-has={link}" for link in self.linked[top] or ["none"]),
            *(f"next-has={link}" for link in self.linked[front] or ["none"]),
            *(f"between={word}" for word in self._stems(between)),
        ):
            # The features say whether the two spans are joined already, since the right move then differs.
            yield from (fact, f"{fact},{labels},{bool(joined)}")
        for name, held in (("top", self.held[top]), ("next", self.held[front])):
            yield from (f"{name}-word={word},{bool(joined)}" for word in self._stems(held))
            yield from (f"{name}-before={word}" for word in self._stems(range(max(held.start - 1, 0), held.start)))
            yield from (f"{name}-after={word}" for word in self._stems(range(held.stop, held.stop + 1)))

    def _label(self, number: int) -> str:
        return self.spans[number].label if 0 <= number < len(self.spans) else ""

    def _stems(self, held: range) -> Iterable[str]:
        words = self.example.text.words[held.start : min(held.stop, held.start + _MOST_WORDS)]
        return dict.fromkeys(map(stem, words))


def out_of_reach(example: Example, scheme: Scheme) -> int:
    """How many of its links the best sequence of moves leaves out."""
    return len(link_keys(example.markup, scheme)) - len(reachable(Parse(example, scheme).gold()))


class _Names(msgspec.Struct):
    moves: list[Move]
    features: list[str]


class ShiftReduceLinker(ScoringLinker):
    def __init__(self, names: _Names, weights: np.ndarray, setup: Setup) -> None:
        self.names, self.weights, self.setup = names, weights, setup
        self.rows = {feature: row for row, feature in enumerate(names.features)}
        known = all(move in (SHIFT, REDUCE) or move.type in setup.scheme.relations for move in names.moves)
        if not known or weights.shape != (len(names.features), len(names.moves)):
            raise ValueError("The weights don't fit the parser's moves.")

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        states, moves = [], []
        for done, example in enumerate(examples):
            setup.progress("Learning the links", done / len(examples))
            parse = Parse(example, setup.scheme)
            for move in oracle(len(parse.spans), parse.gold()):
                if parse.state.stack:
                    states.append(dict.fromkeys(parse.features(), 1))
                    moves.append(move)
                parse.make(move)
        if len(known := sorted(set(moves))) < 2:
            return cls(_Names([], []), np.zeros((0, 0)), setup)
        vectoriser, classifier = (
            DictVectorizer(),
            LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, max_iter=500),
        )
        weights = classifier.fit(vectoriser.fit_transform(states), [known.index(move) for move in moves]).coef_
        # With two classes, scikit-learn stores weights only for the second.
        weights = np.pad(weights, ((len(known) - len(weights), 0), (0, 0)))
        return cls(_Names(known, vectoriser.feature_names_), np.ascontiguousarray(weights.T, np.float32), setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        names = msgspec.json.decode((folder / _NAMES).read_bytes(), type=_Names)
        return cls(names, load_file(folder / _WEIGHTS)["weights"], setup)

    def save(self, folder: Path) -> None:
        (folder / _NAMES).write_bytes(msgspec.json.encode(self.names))
        save_file({"weights": self.weights}, folder / _WEIGHTS)

    def scored(self, text: Text, markup: Markup) -> Iterator[Scored]:
        """The links of the one parse that it makes, each with the probability of its move."""
        parse = Parse(Example(text, markup), self.setup.scheme)
        while not parse.state.is_final:
            move, sure = self._choose(parse) if parse.state.stack else (SHIFT, 1.0)
            if move.type:
                yield sure, *parse.link_of(parse.state.arc_of(move))
            parse.make(move)

    def _choose(self, parse: Parse) -> tuple[Move, float]:
        if not (allowed := [at for at, move in enumerate(self.names.moves) if parse.allows(move)]):
            return SHIFT, 1.0
        scores = self.weights[[self.rows[one] for one in parse.features() if one in self.rows]].sum(0)
        chances = softmax(scores[allowed])
        return self.names.moves[allowed[chances.argmax()]], float(chances.max())

    def likely(self, scored: list[Scored]) -> list[Scored]:
        return scored
