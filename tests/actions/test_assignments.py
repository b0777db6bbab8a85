import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from importlib import import_module
from itertools import combinations
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from annotator.actions import annotating, planning
from annotator.actions.adjudication import accept_unanimous
from annotator.actions.agreement import compute_report
from annotator.actions.assignments import NothingToDo, assign_next, expire_leases
from annotator.actions.members import update_member
from annotator.corpus.errors import InputError
from annotator.jobs.runner import Work
from annotator.models import Assignment, Role, Round, Suggestion
from annotator.queries.agreement import scope_named
from annotator.queries.editor import editor_state
from annotator.queries.overview import overview
from annotator.queries.submissions import submitted
from tests.helpers import PARSER, corpus, fresh, inline, load, plan, pool, submit, work_through

MARKS = inline(PARSER).markup


def overlap(got):
    """How many contexts went to one person, to two, and so on."""
    return dict(Counter(Counter(context for contexts in got.values() for context in contexts).values()))


def test_a_random_share_goes_to_several_people_spread_through_their_work(project, first, second, enrol):
    pool(project, 40)
    plan(project, shared_percent=25, shared_among=2)
    got = work_through(project, first, second, enrol("third"))
    assert overlap(got) == {2: 10, 1: 30}
    blind = set(project.contexts.filter(blind=True).values_list("pk", flat=True))
    assert blind != set(project.contexts.order_by("pk").values_list("pk", flat=True)[:10])
    assert 1 <= len(blind.intersection(got[first][:5])) <= 3


def test_asking_again_gives_the_open_context(project, first):
    pool(project, 2)
    assert assign_next(project, first) == assign_next(project, first)


def test_named_people_get_a_core_and_balanced_pairs_whoever_works_first(project, enrol):
    people = [enrol(f"person {number}") for number in range(4)]
    pool(project, 40)
    plan(project, people, core_percent=10, shared_percent=60, shared_among=2)
    got = {person: work_through(project, person)[person] for person in people}
    assert overlap(got) == {4: 4, 2: 24, 1: 12}
    assert {len(set(got[a]) & set(got[b])) for a, b in combinations(people, 2)} == {4 + 4}
    with pytest.raises(NothingToDo):
        assign_next(project, enrol("not named"))


@pytest.mark.django_db(transaction=True)
def test_eight_at_once_never_exceed_the_overlap(project, enrol):
    people = [enrol(f"person {number}") for number in range(8)]
    pool(project, 40)
    plan(project, shared_percent=50, shared_among=3)
    start = threading.Barrier(len(people))

    def work(person):
        own = fresh(project)
        own.role = Role.ANNOTATOR
        start.wait(60)
        try:
            return work_through(own, person)[person]
        finally:
            connection.close()

    with ThreadPoolExecutor(len(people)) as threads:
        got = dict(zip(people, threads.map(work, people), strict=True))
    assert overlap(got) == {3: 20, 1: 20}


def test_the_least_certain_goes_first_with_its_suggestion_but_a_shared_one_is_blind(project, first):
    pool(project, 3)
    for priority, context in enumerate(project.contexts.order_by("pk")):
        Suggestion.objects.create(context=context, model_number=1, markup=MARKS)
        project.contexts.filter(pk=context.pk).update(priority=priority)
    annotation = assign_next(project, first)
    assert (annotation.context.key, editor_state(annotation)["suggestion"]) == ("paper3 S-1", MARKS)
    assert annotation.markup.is_empty and submit(annotation).revision.assisted

    plan(project, shared_percent=100)
    blind = assign_next(project, first)
    assert (editor_state(blind)["suggestion"], submit(blind).revision.assisted) == (None, False)


def test_work_done_with_suggestions_is_reported_apart(project, first, second):
    pool(project, 1)
    Suggestion.objects.create(context=project.contexts.get(), model_number=1, markup=MARKS)
    submit(assign_next(project, first), MARKS)
    plan(project, shared_percent=100)
    submit(assign_next(project, second), MARKS)
    blind, assisted = (compute_report(scope_named(project, name), Work()).figures for name in ("blind", "assisted"))
    assert (blind["contexts"], assisted["contexts"]) == (0, 1)
    assert "1 annotation made with suggestions, which are reported apart" in blind["left_out"]


def test_a_lease_expires_and_the_draft_can_still_be_submitted(project, first, second):
    pool(project, 1)
    held = assign_next(project, first)
    annotating.save_draft(held, annotating.Save(MARKS, 0))
    expire_leases()
    with pytest.raises(NothingToDo):
        assign_next(project, second)
    Assignment.objects.update(expires=timezone.now() - timedelta(seconds=1))
    expire_leases()
    assert submit(assign_next(project, second)).context == held.context
    assert submit(held, held.markup).revision.markup == MARKS


def test_an_expired_lease_that_nobody_took_goes_back_to_its_holder(project, first):
    pool(project, 5)
    held = assign_next(project, first)
    Assignment.objects.update(expires=timezone.now() - timedelta(seconds=1))
    expire_leases()
    assert assign_next(project, first) == held


def test_a_skipped_context_goes_to_someone_else(project, first, second):
    pool(project, 1)
    annotating.skip(assign_next(project, first), "")
    assert {person: len(got) for person, got in work_through(project, first, second).items()} == {first: 0, second: 1}


def test_a_leavers_work_is_handed_on(project, first, second, enrol):
    leaver = enrol("leaver")
    pool(project, 9)
    plan(project, [first, second, leaver], shared_percent=100)
    done = submit(assign_next(project, leaver))
    assign_next(project, leaver)
    update_member(project.members.get(user=leaver), role=Role.ANNOTATOR, active=False)
    assert overlap(work_through(project, first, second) | {leaver: [done.context_id]}) == {2: 9}


def test_the_plan_can_change_midway(project, first, second):
    pool(project, 20)
    early = [submit(assign_next(project, first)).context_id for _ in range(5)]
    plan(project, shared_percent=50)
    got = work_through(project, first, second)
    assert overlap(got | {None: early}) == {2: 10, 1: 10}


def test_a_pilot_comes_first_and_has_its_own_figures_and_scheme(project, first, second):
    pool(project, 10)
    pilot = Round(project=project, name="Pilot", kind="pilot", size=3, core_percent=100, shared_percent=0)
    plan(project, round=pilot, scheme=project.scheme_version)
    got = work_through(project, first, second, marks=MARKS)
    assert set(got[first][:3]) == set(got[second][:3]) == set(pilot.contexts.values_list("pk", flat=True))
    assert [compute_report(scope_named(project, name), Work()).figures["contexts"] for name in ("pilot", "Main")] == [
        3,
        0,
    ]
    with pytest.raises(InputError, match="nobody has worked"):
        planning.delete_round(pilot)
    with pytest.raises(InputError, match="0 unstarted contexts"):
        plan(project, round=pilot, size=4)


@pytest.fixture
def training(project):
    pool(project, 2)
    load(project, corpus(PARSER, PARSER, first=10), gold=True)
    return plan(project, round=Round(project=project, name="Training", kind="training", size=2))


def test_a_newcomer_qualifies_on_gold_and_the_practice_is_no_part_of_the_corpus(project, training, first):
    assert len(work_through(project, first, marks=MARKS)[first]) == 4
    assert submitted(project).count() == 2
    assert training.qualifications.get().score == 1


def test_who_fails_waits_for_the_lead_even_after_copying_the_gold(project, training, first):
    for _ in range(2):
        submit(submit(assign_next(project, first)), MARKS)
    with pytest.raises(NothingToDo, match=r"score is 0\.00, and the pass mark is 0\.70"):
        assign_next(project, first)
    planning.waive_training(training, first)
    assert not assign_next(project, first).practice


def test_a_failure_outlasts_a_change_of_people_and_a_pass_outlasts_a_higher_mark(project, training, first, second):
    for _ in range(2):
        submit(assign_next(project, first))
        submit(assign_next(project, second), MARKS.without({MARKS.spans[0].id}))
    for people in ([second], []):
        plan(project, people, training, pass_mark=0.95)
        with pytest.raises(NothingToDo, match="pass mark"):
            assign_next(project, first)
        found = overview(project, None)
        assert [member.user for member, _ in found.locked_out] == [first]
        assert [passed for person in found.people for _, passed in person.training] == [False, True]
    assert not assign_next(project, second).practice


def test_an_upgrade_stores_the_passes_of_earlier_releases(training, first, second):
    training.qualifications.create(user=first, score=0.69)
    training.qualifications.create(user=second, score=0.7)
    import_module("annotator.migrations.0013_stored_passes").store_passes(apps, SimpleNamespace(connection=connection))
    assert training.qualifications.get(passed=True).user == second


def test_the_plan_says_what_keeps_someone_from_a_second_try(client, project, lead, training, first):
    work_through(project, first)
    load(project, corpus(PARSER, first=20), gold=True)
    retake = plan(project, [first], Round(project=project, name="Retake", kind="training", size=1))
    client.force_login(lead)
    notice = f"{first.username} failed an earlier training round"
    assert notice in client.get(reverse("plan", args=[project.slug])).text
    planning.waive_training(training, first)
    assert notice not in client.get(reverse("plan", args=[project.slug])).text
    assert assign_next(project, first).assignment.round == retake


def test_my_work_says_when_a_lease_has_run_out(client, project, first):
    pool(project, 1)
    assign_next(project, first)
    client.force_login(first)
    address = reverse("my-work", args=[project.slug])
    assert "No longer kept for you" not in client.get(address).text
    project.assignments.update(expires=timezone.now())
    expire_leases()
    assert "No longer kept for you" in client.get(address).text


def test_hidden_gold_checks_look_like_any_blind_context(project, first):
    random.seed(1)
    pool(project, 20)
    load(project, corpus(*[PARSER] * 30, first=100), gold=True)
    plan(project, check_percent=30)
    work_through(project, first, marks=MARKS)
    checks = project.annotations.filter(practice=True)
    assert 2 < checks.count() < 20 and submitted(project).count() == 20
    state = editor_state(checks[0])
    assert (state["blind"], state["training"]) == (True, False) and "check" not in str(state)
    (person,) = overview(project, None).people
    assert (person.checks_f1, person.counts["checks"]) == (1, checks.count())


def test_the_overview_foretells_the_finish_from_the_pace(project, first, second):
    pool(project, 20)
    plan(project, shared_percent=25)
    for _ in range(5):
        submit(assign_next(project, first))
    found = overview(project, None)
    assert (found.left, found.per_day, (found.finish - timezone.now()).days) == (20, 5, 3)


@pytest.mark.parametrize("share", ["core_percent", "shared_percent"])
def test_a_leavers_finished_work_takes_no_seat_from_those_who_stay(project, first, second, share):
    pool(project, 4)
    plan(project, [first, second], **{share: 100})
    work_through(project, first)
    update_member(project.members.get(user=first), role=Role.ANNOTATOR, active=False)
    assert len(work_through(project, second)[second]) == 4


def test_accepting_the_unanimous_waits_for_everyone_who_is_planned(project, lead, first, second, enrol):
    third = enrol("third")
    pool(project, 4)
    plan(project, shared_percent=50, shared_among=3, core_percent=50)
    work_through(project, first, second)
    assert accept_unanimous(project, lead, Work()) == 0
    work_through(project, third)
    assert accept_unanimous(project, lead, Work()) == 4


def test_training_cannot_be_skipped_and_a_second_round_needs_other_gold(project, training, first):
    with pytest.raises(InputError, match="can't be skipped"):
        annotating.skip(assign_next(project, first), "")
    with pytest.raises(InputError, match="no other training round"):
        plan(project, round=Round(project=project, name="Again", kind="training", size=1))
