"""Every learner and linker of the catalogue, on corpora that are small and regular enough to learn in seconds."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from sklearn.naive_bayes import BernoulliNB, GaussianNB

from annotator.corpus.text import Text
from annotator.corpus.validation import validate
from mlbackend.learners import fine_tuning
from mlbackend.learners.calibration import Platt, calibration_error
from mlbackend.learners.catalogue import PUBLISHED_LINKERS
from mlbackend.learners.contract import Example
from mlbackend.learners.encoder import token_vectors
from mlbackend.learners.links.classical import NaiveBayes
from mlbackend.learners.pipeline import Pipeline
from mlbackend.learners.spans import accurate, quick
from mlbackend.learners.spans.biaffine import Biaffine
from tests.helpers import OPEN_SCHEME, SCHEME, markup
from tests.mlbackend.projects import TOOLS, varied


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(quick, "MIN_STEPS", 60)
    monkeypatch.setattr(accurate, "MIN_STEPS", 0)


def reloaded(pipeline, learner, linker, folder):
    pipeline.save(folder)
    assert {path.suffix for path in folder.iterdir()} <= {".json", ".safetensors"}
    return Pipeline.load(learner, linker, folder, pipeline.setup)


@pytest.mark.parametrize("learner", ["hmm", "bilstm-crf", "biaffine", "accurate"])
def test_a_learner_generalises_and_survives_saving(setup, learner, tmp_path, monkeypatch):
    monkeypatch.setattr(Biaffine, "shape", replace(Biaffine.shape, width=48, depth=1, patience=2))
    pipeline = Pipeline.fit(learner, "logistic", varied(32), replace(setup, held_out=varied(4, seed=1)))
    unseen = varied(6, seed=2)
    assert pipeline.evaluate(unseen)["statements"]["f1"] > 0.8
    endless = Text.from_words([["The", "parser", "fails", "."] * 110, ["\u200b", "𝛼"]])
    texts = [*(example.text for example in unseen), endless]
    predictions = reloaded(pipeline, learner, "logistic", tmp_path).predict(texts)
    assert predictions == pipeline.predict(texts)
    assert not any(validate(found.markup, text, SCHEME) for found, text in zip(predictions, texts, strict=True))


@pytest.mark.parametrize("linker", ["logistic", "semantic", *PUBLISHED_LINKERS])
def test_a_linker_finds_the_rule_and_survives_saving(setup, linker, tmp_path):
    pipeline, unseen = Pipeline.fit("hmm", linker, varied(96), setup), varied(24, seed=1)
    score = pipeline.evaluate(unseen)["links"]["macro_f1"]
    assert (score > 0.6) == (linker != "most-frequent"), score
    assert reloaded(pipeline, "hmm", linker, tmp_path).evaluate(unseen) == pipeline.evaluate(unseen)


@pytest.mark.parametrize("linker", ["semantic", "svm-sbert", "nrtm"])
def test_a_linker_that_saw_no_pair_draws_no_link(setup, linker):
    pipeline, (example,) = Pipeline.fit("hmm", linker, [Example(Text.from_words([["No"]]), markup())], setup), varied(1)
    assert len(pipeline.links.link(example.text, example.markup).links) == 2


def test_biaffine_spans_nest_where_the_scheme_allows(setup):
    outer, inner = list(OPEN_SCHEME.label)[:2]

    def example(tool, other):
        text = Text.from_words([["See", "the", tool, "of", "a", other, "here"]])
        return Example(text, markup((outer, text.tokens[1][0], text.tokens[5][1]), (inner, *text.tokens[5])))

    learnt = [example(tool, other) for tool in TOOLS[:6] for other in TOOLS[:6]]
    tagger = Biaffine.fit(learnt, replace(setup, scheme=OPEN_SCHEME, held_out=[example(*TOOLS[6:])]))
    unseen = example(TOOLS[7], TOOLS[6])
    assert [span.key for span in tagger.predict([unseen.text])[0].markup.spans] == [
        span.key for span in unseen.markup.spans
    ]


def test_tuning_starts_from_the_frozen_vectors_and_reaches_only_the_upper_layers(setup):
    text = Text.from_words([["A", "short", "one"], ["antidisestablishment"] * 120 + ["end"]])
    encoder = fine_tuning.TunableEncoder(setup.encoder)
    vectors = torch.cat(encoder.vectors(encoder.prepare(text.sentence_words())))
    assert np.allclose(vectors.detach(), token_vectors([text], setup)[0], atol=0.01)
    vectors.square().sum().backward()
    learning = {name.split(".")[2] for name, weights in encoder.network.named_parameters() if weights.grad is not None}
    assert learning == {"1", "2", "3"}


@pytest.mark.parametrize("sparse", [True, False])
def test_naive_bayes_is_stored_as_weights_that_give_the_librarys_answers(setup, sparse):
    chance = np.random.default_rng(0)
    rows, linked = chance.random((40, 6)), chance.random(40) < 0.4
    rows = csr_array((rows > 0.5).astype(float)) if sparse else rows
    expected = (BernoulliNB if sparse else GaussianNB)().fit(rows, linked).predict_proba(rows)[:, 1]
    assert NaiveBayes().probabilities(NaiveBayes().fit(rows, linked, setup), rows) == pytest.approx(expected, abs=1e-5)


def test_calibration_mends_a_model_that_is_too_sure():
    chance = np.random.default_rng(0)
    odds = chance.normal(2, 2, 4000)
    trials = list(zip(1 / (1 + np.exp(-odds)), chance.random(4000) < 1 / (1 + np.exp(0.5 - odds / 2)), strict=True))
    platt = Platt.fit(trials[:2000])
    assert (platt.slope, platt.shift) == pytest.approx((0.5, -0.5), abs=0.1)
    assert calibration_error([(platt(sure), right) for sure, right in trials[2000:]]) < 0.04
    assert calibration_error(trials[2000:]) > 0.15
    assert Platt.fit([])(0.7) == 0.7 and Platt.fit([(0.6, True)] * 3)(0.6) < 0.85
