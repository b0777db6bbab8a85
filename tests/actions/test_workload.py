"""What the pages say of the work that is left, and who can get it, in a study whose people and plan change."""

import random
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from annotator.actions import annotating
from annotator.actions.accounts import update_account
from annotator.actions.assignments import NothingToDo, assign_next, expire_leases
from annotator.actions.members import update_member
from annotator.actions.schemes import add_example
from annotator.corpus.errors import InputError
from annotator.models import Assignment, Role, Round, Suggestion, User
from annotator.queries.adjudication import backlog
from annotator.queries.overview import overview
from tests.helpers import PARSER, corpus, fresh, inline, load, plan, pool, run_jobs, submit, work_through

MARKS = inline(PARSER).markup


def set_active(project, user, active):
    update_member(project.members.get(user=user), role=Role.ANNOTATOR, active=active)


def dealt(project, *people):
    return sum(map(len, work_through(project, *people, marks=MARKS).values()))


def pilot_of(project, people=(), **settings):
    return plan(project, people, Round(project=project, name="Pilot", kind="pilot", **settings))


def training_of(project, size, people=()):
    return plan(project, people, Round(project=project, name="Training", kind="training", size=size))


def test_the_lead_is_told_of_a_leavers_seats_and_bringing_them_back_restores_them(client, project, lead, first, second):
    pool(project, 4)
    pilot_of(project, [first, second], size=4, shared_percent=100)
    client.force_login(lead)
    member = {"member": project.members.get(user=second).pk, "role": "annotator"}
    page = client.post(reverse("update-member", args=[project.slug]), member | {"remove": "yes"}, follow=True)
    assert "Pilot now has nobody for 4 planned annotations" in page.text
    assert (overview(project, None).left, dealt(project, first)) == (4, 4)
    page = client.get(reverse("overview", args=[project.slug])).text
    assert "Add someone to the round, or close it" in page and "All planned work is in" not in page
    set_active(project, second, True)
    assert (overview(project, None).left, dealt(project, second)) == (4, 4)


def test_the_seats_of_someone_who_never_comes_go_to_the_others_after_a_lease(project, first, second, enrol):
    pool(project, 6)
    plan(project, [first, second, enrol("absent")], shared_percent=100)
    assert dealt(project, first, second) == 8
    project.rounds.update(changed=timezone.now() - timedelta(hours=project.lease_hours + 1))
    assert dealt(project, first, second) == 4


def test_a_deactivated_account_holds_nothing_up(project, first, second):
    pool(project, 2)
    plan(project, [first, second], core_percent=50)
    assign_next(project, first)
    update_account(first, User.objects.get(is_superuser=True), active=False)
    assert (overview(project, None).left, dealt(project, second)) == (2, 2)


def test_removing_one_who_finished_the_core_leaves_the_count_for_the_others(project, first, second, enrol):
    third = enrol("third")
    pool(project, 8)
    plan(project, core_percent=100)
    dealt(project, first, second)
    set_active(project, first, False)
    assert (overview(project, None).left, dealt(project, third), overview(project, None).left) == (8, 8, 0)


@pytest.mark.parametrize("ending", ["skipped", "lapsed"])
def test_a_closed_pilot_gives_back_the_contexts_that_nobody_marks(project, first, second, ending):
    pool(project, 6)
    pilot = pilot_of(project, size=5, shared_percent=0)
    submit(assign_next(project, first))
    held = assign_next(project, first)
    plan(project, round=pilot, is_open=False)
    assert (overview(project, None).left, pilot.contexts.count()) == (5, 2)
    if ending == "skipped":
        annotating.skip(held, "")
    else:
        Assignment.objects.filter(state="open").update(expires=timezone.now())
        expire_leases()
    assert (overview(project, None).left, dealt(project, second)) == (5, 5)


def test_a_core_context_waits_for_everyone_before_it_is_adjudicated(client, project, lead, first, second, enrol):
    third = enrol("third")
    pool(project, 1)
    plan(project, core_percent=100)
    dealt(project, first, second)
    assert (backlog(project)["awaiting"], backlog(project)["incomplete"]) == (0, 1)
    client.force_login(lead)
    assert ">Start<" not in client.get(reverse("adjudicate", args=[project.slug])).text
    assert "third has not had their turn" in client.get(reverse("context", args=[project.contexts.get().pk])).text
    dealt(project, third)
    assert (backlog(project)["awaiting"], backlog(project)["incomplete"]) == (1, 0)


def test_a_training_round_added_midway_is_for_newcomers_who_are_told_of_passing(client, project, first, second):
    pool(project, 3)
    load(project, corpus(PARSER, PARSER, first=10), gold=True)
    submit(assign_next(project, first))
    training_of(project, 2)
    assert not assign_next(project, first).practice
    assert [progress.left for progress in overview(project, None).rounds] == [2, 2]
    client.force_login(second)
    pages = [
        client.get(reverse("feedback", args=[project.slug, submit(assign_next(project, second), MARKS).pk])).text
        for _ in range(2)
    ]
    assert ["You have passed" in page for page in pages] == [False, True]
    assert overview(project, None).rounds[0].left == 0


def test_a_named_veteran_trains_only_on_contexts_that_they_have_not_had(project, first):
    load(project, corpus(PARSER, PARSER), annotator=first.username)
    load(project, corpus(PARSER, PARSER, PARSER), gold=True)
    with pytest.raises(InputError, match=r"1 gold context .* none of these people has had"):
        training_of(project, 2, [first])
    assert training_of(project, 1, [first]).gold_contexts.get().key == "paper3 S-1"


def test_the_lead_sees_who_failed_before_they_ask_for_more(project, first):
    pool(project, 2)
    load(project, corpus(PARSER, first=10), gold=True)
    training = training_of(project, 1)
    submit(assign_next(project, first))
    assert [(member.user, round) for member, round in overview(project, None).locked_out] == [(first, training)]
    with pytest.raises(NothingToDo, match="pass mark"):
        assign_next(project, first)


def test_a_lead_who_failed_the_training_is_not_counted_on_for_a_round_without_a_team(project, lead):
    pool(project, 2)
    load(project, corpus(PARSER, first=10), gold=True)
    training_of(project, 1, [lead])
    assert overview(project, None).rounds[-1].left == 2
    submit(assign_next(project, lead))
    main = overview(project, None).rounds[-1]
    assert (main.left, main.unplaced) == (0, 2)


def test_a_pass_holds_when_the_training_grows_before_they_ask_for_more(project, first):
    pool(project, 2)
    load(project, corpus(PARSER, PARSER, first=10), gold=True)
    training = training_of(project, 1)
    submit(assign_next(project, first), MARKS)
    plan(fresh(project), round=training, size=2)
    assert not assign_next(project, first).practice


def test_the_overview_says_when_its_agreement_is_behind(client, project, lead, first):
    pool(project, 2)
    client.force_login(lead)
    address = reverse("overview", args=[project.slug])
    client.get(address)
    run_jobs()
    assert "being worked out again" not in client.get(address).text
    submit(assign_next(project, first))
    assert "being worked out again" in client.get(address).text


def test_a_context_that_the_rubric_shows_leaves_training(project, lead):
    bodies = {
        "The pump leaks badly .": "//The pump//RR //leaks//S badly .",
        "A valve sticks often .": "A valve //sticks//S often .",
    }
    load(project, corpus(*bodies.values()), gold=True)
    training = training_of(project, 1)
    shown = training.gold_contexts.get()
    add_example(project, "SIGNAL", f"[{shown.content[:-2]}](SIGNAL). → Like this.", lead)
    assert training.gold_contexts.get() != shown
    with pytest.raises(InputError, match="rubric doesn't show"):
        plan(fresh(project), round=training, size=2)


def test_the_first_context_has_its_suggestion_and_blind_ones_come_at_their_share(project, first):
    random.seed(0)
    pool(project, 50)
    plan(project, shared_percent=20)
    Suggestion.objects.bulk_create(
        Suggestion(context=one, model_number=1, markup=MARKS) for one in project.contexts.all()
    )
    project.blind_percent = 100
    assert submit(assign_next(project, first)).suggestion == MARKS
    project.blind_percent = 0
    blind = [submit(assign_next(project, first)).assignment.blind for _ in range(9)]
    assert [at for at, is_blind in enumerate(blind, 2) if is_blind] == [5, 10]


def test_the_plan_says_who_will_train_and_who_gets_what(client, project, lead, first, second):
    pool(project, 4)
    load(project, corpus(PARSER, first=10), gold=True)
    assign_next(project, first)
    training_of(project, 1)
    pilot_of(project, size=2, core_percent=100, shared_percent=0)
    plan(project, core_percent=10, shared_percent=20)
    client.force_login(lead)
    page = " ".join(client.get(reverse("plan", args=[project.slug])).text.split())
    assert f"at present {second.username} ·" in page
    assert "all go to everyone, without" in page and "10% go to everyone and a random 20% go to 2 people," in page
