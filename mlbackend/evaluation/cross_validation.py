"""Hughes, Hastings and Britt's evaluation: folds by source, concepts scored word by word and links by sentence."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pkgutil import resolve_name
from typing import Any, NamedTuple, cast

import numpy as np

from annotator.corpus.errors import InputError
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import Tally, link_keys
from annotator.corpus.splits import folds
from mlbackend.evaluation.figures import CrossValidationFigures, MethodScores
from mlbackend.evaluation.measures import f1_interval
from mlbackend.evaluation.result_cache import ResultCache
from mlbackend.learners.catalogue import LEARNERS, LINKERS
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.links.shift_reduce import out_of_reach

# A method with early stopping holds out a tenth of its training folds.
_HELD_OUT_PARTS = 10

Items = Callable[[Example, Scheme], Iterable[Hashable]]


class Method(NamedTuple):
    learner: str
    linker: str = ""


def labelled_words(example: Example, scheme: Scheme) -> set[tuple[int, str]]:
    spans, text = example.markup.spans, example.text
    return {(token, span.label) for span in spans for part in span.fragments for token in text.tokens_in(*part)}


def sentence_links(example: Example, scheme: Scheme) -> set[tuple[int, str, str, str]]:
    """Each link by its type and its ends' labels. One across sentences counts in the later of them."""
    return {
        (example.text.sentence_at(max(source[0][0], target[0][0])), type, source_label, target_label)
        for type, (source_label, source), (target_label, target) in link_keys(example.markup, scheme)
    }


_CONCEPTS: dict[str, Items] = {
    "words": labelled_words,
    "exact": lambda example, _: (span.key for span in example.markup.spans),
}
_LINKS: dict[str, Items] = {
    "sentences": sentence_links,
    "exact": lambda example, scheme: link_keys(example.markup, scheme),
}


def parts_of(examples: Sequence[Example], sources: Sequence[str], count: int, seed: int) -> list[list[int]]:
    if len(parts := folds(sources, [example.text.content for example in examples], count, seed)) < count:
        raise InputError(f"{count} folds take at least {count} sources with different marked texts.")
    return parts


@dataclass(frozen=True)
class CrossValidation:
    examples: Sequence[Example]
    sources: Sequence[str]
    parts: list[list[int]]
    setup: Setup
    kept: ResultCache

    def figures(self, methods: Sequence[Method]) -> CrossValidationFigures:
        scheme = self.setup.scheme
        lost = [out_of_reach(example, scheme) for example in self.examples]
        links = [len(link_keys(example.markup, scheme)) for example in self.examples]
        return {
            "contexts": len(self.examples),
            "sources": len(set(self.sources)),
            "folds": [len(part) for part in self.parts],
            "by_source": sum(len({self.sources[at] for at in part}) for part in self.parts) == len(set(self.sources)),
            "seed": self.setup.seed,
            "concepts": [
                self._scores(Method(learner), _CONCEPTS)
                for learner in dict.fromkeys(method.learner for method in methods)
            ],
            "links": [
                self._scores(method, _LINKS) for method in dict.fromkeys(methods) if method.linker and scheme.relations
            ],
            "out_of_parsers_reach": {
                "links": sum(lost),
                "of_links": sum(links),
                "contexts": sum(map(bool, lost)),
                "of_contexts": sum(map(bool, links)),
            },
        }

    def _scores(self, method: Method, measures: dict[str, Items]) -> MethodScores:
        """Counts are pooled over the folds, and the interval resamples contexts."""
        scheme = self.setup.scheme
        marked = [
            (Example(self.examples[at].text, found), self.examples[at])
            for fold, part in enumerate(self.parts)
            for at, found in zip(part, self.marked_in(method, fold), strict=True)
        ]
        scores = {part: name for part, name in method._asdict().items() if name}
        for name, items in measures.items():
            tallies = [Tally.of(items(found, scheme), items(right, scheme)) for found, right in marked]
            counts = np.array([(one.matched, one.found, one.expected) for one in tallies], float)
            scores[name] = {**sum(tallies, Tally()).as_json(), "interval": f1_interval(counts)}
        return cast(MethodScores, scores)

    @cached_property
    def _done(self) -> dict[str, list[Markup]]:
        return {}

    def marked_in(self, method: Method, fold: int) -> list[Markup]:
        """The method's markup for a fold. A learner's spans are computed once, and shared by all its linkers."""
        name = f"{'+'.join(filter(None, method))}-seed{self.setup.seed}-fold{fold + 1}"
        if name not in self._done:
            self._done[name] = self.kept.result(name, list[Markup], partial(self._run, method, fold))
        return self._done[name]

    def _run(self, method: Method, fold: int) -> list[Markup]:
        texts = [self.examples[at].text for at in self.parts[fold]]
        if not method.linker:
            return [found.markup for found in self._fitted(method, fold).predict(texts)]
        spans, linker = self.marked_in(Method(method.learner), fold), self._fitted(method, fold)
        return [linker.link(text, markup) for text, markup in zip(texts, spans, strict=True)]

    def _fitted(self, method: Method, fold: int) -> Any:
        entry = LINKERS[method.linker] if method.linker else LEARNERS[method.learner]
        learnt = sorted(at for number, part in enumerate(self.parts) if number != fold for at in part)
        held_out: set[int] = set()
        if entry.stops_early or (entry.fits_learner and LEARNERS[method.learner].stops_early):
            sources, texts = [self.sources[at] for at in learnt], [self.examples[at].text.content for at in learnt]
            if len(inner := folds(sources, texts, _HELD_OUT_PARTS, self.setup.seed)) > 1:
                held_out = {learnt[at] for at in inner[-1]}
        doing = f"{method.linker or method.learner}, fold {fold + 1} of {len(self.parts)}"
        setup = replace(
            self.setup.during(0, 1, doing),
            held_out=[self.examples[at] for at in sorted(held_out)],
            learner=method.learner,
        )
        return resolve_name(entry.path).fit([self.examples[at] for at in learnt if at not in held_out], setup)
