import pytest
from django.urls import reverse

from annotator.actions.handout import take_next
from annotator.jobs.queue import cancel
from annotator.models import Job, Suggestion
from annotator.queries.editor import editor_state
from mlbackend import loop, suggesting
from mlbackend.models import TrainedModel
from tests.helpers import PARSER, corpus, inline, load, plan, pool, run_jobs, submit


@pytest.fixture(autouse=True)
def no_encoder(settings, tmp_path):
    settings.ENCODER = str(tmp_path / "no-such-encoder")


def settle():
    """What the sweeper and the workers do, until nothing is due."""
    for _ in range(10):
        loop.start_due_work()
        if not Job.objects.filter(state="queued").exists():
            return
        run_jobs()
    pytest.fail("The loop never came to rest.")


def work(project, person, contexts):
    for _ in range(contexts):
        submit(take_next(project, person), inline(PARSER).markup)
    settle()
    return TrainedModel.objects.count()


def test_submissions_train_and_retrain_and_the_pages_tell_of_the_crf(project, first, lead, client):
    pool(project, 12)
    assert [work(project, first, contexts) for contexts in (4, 1, 2, 1)] == [0, 1, 1, 2]
    model = TrainedModel.objects.get(current=True)
    assert (model.number, model.learner, model.contexts) == (2, "crf", 8)
    state = editor_state(take_next(project, first))
    assert len(state["suggestion"].spans) == 4 and "a CRF on word features stands in" in state["model_note"]
    client.force_login(lead)
    assert b"a CRF on word features stands in" in client.get(reverse("model", args=[project.slug])).content


def test_held_out_contexts_are_only_scored_and_blind_ones_get_no_suggestion(project):
    load(project, corpus(*[PARSER] * 5, first=100), gold=True)
    load(project, corpus(PARSER, first=200), gold=True, split="dev")
    load(project, corpus(PARSER, PARSER, first=300), gold=True, split="test")
    pool(project, 10)
    plan(project, shared_percent=30)
    settle()
    model = TrainedModel.objects.get()
    assert (model.contexts, model.scores["contexts"]) == (5, 2)
    assert (Suggestion.objects.count(), Suggestion.objects.filter(context__blind=True).count()) == (7, 0)


def test_a_large_pool_is_scored_through_a_sample_that_is_topped_up(project, first, monkeypatch):
    for module in (loop, suggesting):
        monkeypatch.setattr(module, "SAMPLE", 4)
    load(project, corpus(*[PARSER] * 50, first=100), gold=True)
    pool(project, 20)
    settle()
    assert Suggestion.objects.count() == 4
    assert work(project, first, 3) == 1
    assert Suggestion.objects.count() == 4


def test_a_cancelled_training_waits_for_more_work(project, first):
    load(project, corpus(*[PARSER] * 5, first=100), gold=True)
    pool(project, 5)
    loop.start_due_work()
    cancel(Job.objects.get())
    assert [work(project, first, contexts) for contexts in (0, 3)] == [0, 1]
