import json
import math
from io import StringIO
from itertools import combinations, product
from pkgutil import resolve_name

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from annotator.corpus.errors import InputError
from annotator.corpus.segmentation import segment
from annotator.corpus.validation import validate
from annotator.word_problems.learners.catalogue import RELEVANCE_LEARNERS
from annotator.word_problems.learners.relevance import boltzmann
from annotator.word_problems.learners.relevance.similarity import TermWeights, similarity
from mlbackend.learners.catalogue import LEARNERS
from mlbackend.learners.contract import Example, Setup
from tests.helpers import load, written
from tests.word_problems import WORD_PROBLEM, problems

WEIGHTS = [1.2, 0.3, 0.8, -0.4, -0.2, 0.5]


def sentences(count, seed=0):
    chance = np.random.default_rng(seed)
    alike = chance.random((count, count)) / 2
    return boltzmann.Sentences(chance.normal(size=count), (alike + alike.T) / 2, np.arange(count) < count - 1)


def test_the_weights_are_the_slides():
    terms = TermWeights.count([["cat", "the"], ["dog", "the"], ["cat"], *[["the"]] * 5])
    cat, dog = 2 * math.log(8 / 3), math.log(8 / 2)
    weights = terms.of(["cat", "cat", "dog", "the"])
    assert weights == pytest.approx({"cat": cat / math.hypot(cat, dog), "dog": dog / math.hypot(cat, dog), "the": 0})
    assert similarity(weights, terms.of(["dog"])) == pytest.approx(weights["dog"])


def test_exact_inference_is_the_slides_formula_summed_by_hand():
    given, (alpha1, alpha0, *betas) = sentences(5), WEIGHTS
    beta, total, mass = dict(zip([(1, 1), (1, 0), (0, 1), (0, 0)], betas, strict=True)), 0, np.zeros(5)
    for state in ((*free, 0) for free in product((0, 1), repeat=4)):
        energy = sum(alpha1 * score if on else alpha0 for score, on in zip(given.scores, state, strict=True))
        for i, j in combinations(range(5), 2):
            energy += beta[state[i], state[j]] * given.similarities[i, j] * given.scores[i] * given.scores[j]
        total, mass = total + math.exp(energy), mass + math.exp(energy) * np.array(state)
    assert boltzmann.marginals(given, WEIGHTS) == pytest.approx(mass / total)


def test_mean_field_comes_close_and_takes_over_for_long_problems():
    assert boltzmann.by_mean_field(sentences(11), WEIGHTS) == pytest.approx(
        boltzmann.exactly(sentences(11), WEIGHTS), abs=0.03
    )
    assert boltzmann.marginals(sentences(200), WEIGHTS).shape == (200,)


def test_the_machine_learns_the_weights_that_made_its_data():
    chance, data = np.random.default_rng(1), []
    for given in (sentences(6, seed) for seed in range(3000)):
        odds = np.exp(given.features(given.states()) @ WEIGHTS)
        data.append((given, chance.choice(given.states(), p=odds / odds.sum())))
    learnt = np.array(boltzmann.fit_weights(data))
    # Adding the same to every β changes no probability.
    learnt[2:] += np.mean(WEIGHTS[2:]) - learnt[2:].mean()
    assert learnt == pytest.approx(WEIGHTS, abs=0.3)


@pytest.mark.parametrize("name", RELEVANCE_LEARNERS)
def test_each_learner_finds_what_is_irrelevant_and_survives_its_files(name, setup, tmp_path):
    kind, own = resolve_name(LEARNERS[name].path), Setup(WORD_PROBLEM, setup.encoder, setup.cache)
    fitted = kind.fit([Example(one.text, one.markup) for one in problems(48)], own)
    fitted.save(tmp_path)
    unseen = problems(12, seed=1)
    texts = [*(one.text for one in unseen), segment("No numbers here"), segment("A cat has 3 toys. " * 230 + "Why?")]
    found = kind.load(tmp_path, own).predict(texts)
    assert found == fitted.predict(texts)
    assert [{span.key for span in one.markup.spans} for one in found[:12]] == [
        {span.key for span in one.markup.spans} for one in unseen
    ]
    assert not any(validate(one.markup, text, WORD_PROBLEM) for one, text in zip(found, texts, strict=True))
    few = kind.fit([Example(one.text, one.markup) for one in problems(1)], own).predict(texts[:1])
    assert "IRRELEVANT" not in {span.label for span in few[0].markup.spans}
    with pytest.raises(InputError, match="for word problems"):
        kind.fit([], setup)


def test_one_command_compares_the_steps(db, tmp_path):
    records = problems(40)
    load("sums", {"a.csv": written(records, "mawps", WORD_PROBLEM)[0]}, split="train")
    files = [tmp_path / "a", tmp_path / "b"]
    for path, part in zip(files, (records[:20], records[20:]), strict=True):
        path.write_text("\n".join(record.id for record in part))

    def run(*options):
        call_command(
            "irrelevance",
            "sums",
            "--learners",
            "svm",
            "bbr-joint",
            *options,
            stdout=(out := StringIO()),
            stderr=StringIO(),
        )
        return out.getvalue()

    figures = json.loads(run("--json", "--fold-files", *files))
    assert (figures["folds"], figures["sentences"]["support"]) == ([20, 20], 20)
    assert figures["sentences"]["scores"]["svm"]["f1"] > 0.8 and 0 < figures["sentences"]["p"][0]["p"] <= 1
    assert "5 folds of 40 problems, with 20 irrelevant sentences" in run()
    with pytest.raises(CommandError, match="listed twice"):
        run("--fold-files", files[0], tmp_path / ".." / tmp_path.name / "a")
