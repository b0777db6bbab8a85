import json

import pytest
from django.core.management import CommandError, call_command

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import Record
from annotator.corpus.scores import Tally
from annotator.corpus.text import Text
from annotator.jobs.runner import Work
from annotator.models import Project
from mlbackend.actions import model_archive, storage, training
from mlbackend.evaluation.cross_validation import labelled_words, sentence_links
from mlbackend.learners.contract import Example
from mlbackend.learners.links import graph
from mlbackend.learners.spans.most_frequent import CommonestLabel
from tests.helpers import load, markup, written
from tests.mlbackend.essays import ESSAY_SCHEME, essays

METHODS = ["--methods", "commonest-label+shift-reduce", "commonest-label+adjacent", "hmm"]


@pytest.fixture
def study(db):
    """Ten sources of three contexts each. Each context ends in the name of its source and split."""
    records = []
    for at, example in enumerate(essays(40)):
        source, split = f"source{at // 3}", "train" if at < 30 else ("dev", "test")[at % 2]
        text = Text.from_words([[*example.text.words, source, split]])
        records.append(Record(f"c{at}", source, text, example.markup, split))
    load("Essays", {"essays.json": written(records, "spert", ESSAY_SCHEME)[0]}, scheme="auto", gold=True)
    return Project.objects.get(name="Essays")


def test_words_and_sentences_are_scored_as_the_paper_scores_them():
    text = Text.from_words([["a", "b", "c", "d"], ["e"]])
    spans = [("HEAT", 0, 3), ("WIND", 2, 3), ("WIND", 6, 7), ("ALGAE", 8, 9)]
    right = Example(text, markup(*spans, links=[("causes", 0, 1), ("causes", 0, 2), ("causes", 3, 0)]))
    found = Example(text, markup(("HEAT", 0, 1), ("WIND", 4, 7), links=[("causes", 0, 1), ("causes", 1, 0)]))
    assert Tally.of(labelled_words(found, ESSAY_SCHEME), labelled_words(right, ESSAY_SCHEME)) == Tally(2, 3, 5)
    assert sentence_links(right, ESSAY_SCHEME) == {(0, "causes", "HEAT", "WIND"), (1, "causes", "ALGAE", "HEAT")}
    assert Tally.of(sentence_links(found, ESSAY_SCHEME), sentence_links(right, ESSAY_SCHEME)) == Tally(1, 2, 2)


def test_folds_keep_sources_apart_leave_dev_and_test_alone_and_resume(study, tmp_path, monkeypatch):
    learnt, fit = [], CommonestLabel.fit

    def watched(examples, setup):
        learnt.append([tuple(example.text.words[-2:]) for example in examples])
        return fit(examples, setup)

    monkeypatch.setattr(CommonestLabel, "fit", watched)
    printed = call_command("cross-validate", "Essays", *METHODS, keep=tmp_path)
    assert "5 folds by source of 30 contexts from 10 sources" in printed and "can't reach 0 of 30 links" in printed
    assert [(len(ends), len(set(ends))) for ends in learnt] == [(24, 8)] * 5
    assert {split for ends in learnt for _, split in ends} == {"train"}

    figures = json.loads(call_command("cross-validate", "Essays", *METHODS, keep=tmp_path, json=True))
    assert len(learnt) == 5 and [row["learner"] for row in figures["concepts"]] == ["commonest-label", "hmm"]
    assert f"{figures['concepts'][1]['words']['f1']:.3f}" in printed
    assert figures["links"][0]["sentences"]["support"] == 30
    call_command("cross-validate", "Essays", *METHODS, keep=tmp_path, seed=1)
    assert len(learnt) == 10


def test_too_many_folds_and_unknown_methods_are_refused(study):
    with pytest.raises(CommandError, match="at least 99 sources"):
        call_command("cross-validate", "Essays", folds=99)
    with pytest.raises(CommandError, match="none of the linkers"):
        call_command("cross-validate", "Essays", "--methods", "hmm+crf")


def test_without_an_encoder_the_graph_linker_gives_way_too(study, no_encoder):
    model = training.train(study, Work())
    assert (model.learner, model.linker, model.encoder) == ("crf", "logistic", "")


def test_a_model_of_the_paper_travels_as_a_zip(study, tmp_path):
    model_archive.export_model(training.train(study, Work(), "perceptron", "shift-reduce"), tmp_path / "model.zip")
    assert model_archive.import_model("Other", tmp_path / "model.zip", "model.zip", Work()).linker == "shift-reduce"


def test_a_zip_whose_linker_does_not_fit_its_encoder_is_refused(study, tmp_path, monkeypatch):
    monkeypatch.setattr(graph, "EPOCHS", 1)
    model = training.train(study, Work(), "commonest-label", "graph")
    assert model.encoder
    narrow = graph.GraphNetwork(8, len(study.scheme.labels), len(study.scheme.relations))
    graph.GraphLinker([narrow], storage.project_setup(study, Work())).save(storage.folder_of(model))
    model_archive.export_model(model, tmp_path / "model.zip")
    with pytest.raises(InputError, match="weights are damaged"):
        model_archive.import_model("Other", tmp_path / "model.zip", "model.zip", Work())
