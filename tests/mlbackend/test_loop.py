import random

import pytest
from django.urls import reverse
from msgspec.structs import replace

from annotator.actions.agreement import compute_report
from annotator.actions.assignments import assign_next
from annotator.actions.schemes import add_version
from annotator.jobs.queue import cancel
from annotator.jobs.runner import Work
from annotator.models import Assignment, Context, Job, Suggestion
from annotator.queries.agreement import BLIND, scope_named
from annotator.queries.editor import editor_state
from mlbackend.actions import current_model, loop, suggesting
from mlbackend.actions.model_report import build_report
from mlbackend.models import Placement, TrainedModel
from mlbackend.queries.learning import learning_of
from tests.helpers import PARSER, PLAIN, corpus, fresh, load, markup, plan, pool, run_jobs, submit
from tests.mlbackend.projects import gold, settle, unlearnable, varied_bodies, work

pytestmark = pytest.mark.usefixtures("no_encoder")


def test_submissions_train_and_retrain_and_the_pages_tell_of_the_crf(project, first, lead, client):
    pool(project, 12)
    assert [work(project, first, contexts) for contexts in (4, 1, 2, 1)] == [0, 1, 1, 2]
    model = TrainedModel.objects.get(current=True)
    assert (model.number, model.learner, model.contexts) == (2, "crf", 8)
    state = editor_state(assign_next(project, first))
    assert len(state["suggestion"].spans) == 4 and "a CRF on word features stands in" in state["model_note"]
    client.force_login(lead)
    assert b"a CRF on word features stands in" in client.get(reverse("model", args=[project.slug])).content


def test_held_out_contexts_are_only_scored_and_blind_ones_get_no_suggestion(project):
    load(project, gold(5), gold=True)
    load(project, corpus(PARSER, first=200), gold=True, split="dev")
    load(project, corpus(PARSER, PARSER, first=300), gold=True, split="test")
    pool(project, 10)
    plan(project, shared_percent=30)
    settle()
    model = TrainedModel.objects.get()
    assert (model.contexts, model.scores["contexts"]) == (5, 2)
    assert (Suggestion.objects.count(), Suggestion.objects.filter(context__blind=True).count()) == (7, 0)


def test_a_large_pool_is_scored_through_a_sample_that_is_topped_up(project, first, monkeypatch):
    current_model.change_learning(project, strategy="random")
    for module in (loop, suggesting):
        monkeypatch.setattr(module, "SAMPLE", 4)
    load(project, gold(50), gold=True)
    pool(project, 20)
    settle()
    assert Suggestion.objects.count() == 4
    assert work(project, first, 3) == 1
    assert Suggestion.objects.count() == 4


def test_a_cancelled_training_waits_for_more_work(project, first):
    load(project, gold(5), gold=True)
    pool(project, 5)
    loop.start_due_work()
    cancel(Job.objects.get())
    assert [work(project, first, contexts) for contexts in (0, 3)] == [0, 1]


def test_a_model_that_saves_no_work_stays_silent_until_a_lead_vouches_for_it(project, first):
    load(project, unlearnable(9), gold=True)
    pool(project, 3)
    settle()
    model = TrainedModel.objects.get()
    assert (model.current, model.suggests, Suggestion.objects.count()) == (True, False, 0)
    assert "still learning" in editor_state(assign_next(project, first))["model_note"]
    current_model.use_model(model)
    settle()
    assert Suggestion.objects.count() == 3


def test_a_worse_model_does_not_replace_a_better_and_is_not_trained_again(project, first):
    load(project, gold(50), gold=True)
    settle()
    # Someone has misread the rubric. Their contexts came with suggestions, so none of them is held out.
    pool(project, 120)
    settle()
    for _ in range(120):
        submit(assign_next(project, first), markup(("SIGNAL", 0, 3)))
    settle()
    new, old = TrainedModel.objects.order_by("-number")
    assert (old.current, new.current, new.contexts) == (True, False, 170)
    assert "has not earned" in new.verdict
    assert Placement.objects.filter(held_out=True).count() == new.held_out == 5


def test_rolling_back_withdraws_the_suggestions_and_holds_until_released(project, first):
    load(project, gold(15), gold=True)
    pool(project, 12)
    settle()
    assert work(project, first, 3) == 2
    opened = assign_next(project, first)
    assert opened.model_number == 2
    current_model.use_model(TrainedModel.objects.get(number=1))
    assert not Suggestion.objects.exists()
    settle()
    assert assign_next(project, first).model_number == 1
    assert work(project, first, 3) == 3 and TrainedModel.objects.get(current=True).number == 1
    current_model.change_learning(project, pinned=False)
    assert work(project, first, 3) == 4 and TrainedModel.objects.get(current=True).number == 4


def test_the_strategy_orders_the_queue_and_random_leaves_it_as_drawn(project, first):
    load(project, gold(15), gold=True)
    pool(project, 6)
    load(project, corpus("A tagger breaks on verse and an aligner stalls .\nWe offer another tagger .", first=50))
    settle()
    assert Context.objects.latest("priority").key == "paper50 S-1"
    assert assign_next(project, first).assignment.reason == Assignment.Reason.UNCERTAINTY
    current_model.change_learning(project, strategy="random")
    settle()
    assert set(Context.objects.values_list("priority", flat=True)) == {-1}


def test_each_model_meets_a_bounded_number_of_new_contexts(project, monkeypatch):
    for module in (loop, suggesting):
        monkeypatch.setattr(module, "SAMPLE", 4)
    load(project, gold(15), gold=True)
    pool(project, 40)
    met = []
    for _ in range(4):
        loop.queue_training(project)
        settle()
        met.append((Suggestion.objects.count(), Context.objects.filter(priority__gt=0).count()))
    assert met == [(4, 4), (8, 8), (12, 12), (16, 12)]


def test_a_random_share_goes_out_blind_and_keeps_what_it_did_not_see(project, first):
    current_model.change_learning(project, blind_percent=50)
    load(project, gold(15), gold=True)
    pool(project, 30)
    settle()
    random.seed(0)
    states = [(editor_state(one := assign_next(project, first)), submit(one)) for _ in range(30)]
    controls = [(state, one) for state, one in states if one.assignment.reason == Assignment.Reason.CONTROL]
    assert 8 < len(controls) < 22
    for state, annotation in controls:
        assert (state["blind"], state["suggestion"], annotation.revision.assisted) == (True, None, False)
        assert annotation.withheld.spans and "fails" not in str(state["markup"]) and "withheld" not in state
    assert sum(state["suggestion"] is not None for state, _ in states) == 30 - len(controls)


def test_a_leads_training_takes_the_place_of_the_loops_and_a_named_encoder_gets_no_stand_in(project, lead):
    load(project, gold(5), gold=True)
    loop.start_due_work()
    asked = loop.queue_training(project, lead, "accurate")
    run_jobs()
    assert list(Job.objects.order_by("pk").values_list("state", flat=True)) == ["cancelled", "failed"]
    asked.refresh_from_db()
    assert "could not be downloaded" in asked.message and not TrainedModel.objects.exists()


def test_a_project_trains_its_own_learner_or_none(project):
    current_model.change_learning(project, automatic=False, learner="hmm", linker="nb-bow")
    load(project, gold(5), gold=True)
    settle()
    assert not TrainedModel.objects.exists()
    current_model.change_learning(project, automatic=True)
    settle()
    assert TrainedModel.objects.values_list("learner", "linker").get() == ("hmm", "nb-bow")


def test_controls_do_not_crowd_out_the_test_contexts(project, first):
    current_model.change_learning(project, blind_percent=50, automatic=False)
    load(project, gold(15), gold=True)
    loop.queue_training(project)
    pool(project, 32)
    load(project, corpus(*(f"{PLAIN} {at}" for at in range(8)), first=500), split="test")
    settle()
    reasons = [submit(assign_next(project, first)).assignment.reason for _ in range(20)]
    assert reasons.count(Assignment.Reason.TEST) == 4


def test_a_worse_linker_does_not_take_over_and_a_pin_does_not_outlive_its_model(project, lead):
    load(project, corpus(*varied_bodies(100)), gold=True)
    for linker in ("logistic", "most-frequent"):
        loop.queue_training(project, lead, "crf", linker, only_if_better=True)
        run_jobs()
    current_model.use_model(kept := TrainedModel.objects.get(current=True))
    assert kept.linker == "logistic" and learning_of(project).pinned
    loop.queue_training(project, lead, "hmm")
    run_jobs()
    assert not learning_of(project).pinned


def test_a_retired_label_is_no_longer_suggested_or_held_against_a_model(project, lead, first):
    load(project, gold(8), gold=True)
    load(project, gold(2, first=300), gold=True, split="test")
    pool(project, 1)
    settle()
    annotation = assign_next(project, first)
    assert len(annotation.suggestion.spans) == 4
    labels = tuple(replace(one, retired=one.name == "CONDITION") for one in project.scheme.labels)
    add_version(project, replace(project.scheme, labels=labels), lead, "")
    annotation.refresh_from_db()
    assert {span.label for span in annotation.suggestion.spans} == {"ROOT", "SIGNAL", "SOLUTION"}
    settle()
    model = TrainedModel.objects.get(current=True)
    assert (model.number, model.scores["spans"]["micro"]["f1"]) == (2, 1)


def test_people_are_compared_with_a_model_under_the_present_rules(project, lead, first):
    load(project, corpus(PARSER, first=500), annotator="Early")
    load(project, corpus(PARSER.replace("//on tweets//CL", "on tweets"), first=500), annotator="Late")
    load(project, gold(8), gold=True)
    pool(project, 1)
    settle()
    work(project, first, 1)

    def figures():
        compute_report(scope_named(fresh(project), BLIND), Work())
        found = build_report(fresh(project), Work()).figures
        return found["human"], found["acceptance"]["annotations"]

    assert figures() == (pytest.approx(6 / 7), 1)
    labels = tuple(replace(one, retired=one.name == "CONDITION") for one in project.scheme.labels)
    add_version(project, replace(project.scheme, labels=labels), lead, "")
    settle()
    assert figures() == (1, 0)
