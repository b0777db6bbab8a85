"""Strategies, the held-out slice, verdicts, stopping advice and the statistics under them."""

import random

import numpy as np
import pytest
from scipy.stats import permutation_test

from annotator.corpus.markup import Markup
from annotator.corpus.splits import folds
from annotator.corpus.text import Text
from mlbackend.evaluation.measures import MICRO, all_measures
from mlbackend.evaluation.outcomes import ContextOutcome, outcome_of
from mlbackend.learners.contract import Prediction
from mlbackend.learners.pipeline import Pipeline
from mlbackend.selection.policy import HoldOutCandidate, choose_held_out, held_out_size
from mlbackend.selection.promotion import takes_over
from mlbackend.selection.savings import MeanPoint, reaching
from mlbackend.selection.simulation import Plan, simulate
from mlbackend.selection.stopping import Stage, advise
from mlbackend.selection.strategies import priorities
from tests.helpers import SCHEME
from tests.mlbackend.projects import examples, varied

NONE = (0, 0, 0)


def run(*right):
    """So many right of ten spans in each context."""
    return [ContextOutcome({"SIGNAL": (count, 10, 10)}, NONE, NONE, NONE, NONE, 10 - count, 10) for count in right]


def test_each_strategy_puts_its_own_kind_first():
    crowded = "beam search is slow and costly and greedy search errs " * 30
    contexts = [(crowded, 5.0), (crowded + "too", 4.9), ("tweets are noisy " * 40, 3.0), ("labels cost", 1.0)]
    scored = [(Text.from_words([words.split()]), Prediction(Markup(), doubt)) for words, doubt in contexts]
    orders = {
        name: np.argsort(priorities(name, scored))[::-1].tolist() for name in ("uncertainty", "diverse", "cost-aware")
    }
    assert orders["uncertainty"] == [0, 1, 2, 3]
    assert orders["diverse"] == [0, 2, 3, 1]
    assert orders["cost-aware"] == [3, 2, 0, 1]
    assert priorities("diverse", []) == []


def test_the_held_out_slice_is_blind_and_keeps_texts_and_sources_on_one_side():
    learnt = [HoldOutCandidate(0, "old paper", "known", True)]
    newcomers = [
        HoldOutCandidate(1, "a", "known", True),
        HoldOutCandidate(2, "b", "helped", False),
        HoldOutCandidate(3, "old paper", "new", True),
        HoldOutCandidate(4, "c", "twin", True),
        HoldOutCandidate(5, "c", "other", True),
        HoldOutCandidate(6, "d", "twin", True),
    ]
    assert [choose_held_out(newcomers, room, learnt) for room in (0, 1, 3, 9)] == [set(), {3}, {4, 5, 6}, {3, 4, 5, 6}]
    assert [held_out_size(contexts) for contexts in (4, 5, 20, 200, 5000)] == [0, 2, 5, 20, 60]


def test_folds_keep_sources_together_unless_there_is_only_one():
    texts = [str(at) for at in range(40)]
    by_source = folds([str(at // 4) for at in range(40)], texts, 5, 0)
    assert [len({at // 4 for at in part}) for part in by_source] == [2] * 5
    assert sorted(at for part in folds(["one"] * 40, texts, 5, 0) for at in part if len(part) == 8) == list(range(40))


def test_a_successor_gets_the_benefit_of_the_doubt_and_another_method_does_not():
    old, slightly, far = run(9, 7, 8, 6, 9, 8), run(8, 8, 7, 7, 9, 7), run(6, 5, 6, 4, 6, 6)

    def wins(new, successor):
        return takes_over(new, old, old_suggests=True, is_successor=successor).yes

    assert [wins(slightly, True), wins(slightly, False), wins(far, True), wins(old, False)] == [
        True,
        False,
        False,
        True,
    ]


def test_the_permutation_test_agrees_with_scipys():
    chance = random.Random(0)
    ours, theirs = ([chance.randint(low, 9) for _ in range(12)] for low in (5, 3))
    exact = permutation_test((ours, theirs), lambda a, b: np.mean(a) - np.mean(b), permutation_type="samples").pvalue
    assert 0.01 < exact < 0.5
    assert MICRO.p_value([run(*ours)], [run(*theirs)]) == pytest.approx(exact, abs=0.015)
    assert MICRO.p_value([run(*ours)], [run(*ours)]) == 1


def test_the_measures_give_the_scorers_figures(setup):
    pipeline, unseen = Pipeline.fit("hmm", "nb-bow", examples("gold.txt"), setup), examples("model-a.txt")
    outcomes, scores = [outcome_of(*one, SCHEME) for one in pipeline.attempt(unseen)], pipeline.evaluate(unseen)
    assert {measure.key: measure.of(outcomes) for measure in all_measures(SCHEME)} == pytest.approx(
        {f"label:{label}": scores["spans"][label]["f1"] for label in SCHEME.label}
        | {"micro": scores["spans"]["micro"]["f1"], "macro": scores["spans"]["macro"]["f1"]}
        | {"statements": scores["statements"]["f1"], "links": scores["links"]["f1"]}
        | {"linking": scores["links"]["macro_f1"]}
    )
    low, high = MICRO.interval(outcomes)
    assert 0 < low < MICRO.of(outcomes) < high < 1


@pytest.mark.parametrize(
    ("earlier", "latest", "human", "verdict"),
    [
        ([5, 6] * 2, [7, 8] * 2, None, "too early"),
        ([5, 6] * 10, [7, 8] * 10, 0.9, "go on"),
        ([5, 6] * 10, [7, 8] * 10, 0.7, "stop"),
        ([7, 8] * 10, [7, 8] * 10, None, "stop"),
        ([3, 9] * 10, [9, 3] * 10, None, "unclear"),
    ],
)
def test_advice_on_stopping(earlier, latest, human, verdict):
    advice = advise([Stage(100, run(*earlier)), Stage(200, run(*latest))], human)
    assert advice.verdict == verdict and advice.evidence


def test_a_simulation_follows_the_loops_schedule_and_counts_edits(setup):
    pool, plan = varied(30), Plan("uncertainty", "crf", "logistic", contexts=17, blind_percent=0)
    points = simulate(pool, [str(at) for at in range(30)], varied(10, seed=1), plan, setup)
    assert [point.contexts for point in points] == [5, 8, 11, 14, 17]
    first, last = points[0], points[-1]
    assert 5 * 4 <= first.edits <= 5 * 5 and first.corrections_from_scratch == 0
    assert last.corrections < last.corrections_from_scratch / 2 and last.f1 > 0.9
    assert simulate(pool, [str(at) for at in range(30)], varied(10, seed=1), plan, setup) == points


def test_where_a_curve_reaches_a_score():
    curve = [MeanPoint(contexts, 10 * contexts, f1, (f1, f1), None, None) for contexts, f1 in ((100, 0.6), (200, 0.8))]
    assert reaching(curve, 0.75) == pytest.approx((175, 1750))
    assert (reaching(curve, 0.5), reaching(curve, 0.9)) == ((100, 1000), None)
