"""Finds out what can really be handed out, by handing it all out in a transaction that is then undone."""

from collections import Counter
from dataclasses import dataclass, field

from annotator.actions.assignments import NothingToDo, assign_next
from annotator.models import Assignment, Qualification, Round, User
from tests.helpers import fresh, submit
from tests.simulation.marks import marks_of
from tests.study import undone


@dataclass
class Dealt:
    by_round: Counter = field(default_factory=Counter)
    # The keys of the contexts that were open, or went to someone whom the plan waits for.
    awaited: set = field(default_factory=set)
    # Those that went to anyone.
    contexts: set = field(default_factory=set)
    # The names of those whom a training round stopped before they had done anything more in it.
    locked_out: set = field(default_factory=set)
    # The keys of unmarked contexts that went to nobody.
    stranded: set = field(default_factory=set)


def deal_everything(project, roles):
    dealt, project = Dealt(), fresh(project)
    people = {user.username: user for user in User.objects.filter(username__in=roles)}
    rounds = sorted(project.rounds.filter(is_open=True).exclude(kind="training"), key=lambda round: round.order)
    teams = {round: _team(round, roles) for round in rounds}
    with undone():
        trained = set()

        def finish(assignment, is_awaited=True):
            if assignment.reason == "training":
                trained.add((assignment.user_id, assignment.round_id))
                _train(assignment)
            else:
                Assignment.objects.filter(pk=assignment.pk).update(state="done")
            if assignment.reason != "check":
                dealt.by_round[assignment.round_id] += 1
            if assignment.reason not in Assignment.PRACTICE:
                dealt.contexts.add(assignment.context.key)
                dealt.awaited.update([assignment.context.key] if is_awaited else [])

        def work(name, is_awaited=True):
            for _ in range(200):
                try:
                    finish(assign_next(project, people[name]).assignment, is_awaited)
                except NothingToDo as reason:
                    if "pass mark" not in str(reason):
                        return
                    if not _let_through(project, people[name], trained):
                        dealt.locked_out.add(name)
                        return
            raise AssertionError(f"There is no end to the work of {name}.")

        for assignment in project.assignments.filter(state="open").select_related("context"):
            assert assignment.user.username in roles, "Someone who has left holds a context."
            finish(assignment)
        project.rounds.exclude(kind="training").update(is_open=False)
        if project.rounds.filter(is_open=True).exists():
            for name in roles:
                work(name)
        for round, team in teams.items():
            Round.objects.filter(pk=round.pk).update(is_open=True, check_percent=0)
            team = [name for name in team if name not in dealt.locked_out]
            for name in team:
                work(name)
            if not team and round.everyone:
                work("lead", is_awaited=False)
            Round.objects.filter(pk=round.pk).update(is_open=False)
    return dealt


def _team(round, roles):
    """As the manual has it."""
    if not round.everyone:
        return [user.username for user in round.people.all() if user.username in roles]
    work = round.assignments.filter(state="done").exclude(reason="imported")
    workers = set(work.values_list("user__username", flat=True))
    return [name for name, role in roles.items() if role == "annotator" or name in workers]


def _train(assignment):
    annotation = assignment.annotation
    submit(annotation, marks_of(assignment.context.content, "empty", "any"))


def _let_through(project, user, trained):
    """Someone who fails only now was still expected to go on."""
    results = Qualification.objects.filter(round__project=project, round__is_open=True, user=user, waived=False)
    return any(results.filter(round=round).update(waived=True) for person, round in trained if person == user.pk)
