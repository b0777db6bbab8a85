"""Who has to pass a training round, and how far each of them is. Assignment and the pages share these rules."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet

from annotator.models import Assignment, Membership, Qualification, Role, Round
from annotator.queries.rounds import failures, first_attempt_scores

State = Assignment.State


@dataclass(frozen=True)
class TrainingStatus:
    """`result` may be unsaved, or hold a newer score than the stored one."""

    result: Qualification
    submitted: int
    # Counts of contexts: those that are open or expired, and those that have not been assigned yet.
    started: int
    unstarted: int
    passed: bool

    @property
    def remaining(self) -> int:
        return self.started + self.unstarted

    @property
    def failed(self) -> bool:
        return not self.passed and not self.remaining


def trainees(round: Round) -> QuerySet[Membership]:
    """The members whom the round names, or the newcomers if it names nobody, and anyone who has failed it."""
    members = Membership.objects.filter(project=round.project_id, active=True)
    asked = newcomers(round.project_id) if round.everyone else members.filter(user__in=round.people.all())
    return asked | members.filter(user__in=failures(round).values("user"))


def newcomers(project_id: int) -> QuerySet[Membership]:
    """The annotators who have not opened a real context."""
    work = Assignment.objects.filter(project=project_id, user=OuterRef("user"))
    begun = work.exclude(state=State.RESERVED).exclude(reason__in=Assignment.PRACTICE)
    return Membership.objects.filter(~Exists(begun), project=project_id, active=True, role=Role.ANNOTATOR)


def training_statuses(round: Round, users: Collection[int]) -> dict[int, TrainingStatus]:
    results = {result.user_id: result for result in round.qualifications.filter(user__in=users)}
    contexts = set(round.gold_contexts.values_list("pk", flat=True))
    states, seen = defaultdict(list), defaultdict(set)
    for user, state in round.assignments.filter(user__in=users).values_list("user", "state"):
        states[user].append(state)
    for user, context in Assignment.objects.filter(context__in=contexts, user__in=users).values_list("user", "context"):
        seen[user].add(context)

    def status(user: int) -> TrainingStatus:
        result = results.get(user) or Qualification(round=round, user_id=user)
        submitted = states[user].count(State.DONE)
        if result.passes(round.pass_mark):
            return TrainingStatus(result, submitted, 0, 0, passed=True)
        started = len(states[user]) - submitted
        unstarted = max(min(round.size - len(states[user]), len(contexts - seen[user])), 0)
        if started or unstarted:
            return TrainingStatus(result, submitted, started, unstarted, passed=False)
        result.score = _score(round, user)
        # Someone who had seen some of its contexts before gets fewer, and can't fail on so small a sample.
        passed = result.passes(round.pass_mark) or submitted < round.size
        return TrainingStatus(result, submitted, 0, 0, passed)

    return {user: status(user) for user in users}


def training_status(round: Round, user: int) -> TrainingStatus | None:
    """None for someone who is not asked to pass it."""
    return training_statuses(round, [user])[user] if trainees(round).filter(user=user).exists() else None


def _score(round: Round, user: int) -> float | None:
    tally = first_attempt_scores(round.project.annotations.filter(user=user, assignment__round=round)).get(user)
    return None if tally is None else 1.0 if tally.f1 is None else tally.f1
