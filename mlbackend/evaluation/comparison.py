"""Methods side by side on the same contexts, as in Heffernan and Teufel's Tables 3 to 5."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from statistics import mean, stdev

import numpy as np

from annotator.corpus.markup import Markup
from mlbackend.evaluation.figures import ComparisonFigures, MeasureComparison, SeedScores
from mlbackend.evaluation.measures import LINKING, F1Measure, Run, span_measures
from mlbackend.evaluation.outcomes import ContextOutcome, outcome_of
from mlbackend.evaluation.result_cache import ResultCache
from mlbackend.learners.catalogue import LEARNERS, LINKERS
from mlbackend.learners.contract import Example, Setup


@dataclass(frozen=True)
class MethodComparison:
    learnt: Sequence[Example]
    scored_on: Sequence[Example]
    setup: Setup
    seeds: int
    kept: ResultCache

    def compare(self, learners: Sequence[str], linkers: Sequence[str]) -> ComparisonFigures:
        scheme = self.setup.scheme
        marking = {name: self._runs(name) for name in learners}
        linking = {name: self._runs(name) for name in linkers if scheme.relations}
        return {
            "contexts": len(self.scored_on),
            "seeds": self.seeds,
            "marking": [_compared(measure, marking) for measure in span_measures(scheme)] if marking else [],
            "linking": _compared(LINKING, linking) if linking else None,
            "confusion": {name: _confusion(runs) for name, runs in linking.items()},
        }

    def _runs(self, name: str) -> list[Run]:
        seeds = range(self.seeds if (LINKERS.get(name) or LEARNERS[name]).random else 1)
        return [
            self.kept.result(f"{name}-{seed}", list[ContextOutcome], partial(self._run, name, seed)) for seed in seeds
        ]

    def _run(self, name: str, seed: int) -> list[ContextOutcome]:
        setup = replace(self.setup.during(0, 1, f"{name}, seed {seed}"), seed=seed)
        model = resolve_name((LINKERS.get(name) or LEARNERS[name]).path).fit(self.learnt, setup)
        if name in LINKERS:
            marked = [(Markup(), model.link(case.text, case.markup)) for case in self.scored_on]
        else:
            marked = [(found.markup, Markup()) for found in model.predict([case.text for case in self.scored_on])]
        return [outcome_of(case, *both, setup.scheme) for case, both in zip(self.scored_on, marked, strict=True)]


def _compared(measure: F1Measure, methods: dict[str, list[Run]]) -> MeasureComparison:
    def over_seeds(runs: list[Run]) -> SeedScores:
        scores = [score for run in runs if (score := measure.of(run)) is not None]
        spread = stdev(scores) if len(scores) > 1 else None
        return {"mean": mean(scores) if scores else None, "spread": spread, "runs": scores}

    return {
        "title": measure.title,
        "f1": {name: over_seeds(runs) for name, runs in methods.items()},
        "p": measure.pairwise_tests(methods),
    }


def _confusion(runs: list[Run]) -> list[list[float]]:
    """Rows are the gold and columns the prediction, with "not linked" first. Counts are means over the seeds."""
    counts = np.mean([LINKING.counts(run).sum(0) for run in runs], axis=0).tolist()
    linked, _, truly_linked, unlinked, _, truly_unlinked = counts
    return [[unlinked, truly_unlinked - unlinked], [truly_linked - linked, linked]]
