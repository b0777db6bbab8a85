"""Progress, pace and quality, for the lead."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.db.models import Avg, Count, F, Max, Min, Q, Sum, Value
from django.db.models.functions import Greatest, Least
from django.utils import timezone

from annotator.models import Annotation, Assignment, Membership, Project, Qualification, Revision, Role, Round
from annotator.queries.rounds import first_tries

T = TypeVar("T")
# Gets what a function counts in a project, at once or from those that are kept.
Summarise = Callable[[Project, Callable[[Project], Any]], Any]

_PACE_WINDOW = timedelta(days=7)
_SUBMITTED = Q(state=Annotation.State.SUBMITTED)


@dataclass(frozen=True)
class RoundProgress:
    round: Round
    contexts: int
    done: int
    left: int

    @property
    def total(self) -> int:
        return self.done + self.left


@dataclass(frozen=True)
class Counts:
    submitted: int
    skipped: int
    unsure: int
    checks: int
    seconds: float | None
    last: datetime
    per_day: float
    checks_f1: float | None


@dataclass(frozen=True)
class Person:
    member: Membership
    counts: dict[str, Any]
    per_day: float
    # Cohen's kappa against everyone else on the scheme's first layer, with its interval and evidence.
    agreement: dict[str, Any] | None
    checks_f1: float | None
    # Each result, and whether it lets them go on.
    training: list[tuple[Qualification, bool]]


@dataclass(frozen=True)
class Overview:
    rounds: list[RoundProgress]
    people: list[Person]
    per_day: float

    @property
    def left(self) -> int:
        return sum(progress.left for progress in self.rounds if progress.round.is_open)

    @property
    def finish(self) -> datetime | None:
        return (
            timezone.now() + timedelta(days=min(self.left / self.per_day, 36500))
            if self.left and self.per_day
            else None
        )


def counted_now(project: Project, count: Callable[[Project], T]) -> T:
    return count(project)


def sizes(project: Project) -> dict[str, int]:
    return project.contexts.aggregate(contexts=Count("pk"), gold=Count("gold"))


def round_counts(project: Project) -> dict[int, tuple[int, int, int]]:
    return {one.round.pk: (one.contexts, one.done, one.left) for one in map(round_progress, project.rounds.all())}


def rounds_in_order(project: Project, summary: Summarise = counted_now) -> list[RoundProgress]:
    counts = summary(project, round_counts)
    rounds = sorted(project.rounds.all(), key=lambda round: round.order)
    return [
        RoundProgress(round, *counts[round.pk]) if round.pk in counts else round_progress(round) for round in rounds
    ]


def round_progress(round: Round) -> RoundProgress:
    """In annotations. A context that goes to everyone counts once for each annotator that the round has now."""
    members = round.project.members.filter(active=True)
    seats = round.assignments.exclude(reason=Assignment.Reason.CHECK)
    done = seats.filter(state=Assignment.State.DONE).count()
    if round.kind == Round.Kind.TRAINING:
        trainees = (
            members.filter(role=Role.ANNOTATOR).exclude(user__password__startswith="!")
            if round.everyone
            else round.people
        )
        return RoundProgress(round, round.size, done, max(round.size * trainees.count() - done, 0))
    working = Q(role=Role.ANNOTATOR) | Q(user__in=seats.values("user"))
    people = members.filter(working).count() if round.everyone else round.people.count()
    wanted = Least(F("wanted"), Value(max(people, round.shared_among)))
    totals = round.contexts.aggregate(
        contexts=Count("pk"), free=Sum(Greatest(wanted - F("taken"), Value(0)), default=0)
    )
    held = seats.filter(state__in=(Assignment.State.OPEN, Assignment.State.RESERVED)).count()
    return RoundProgress(round, totals["contexts"], done, totals["free"] + held)


def people_counts(project: Project) -> dict[int, Counts]:
    counts = project.annotations.values("user").annotate(
        submitted=Count("pk", filter=_SUBMITTED),
        skipped=Count("pk", filter=Q(state=Annotation.State.SKIPPED)),
        unsure=Count("pk", filter=Q(unsure=True)),
        checks=Count("pk", filter=_SUBMITTED & Q(assignment__reason=Assignment.Reason.CHECK)),
        seconds=Avg("active_seconds", filter=_SUBMITTED & Q(active_seconds__gt=0)),
        last=Max("updated"),
    )
    pace = _pace(project)
    checks = first_tries(project.annotations.filter(assignment__reason=Assignment.Reason.CHECK))
    return {
        (user := row.pop("user")): Counts(
            **row, per_day=pace.get(user, 0), checks_f1=checks[user].f1 if user in checks else None
        )
        for row in map(dict[str, Any], counts)
    }


def overview(project: Project, figures: dict[str, Any] | None, summary: Summarise = counted_now) -> Overview:
    by_user = summary(project, people_counts)
    training = defaultdict(list)
    for result in Qualification.objects.filter(round__project=project).select_related("round"):
        training[result.user_id].append((result, result.passes(result.round.pass_mark)))
    first_layer = next(iter(figures["layers"].values())) if figures else {"people": []}
    against_the_rest = {row["name"]: row for row in first_layer["people"]}
    people = [
        Person(
            member,
            asdict(counts) if (counts := by_user.get(member.user_id)) else {},
            counts.per_day if counts else 0,
            against_the_rest.get(member.user.username),
            counts.checks_f1 if counts else None,
            training[member.user_id],
        )
        for member in project.members.select_related("user").order_by("-active", "user__username")
        if member.role == Role.ANNOTATOR or member.user_id in by_user
    ]
    rounds = rounds_in_order(project, summary)
    return Overview(rounds, people, sum(person.per_day for person in people if person.member.active))


def _pace(project: Project) -> dict[int, float]:
    """Contexts a day in the past week, or since a person began if that is later. A part of a day counts as one."""
    now = timezone.now()
    recent = Revision.objects.filter(annotation__project=project, created__gte=now - _PACE_WINDOW)
    made_here = recent.exclude(annotation__assignment__reason=Assignment.Reason.IMPORTED)
    rows = made_here.values_list("annotation__user").annotate(Count("annotation", distinct=True), Min("created"))
    return {user: count / ((now - first).days + 1) for user, count, first in rows}
