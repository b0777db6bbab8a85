"""Overlapping spans and typed, directed links, and the methods of Hughes, Hastings and Britt."""

import json
from dataclasses import replace

import pytest
from msgspec.structs import replace as changed
from safetensors import SafetensorError

from annotator.corpus.errors import InputError
from annotator.corpus.scheme import LinkType
from annotator.corpus.scores import Tally, link_keys
from annotator.corpus.text import Text
from annotator.corpus.validation import validate
from mlbackend.learners import glove
from mlbackend.learners.catalogue import default_linker
from mlbackend.learners.contract import Example
from mlbackend.learners.links import graph, stacked
from mlbackend.learners.links.pairs import MAX_SPANS_APART, candidate_pairs
from mlbackend.learners.pipeline import Pipeline
from mlbackend.learners.spans import accurate, quick, window, window_features
from mlbackend.learners.spans.gru import GruTagger
from mlbackend.learners.spans.hmm import HiddenMarkovTagger
from mlbackend.learners.spans.tags import ScoredSpan, TagSet
from tests.helpers import SCHEME, markup
from tests.mlbackend.essays import CONNECTIVES, ESSAY_SCHEME, LABELS, THINGS, essays

WORDS = ["rising", "offshore", ".", *CONNECTIVES, *(word for words in THINGS.values() for word in words)]


@pytest.fixture
def setup(setup, monkeypatch, tmp_path_factory):
    monkeypatch.setattr(quick, "MIN_STEPS", 100)
    monkeypatch.setattr(accurate, "MIN_STEPS", 0)
    monkeypatch.setattr(accurate, "EPOCHS", 1)
    monkeypatch.setattr(graph, "MIN_STEPS", 100)
    monkeypatch.setattr(GruTagger, "shape", replace(GruTagger.shape, width=64, depth=1, epochs=14))
    vectors = tmp_path_factory.mktemp("glove") / "vectors.txt"
    vectors.write_text("".join(f"{word} {' '.join(str(int(word == one)) for one in WORDS * 4)}\n" for word in WORDS))
    return replace(setup, scheme=ESSAY_SCHEME, glove=vectors)


def reloaded(pipeline, learner, linker, folder):
    pipeline.save(folder)
    assert {path.suffix for path in folder.iterdir()} <= {".json", ".safetensors"}
    return Pipeline.load(learner, linker, folder, pipeline.setup)


def linking_f1(linker, examples):
    found = [(linker.link(one.text, changed(one.markup, links=())), one.markup) for one in examples]
    return sum((Tally.of(*(link_keys(marks, ESSAY_SCHEME) for marks in both)) for both in found), Tally()).f1


def test_quick_finds_overlapping_spans_and_their_links_in_a_long_essay(setup, tmp_path):
    linker = default_linker("quick", ESSAY_SCHEME)
    learnt, held_out = essays(40, sentences=2), essays(5, seed=1)
    pipeline = Pipeline.fit("quick", linker, learnt, replace(setup, held_out=held_out))
    scores = pipeline.evaluate(essays(10, seed=2, sentences=2))
    assert min(scores["spans"][label]["f1"] for label in LABELS) > 0.9 and scores["links"]["f1"] > 0.9
    assert max(scores["calibration_error"].values()) < 0.15

    (long,) = essays(1, seed=3, sentences=110)
    (found,) = reloaded(pipeline, "quick", linker, tmp_path).predict([long.text])
    assert [found] == pipeline.predict([long.text]) and not validate(found.markup, long.text, ESSAY_SCHEME)
    assert len(found.markup.spans) > 450 and all(span.key in found.chances for span in found.markup.spans)
    assert Tally.of(link_keys(found.markup, ESSAY_SCHEME), link_keys(long.markup, ESSAY_SCHEME)).f1 > 0.8
    assert len(pipeline.links.chances(long.text, long.markup)) < 2 * 4 * MAX_SPANS_APART * len(long.markup.spans)


def test_accurate_finds_overlapping_spans_and_loads_without_companions(setup, tmp_path, monkeypatch):
    monkeypatch.setattr(graph, "EPOCHS", 1)
    monkeypatch.setattr(quick, "MIN_STEPS", 66)
    monkeypatch.setattr(accurate, "TUNE_PANEL_FROM_SENTENCES", 16)
    linker, unseen = default_linker("accurate", ESSAY_SCHEME), essays(4, seed=2)
    pipeline = Pipeline.fit("accurate", linker, essays(16), setup)
    assert pipeline.evaluate(unseen)["spans"]["micro"]["f1"] > 0.9
    assert reloaded(pipeline, "accurate", linker, tmp_path).evaluate(unseen) == pipeline.evaluate(unseen)
    for file in tmp_path.glob("companion-*"):
        file.unlink()
    assert Pipeline.load("accurate", linker, tmp_path, setup).evaluate(unseen)["spans"]["micro"]["f1"] > 0.8


def test_on_few_sentences_accurate_is_the_panel_alone(setup, tmp_path):
    pipeline, texts = Pipeline.fit("accurate", "adjacent", essays(2), setup), [essays(1)[0].text]
    assert pipeline.spans.tuned is None and len(pipeline.spans.panel.companions) == 2
    assert reloaded(pipeline, "accurate", "adjacent", tmp_path).predict(texts) == pipeline.predict(texts)


def test_only_a_scheme_with_overlap_has_other_linkers():
    assert [default_linker(name, SCHEME) for name in ("quick", "accurate")] == ["logistic", "semantic"]


def test_sure_spans_overlap_and_rival_readings_do_not():
    text = Text.from_words([["a", "b", "c"]])

    def kept(scheme, *sure):
        candidates = [ScoredSpan(at, at + 2, 0, chance) for at, chance in enumerate(sure)]
        return len(TagSet(scheme).decide(text, candidates, layered=True).markup.spans)

    assert (kept(ESSAY_SCHEME, 0.9, 0.8), kept(ESSAY_SCHEME, 0.55, 0.45)) == (2, 1)
    assert kept(changed(ESSAY_SCHEME, overlap=False), 0.9, 0.8) == 1


def test_pairs_grow_with_the_spans_even_in_one_sentence():
    text = Text.from_words([["heat"] * 500])
    example = Example(text, markup(*(("HEAT", *token) for token in text.tokens)))
    assert 500 < len(candidate_pairs(example, ESSAY_SCHEME.links[0], ESSAY_SCHEME)) <= 500 * 2 * MAX_SPANS_APART


@pytest.mark.parametrize(
    ("learner", "linker", "least_spans", "least_links"),
    [
        ("window", "shift-reduce", 0.99, 0.9),
        ("gru", "word-tagger", 0.55, 0.3),
        ("perceptron", "stacked", 0.55, 0),
        ("commonest-label", "adjacent", 0.3, 0),
    ],
)
def test_the_papers_methods_learn_survive_saving_and_refuse_damage(
    setup, tmp_path, learner, linker, least_spans, least_links
):
    pipeline, unseen = Pipeline.fit(learner, linker, essays(64), setup), essays(12, seed=1, sentences=2)
    assert pipeline.evaluate(unseen)["spans"]["micro"]["f1"] > least_spans
    assert linking_f1(pipeline.links, unseen) >= least_links
    texts = [*(one.text for one in unseen), Text.from_words([["rising", "heat"] * 110, ["\u200b", "𝛼"]])]
    found = reloaded(pipeline, learner, linker, tmp_path).predict(texts)
    assert found == pipeline.predict(texts)
    assert not any(validate(one.markup, text, ESSAY_SCHEME) for one, text in zip(found, texts, strict=True))

    for file in list(tmp_path.iterdir()):
        whole = file.read_bytes()
        file.write_text(json.dumps([{"a": []}]))
        with pytest.raises((InputError, ValueError, SafetensorError)):
            Pipeline.load(learner, linker, tmp_path, setup)
        file.write_bytes(whole)


@pytest.mark.parametrize(
    ("learner", "linker"),
    [("window", "graph"), ("perceptron", "shift-reduce"), ("commonest-label", "stacked"), ("hmm", "word-tagger")],
)
def test_contexts_with_nothing_marked_are_enough_to_train_on(setup, tmp_path, learner, linker):
    (example,) = essays(1)
    pipeline = Pipeline.fit(learner, linker, [Example(Text.from_words([["Nothing"]]), markup())], setup)
    pipeline = reloaded(pipeline, learner, linker, tmp_path)
    assert not pipeline.links.link(example.text, example.markup).links
    assert learner == "hmm" or pipeline.predict([example.text])[0].markup.is_empty


def by_label(count):
    """Heat causes what follows it, and nothing else does."""
    for at in range(count):
        first, second = [("HEAT", "WIND"), ("WIND", "HEAT"), ("HEAT", "ALGAE"), ("ALGAE", "WIND")][at % 4]
        text = Text.from_words([[THINGS[first][0], "then", THINGS[second][0], str(at)]])
        links = [("causes", 0, 1)] * (first == "HEAT")
        yield Example(text, markup((first, *text.tokens[0]), (second, *text.tokens[2]), links=links))


@pytest.mark.parametrize("linker", ["stacked", "adjacent"])
def test_linkers_that_see_only_labels_learn_a_rule_of_labels(setup, linker):
    examples = list(by_label(48))
    assert linking_f1(Pipeline.fit("hmm", linker, examples[:40], setup).links, examples[40:]) == 1


def test_the_stacked_model_learns_from_a_tagger_that_has_not_seen_the_context(setup):
    texts = [Text.from_words([["a", f"word{at}"]]) for at in range(6)]
    examples = [Example(text, markup((label, *text.tokens[1]))) for text, label in zip(texts, LABELS, strict=True)]
    for example, found in zip(examples, stacked.out_of_fold(examples, replace(setup, learner="hmm")), strict=True):
        assert example.markup.spans[0].key not in {span.key for span in found.spans}
    seen = HiddenMarkovTagger.fit(examples, setup).predict(texts)
    assert [one.markup.spans[0].label for one in seen] == list(LABELS)


@pytest.mark.parametrize("linker", ["graph", "shift-reduce", "word-tagger", "logistic"])
def test_links_keep_to_limits_reach_and_symmetry(setup, linker, monkeypatch):
    monkeypatch.setattr(graph, "MIN_STEPS", 0)
    monkeypatch.setattr(GruTagger, "shape", replace(GruTagger.shape, epochs=3))
    kinds = (
        LinkType("causes", LABELS, LABELS, symmetric=True),
        LinkType("prevents", ("HEAT",), LABELS, limit=1, reach="sentence"),
    )
    scheme = changed(ESSAY_SCHEME, links=kinds)
    links, (long,) = Pipeline.fit("hmm", linker, essays(32), replace(setup, scheme=scheme)).links, essays(1, 1, 12)
    assert links.chances(long.text, long.markup)
    assert not validate(links.link(long.text, long.markup), long.text, scheme)


def test_a_model_takes_only_the_word_vectors_that_it_learnt_from(setup, tmp_path):
    Pipeline.fit("window", "adjacent", essays(4), setup).save(tmp_path)
    with pytest.raises(InputError, match="RUBRICATOR_GLOVE"):
        Pipeline.load("window", "adjacent", tmp_path, replace(setup, glove=None))
    Pipeline.fit("window", "adjacent", essays(4), replace(setup, glove=None)).save(tmp_path)
    assert Pipeline.load("window", "adjacent", tmp_path, setup).spans.setup.glove is None


def test_word_vectors_are_read_as_their_tools_write_them(tmp_path):
    (tmp_path / "good.vec").write_text("3 2\r\nthe 1 0 \r\n. . . 0 1\r\nHeat 1 1\r\n")
    vectors = glove.read_glove(tmp_path / "good.vec").of(["The", ". . .", "Heat", "unknown"])
    assert (vectors > 0).tolist() == [[True, False], [False, True], [True, True], [False, False]]
    (tmp_path / "short.txt").write_text("the 1 0\nheat 1\n")
    with pytest.raises(InputError, match=r"short\.txt, line 2"):
        glove.read_glove(tmp_path / "short.txt")
    with pytest.raises(InputError, match="can't be read"):
        glove.read_glove(tmp_path / "missing.txt")


def test_dependency_features_are_used_where_spacy_is_installed(setup, tmp_path, monkeypatch):
    if window_features.parser() is None:
        pytest.skip("spaCy and en_core_web_sm are not installed")
    tagger = window.WindowTagger.fit(essays(8), setup)
    assert "relation=ROOT" in tagger.columns
    tagger.save(tmp_path)
    monkeypatch.setattr(window, "parser", lambda: None)
    with pytest.raises(InputError, match="Install spaCy"):
        window.WindowTagger.load(tmp_path, setup)
