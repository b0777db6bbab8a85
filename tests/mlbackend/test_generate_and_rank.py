import random
from dataclasses import replace
from fractions import Fraction
from io import StringIO

import pytest
import torch
from django.core.management import call_command

from annotator.corpus.answers import normalize_answer
from annotator.corpus.errors import InputError
from annotator.corpus.segmentation import segment
from annotator.jobs.runner import Work
from annotator.models import Suggestion
from annotator.word_problems.arithmetic.parsing import parse
from annotator.word_problems.arithmetic.trees import Slot, in_infix, value_of
from annotator.word_problems.learners.generate_and_rank import bank
from annotator.word_problems.learners.generate_and_rank.beam_search import beam_search
from annotator.word_problems.learners.generate_and_rank.learner import GenerateAndRank
from annotator.word_problems.learners.generate_and_rank.network import Network
from annotator.word_problems.learners.generate_and_rank.problems import MaskedProblem, Symbols, solved_among
from mlbackend.actions import model_archive, storage, training
from mlbackend.learners.contract import Example, Setup
from mlbackend.queries.learning import current_model
from tests.helpers import fresh, load, written
from tests.mlbackend.projects import settle
from tests.word_problems import SOLUTION, WORD_PROBLEM, problem, problems

EXAMPLES = [Example(one.text, one.markup) for one in problems(96)]


@pytest.fixture
def own(tiny_generator, tmp_path):
    return Setup(WORD_PROBLEM, "", tmp_path, generator=tiny_generator)


def test_numbers_are_mapped():
    mapped = MaskedProblem.of(segment("Of 1,200 cups, 15% and 3/4 break."))
    assert mapped.masked == "Of NUM0 cups, NUM1% and NUM2 break."
    assert [mapped.masked[slice(*place)] for place in mapped.places] == ["NUM0", "NUM1", "NUM2"]
    assert mapped.wording == MaskedProblem.of(segment("of 7 cups , 8 % and 9 break .")).wording


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (bank.swap, {"NUM2 / (NUM0 - NUM1)", "(NUM1 - NUM0) / NUM2"}),
        (bank.delete, {"NUM0 - NUM1", "NUM0 / NUM2", "NUM1 / NUM2"}),
        (bank.edit, {"(NUM0 - NUM1) * NUM2", "(NUM0 + NUM1) / NUM2", "(NUM0 - NUM1) / NUM0"}),
        (bank.expand, {"(NUM0 - NUM1) / (NUM2 + NUM0)", "(NUM0 - NUM0 * NUM1) / NUM2"}),
    ],
)
def test_each_disturbance(change, expected):
    tree, chance = parse("(NUM0 - NUM1) / NUM2"), random.Random(0)
    made = {in_infix(one) for _ in range(100) for one in bank.disturbed(tree, change, [Slot(0)], chance)}
    assert made == expected if change in (bank.swap, bank.delete) else made > expected
    assert in_infix(tree) not in made


def test_the_bank_is_labelled_by_value():
    record = problem("Add 2 and 2 to 0.", "NUM0 + NUM1")
    [solved] = solved_among([Example(record.text, record.markup)], SOLUTION)
    generated = [*map(parse, ["NUM0 + NUM1", "NUM0 * NUM1", "NUM0 - NUM1", "NUM0 / NUM2"])]
    built = bank.Bank.build(solved, generated, Symbols([]), random.Random(0))
    assert built.generated == [(generated[1], True), (generated[2], False)]
    assert built.disturbed and all(
        right == (value_of(tree, solved.problem.numbers) == 4) for tree, right in built.disturbed
    )


@torch.no_grad()
def test_the_cached_search_orders_as_a_full_pass_does(tiny_generator):
    torch.manual_seed(0)
    network = Network(tiny_generator, Symbols([Fraction(1)])).eval()
    given = [MaskedProblem.of(example.text) for example in EXAMPLES[:2]]
    for one, trees in zip(given, beam_search(network, network.read(given), 8), strict=True):
        assert len(set(trees)) == 8
        valued = [
            tree
            for tree in trees
            if normalize_answer(SOLUTION, in_infix(tree), segment("2 3 5"[: 2 * len(one.numbers)]))[0] == "="
        ]
        chances = network(network.read([one] * len(valued)), [one] * len(valued), valued)[0].tolist()
        assert len(valued) > 4 and chances == pytest.approx(sorted(chances, reverse=True), abs=1e-4)


def test_it_learns_to_generate_and_to_rank_and_survives_its_files(own, tmp_path):
    said = []
    model = GenerateAndRank.fit(EXAMPLES, replace(own, epochs=80, progress=lambda doing, done: said.append(doing)))
    assert len({doing for doing in said if doing.startswith("Building the expression bank")}) == 48
    unseen = solved_among([Example(one.text, one.markup) for one in problems(24, seed=1)], SOLUTION)
    found = model.candidates([one.problem for one in unseen])
    for score in ("generated", "ranked", "both"):
        firsts = [max(candidates, key=lambda one, score=score: getattr(one, score)) for candidates in found]
        assert sum(first.value == one.value for first, one in zip(firsts, unseen, strict=True)) >= 20, score

    model.save(tmp_path)
    texts = [EXAMPLES[0].text, segment("No numbers."), segment("It has 1 cat. " * 200)]
    best, *nothing = GenerateAndRank.load(tmp_path, own).answer(texts)
    assert [best, *nothing] == model.answer(texts) and nothing == [None, None]
    values = [normalize_answer(SOLUTION, one.value, texts[0]) for one in (best, *best.alternatives)]
    assert len(set(values)) == 4 and best.origin == "model" and best.confidence > best.alternatives[0].confidence


def interrupted(setup, examples, at):
    def progress(doing, done):
        if at in doing:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        GenerateAndRank.fit(examples, replace(setup, progress=progress))


def epochs_run(setup, examples):
    said = []
    model = GenerateAndRank.fit(examples, replace(setup, progress=lambda doing, done: said.append(doing)))
    model.save(setup.cache)
    return model, sorted({int(doing.split()[-3]) for doing in said if "epoch" in doing})


def test_training_resumes_from_its_last_epoch_and_ends_the_same(own):
    setup, examples = replace(own, epochs=4), EXAMPLES[:32]
    whole, _ = epochs_run(setup, examples)
    interrupted(setup, examples, "rank, epoch 3")
    resumed, epochs = epochs_run(setup, examples)
    assert epochs == [3, 4]
    assert all(map(torch.equal, whole.network.trained().values(), resumed.network.trained().values()))
    assert not list((own.cache / "checkpoints").iterdir())


def test_it_resumes_with_a_few_more_problems_but_never_with_fewer(own):
    setup = replace(own, epochs=2)
    interrupted(setup, EXAMPLES[:32], "epoch 2")
    assert epochs_run(setup, EXAMPLES[1:32])[1] == [1, 2]
    assert epochs_run(setup, EXAMPLES[:35])[1] == [2]


def project_of(size):
    return load("sums", {"a.csv": written(problems(size), "mawps", WORD_PROBLEM)[0]}, split="train").project


def test_the_loop_suggests_expressions_and_hands_out_the_doubtful_first(db, settings, tiny_generator, tmp_path):
    settings.GENERATOR = tiny_generator
    project = project_of(96)
    project.rounds.update(shared_percent=0)
    type(project).objects.update(blind_percent=0)
    known, odd = problems(1, seed=5)[0].text.content, "Why 3 then 4, 5 or 6?"
    load(fresh(project), {"new.txt": f"{known}\n\n{odd}"}, split="train")
    load(fresh(project), {"b.csv": written(problems(12, seed=2), "mawps", WORD_PROBLEM)[0]}, split="test")
    settle()
    model = current_model(project)
    assert (model.learner, model.suggests, model.fallback) == ("relevance", True, "")
    doubtful, sure = Suggestion.objects.order_by("-context__priority")
    assert (sure.context.content, sure.markup.answers["solution"].value) == (known, "NUM0 + NUM1")
    assert doubtful.markup.answers["solution"].confidence < sure.markup.answers["solution"].confidence

    call_command("evaluate", "sums", "--split", "test", stdout=(out := StringIO()), stderr=StringIO())
    assert all(words in out.getvalue() for words in ("Answers", "Generator", "Operators: 1", "The ranker mends"))
    model_archive.export_model(model, tmp_path / "model.zip")
    shared = model_archive.import_model("elsewhere", tmp_path / "model.zip", "model.zip", Work())
    assert (
        storage.load(shared, Work()).predict([sure.context.text])[0].markup.answers["solution"].value == "NUM0 + NUM1"
    )


def test_without_downloads_the_loop_still_runs_but_a_named_model_must_exist(db, no_encoder, tmp_path):
    project = project_of(30)
    model = training.train(project, Work())
    assert model.learner == "svm-joint" and model.suggests
    assert "stands in" in model.fallback and "no expressions are suggested" in model.fallback
    with pytest.raises(InputError, match="could not be downloaded, or is no such model"):
        training.train(project, Work(), "svm", generator=str(tmp_path / "missing"))
