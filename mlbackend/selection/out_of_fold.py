"""Having each marked context judged by a model that learnt from the others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from annotator.corpus.errors import InputError
from annotator.corpus.markup import SpanKey
from annotator.corpus.scores import LinkKey, link_keys
from annotator.corpus.splits import folds
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.pipeline import Pipeline
from mlbackend.selection.link_context import Linking, chances_given_neighbours
from mlbackend.selection.mistakes import LEAST_CHANCE, ProbableMistake, probable_mistakes
from mlbackend.selection.policy import FEWEST_TO_SEARCH

FOLDS = 4
# Two models are seldom confidently wrong in the same place, so each context is judged by the mean of this many.
ROUNDS = 2
_TEXTS_AT_ONCE = 64


def mistakes_out_of_fold(
    examples: Sequence[Example], sources: Sequence[str], learner: str, linker: str, setup: Setup
) -> list[list[ProbableMistake]]:
    """The probable mistakes in each example."""
    texts = [example.text.content for example in examples]
    parts = [part for round in range(ROUNDS) for part in folds(sources, texts, FOLDS, setup.seed + round)]
    if len(examples) < FEWEST_TO_SEARCH or len(parts) < 2 * ROUNDS:
        raise InputError(f"Looking for mistakes takes {FEWEST_TO_SEARCH} different marked contexts at least.")
    spans: list[defaultdict[SpanKey, float]] = [defaultdict(float) for _ in examples]
    links: list[defaultdict[LinkKey, float]] = [defaultdict(float) for _ in examples]
    for number, judged in enumerate(parts):
        stage = setup.during(number / len(parts), (number + 1) / len(parts), f"Model {number + 1} of {len(parts)}")
        stage = replace(stage, seed=setup.seed + number, least_chance=LEAST_CHANCE)
        for at, of_spans, of_links in _judge(examples, judged, learner, linker, stage):
            for span, chance in of_spans.items():
                spans[at][span] += chance / ROUNDS
            for link, chance in of_links.items():
                links[at][link] += chance / ROUNDS
    linkings = [
        Linking(example.text, chances, link_keys(example.markup, setup.scheme))
        for example, chances in zip(examples, links, strict=True)
    ]
    return [
        probable_mistakes(example.text, example.markup, of_spans, of_links, setup.scheme)
        for example, of_spans, of_links in zip(examples, spans, chances_given_neighbours(linkings), strict=True)
    ]


def _judge(
    examples: Sequence[Example], judged: list[int], learner: str, linker: str, setup: Setup
) -> Iterator[tuple[int, Mapping[SpanKey, float], Mapping[LinkKey, float]]]:
    left_out = set(judged)
    model = Pipeline.fit(learner, linker, [one for at, one in enumerate(examples) if at not in left_out], setup)
    for start in range(0, len(judged), _TEXTS_AT_ONCE):
        chunk = judged[start : start + _TEXTS_AT_ONCE]
        for at, found in zip(chunk, model.spans.predict([examples[at].text for at in chunk]), strict=True):
            yield at, found.chances, model.links.chances(examples[at].text, examples[at].markup)
