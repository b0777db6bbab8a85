"""Having each marked context judged by a model that learnt from the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from annotator.corpus.errors import InputError
from annotator.corpus.splits import folds
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.pipeline import Pipeline
from mlbackend.selection.policy import FEWEST_TO_SEARCH
from mlbackend.selection.suspicions import LEAST_CHANCE, Suspicion, suspicions

FOLDS = 5
_TEXTS_AT_ONCE = 64


def find_suspicions(
    examples: Sequence[Example], sources: Sequence[str], learner: str, linker: str, setup: Setup
) -> Iterator[tuple[int, list[Suspicion]]]:
    """Each example's position with what is doubted in it, fold by fold."""
    parts = folds(sources, [example.text.content for example in examples], FOLDS, setup.seed)
    if len(examples) < FEWEST_TO_SEARCH or len(parts) < 2:
        raise InputError(f"Looking for mistakes takes {FEWEST_TO_SEARCH} different marked contexts at least.")
    for number, judged in enumerate(parts):
        stage = setup.during(number / len(parts), (number + 1) / len(parts), f"Fold {number + 1} of {len(parts)}")
        left_out = set(judged)
        others = [example for at, example in enumerate(examples) if at not in left_out]
        model = Pipeline.fit(learner, linker, others, replace(stage, least_chance=LEAST_CHANCE))
        for start in range(0, len(judged), _TEXTS_AT_ONCE):
            chunk = judged[start : start + _TEXTS_AT_ONCE]
            for at, found in zip(chunk, model.spans.predict([examples[at].text for at in chunk]), strict=True):
                text, markup = examples[at].text, examples[at].markup
                yield at, suspicions(text, markup, found.chances, model.links.chances(text, markup), setup.scheme)
