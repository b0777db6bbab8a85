import math
import os
import random
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
import torch

from annotator.corpus.scores import Scorer
from annotator.corpus.text import Text
from annotator.corpus.validation import validate
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.encoder import token_vectors
from mlbackend.learners.feature_cache import FeatureCache
from mlbackend.learners.pipeline import Pipeline
from mlbackend.learners.spans.linear_chain_crf import LinearChainCRF
from mlbackend.learners.spans.tags import ScoredSpan, TagSet
from tests.helpers import OPEN_SCHEME, PARSER, SCHEME, inline, markup
from tests.mlbackend.projects import examples


def test_the_chain_gives_the_probabilities_of_counting_every_tagging():
    torch.manual_seed(0)
    chain, scores = LinearChainCRF(5), torch.randn(1, 5, 5)
    chain.moves.data = torch.randn(5, 5)
    weights, spans = {}, Counter()
    for tags in product(range(5), repeat=4):
        if all(tag % 2 or not tag or before in (tag, tag - 1) for before, tag in zip((0, *tags), tags, strict=False)):
            moves = sum(chain.moves[a, b].item() for a, b in pairwise(tags))
            weights[tags] = math.exp(moves + sum(scores[0, at, tag].item() for at, tag in enumerate(tags)))
    total = sum(weights.values())
    for tags, weight in weights.items():
        for first in (at for at, tag in enumerate(tags) if tag % 2):
            stop = next((at for at in range(first + 1, 4) if tags[at] != tags[first] + 1), 4)
            spans[first, stop, tags[first] // 2] += weight / total

    padded, mask = torch.tensor([[1, 2, 0, 3, 0]]), torch.tensor([[True] * 4 + [False]])
    assert chain.loss(scores, padded, mask).item() == pytest.approx(-math.log(weights[1, 2, 0, 3] / total), abs=1e-4)
    found = {
        (one.first, one.stop, one.kind): one.confidence
        for one in chain.candidates(scores[0, :4].double().numpy(), 0.01)
    }
    assert tuple(chain.lattice(scores[0, :4].double().numpy()).viterbi()) == max(weights, key=weights.get)
    assert found == pytest.approx({span: chance for span, chance in spans.items() if chance >= 0.01}, abs=1e-5)


@pytest.mark.parametrize("scheme", [SCHEME, OPEN_SCHEME], ids=lambda scheme: scheme.name)
def test_any_candidates_make_valid_markup(scheme):
    chance, tags, text = random.Random(1), TagSet(scheme), inline(PARSER).text
    stretches = [
        (first, stop)
        for held in map(text.sentence_tokens, (0, 1))
        for first in held
        for stop in range(first + 1, min(first + 3, held.stop + 1))
    ]
    sizes = []
    for _ in range(300):
        candidates = [
            ScoredSpan(*chance.choice(stretches), chance.randrange(len(tags.kinds)), chance.random()) for _ in range(8)
        ]
        marks = tags.assemble(text, candidates, nested=chance.random() < 0.5)
        assert not validate(marks, text, scheme)
        sizes.append(len(marks.spans))
    assert max(sizes) > 3


def test_a_long_sentence_is_windowed_and_features_are_cached(setup):
    text = Text.from_words([["antidisestablishment"] * 300 + ["\u200b", "end"]])
    (vectors,) = token_vectors([text], setup)
    assert vectors.shape == (302, 384) and vectors[-1].any()
    steps = []
    cached = token_vectors([text], Setup(SCHEME, setup.encoder, setup.cache, progress=lambda *step: steps.append(step)))
    assert np.array_equal(cached[0], vectors) and not steps


def test_the_cache_drops_what_was_used_longest_ago(tmp_path):
    cache, texts = FeatureCache(tmp_path, ""), [Text.from_words([[word]]) for word in "abc"]
    for text in texts:
        cache.put(text, np.zeros(1000, np.int8))
    for age, text in enumerate(texts):
        os.utime(cache._path(text), (age, age))
    cache.get(texts[0])
    cache.prune(2500)
    assert [cache.get(text) is not None for text in texts] == [True, False, True]


@pytest.mark.parametrize("learner", ["quick", "crf"])
def test_a_learner_generalises_and_survives_saving(setup, learner, tmp_path):
    pipeline, unseen = (
        Pipeline.fit(learner, "logistic", examples("gold.txt", "model-a.txt"), setup),
        examples("gold-test.txt"),
    )
    assert pipeline.evaluate(unseen)["spans"]["micro"]["f1"] > 0.3
    pipeline.save(tmp_path)
    texts = [example.text for example in unseen]
    predictions = Pipeline.load(learner, "logistic", tmp_path, setup).predict(texts)
    assert predictions == pipeline.predict(texts)
    assert not any(validate(found.markup, text, SCHEME) for found, text in zip(predictions, texts, strict=True))
    assert any(link.type == "solved-by" for found in predictions for link in found.markup.links)


@pytest.mark.parametrize("learner", ["quick", "crf", "hmm"])
def test_contexts_with_nothing_marked_are_enough_to_train_on(setup, learner):
    text = Text.from_words([["Nothing"]])
    assert Pipeline.fit(learner, "logistic", [Example(text, markup())], setup).predict([text])[0].markup.is_empty


def test_scores_are_exact_match_counts():
    gold = inline("//A//RR //fails//S* and //b//RR //leaks//S .\nWe give \\\\c\\\\ .")
    found = inline("//A//RR //fails//S* //and b//RR //leaks//S* .\nWe give \\\\c\\\\ .").markup
    scorer = Scorer(SCHEME)
    scorer.add(gold.text, gold.markup, found, found)
    scores = scorer.as_json()
    assert (scores["spans"]["micro"]["f1"], scores["spans"]["ROOT"]["f1"], scores["statements"]["f1"]) == (
        0.8,
        0.5,
        0.5,
    )
    assert (scores["links"]["f1"], scores["links"]["macro_f1"]) == pytest.approx((2 / 3, 1 / 3))
    assert scores["spans"]["CONDITION"]["f1"] is None
