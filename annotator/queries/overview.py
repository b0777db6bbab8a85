"""Progress, pace and quality, for the lead."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import Any, TypedDict, TypeVar, cast

from django.db.models import Avg, Count, Max, Min, Q
from django.utils import timezone

from annotator.corpus.agreement.figures import Figures, PersonKappa
from annotator.models import Annotation, Assignment, Membership, Project, Qualification, Revision, Role, Round
from annotator.queries.rounds import first_attempt_scores
from annotator.queries.trainees import training_statuses
from annotator.queries.workload import RoundCounts, Workload

T = TypeVar("T")
# How to get a count: `counted_now`, or `cached_counts.cached_count`.
CountGetter = Callable[[Project, Callable[[Project], Any]], Any]

_PACE_WINDOW = timedelta(days=7)
_SUBMITTED = Q(state=Annotation.State.SUBMITTED)


@dataclass(frozen=True)
class RoundProgress:
    round: Round
    contexts: int
    done: int
    left: int
    # Planned annotations that nobody in the round can take.
    unplaced: int = 0

    @property
    def total(self) -> int:
        return self.done + self.left


@dataclass(frozen=True)
class PersonCounts:
    submitted: int
    skipped: int
    unsure: int
    checks: int
    seconds: float | None
    last: datetime
    per_day: float
    checks_f1: float | None


@dataclass(frozen=True)
class PersonProgress:
    member: Membership
    # Their `PersonCounts` as a dict, for the template and the serializer. It is empty if they have no annotations.
    counts: dict[str, Any]
    per_day: float
    # Cohen's kappa against everyone else on the scheme's first layer, with its interval and evidence.
    agreement: PersonKappa | None
    checks_f1: float | None
    # Their result in each training round, and whether they passed.
    training: list[tuple[Qualification, bool]]


@dataclass(frozen=True)
class Overview:
    rounds: list[RoundProgress]
    people: list[PersonProgress]
    per_day: float
    # Who has failed an open training round, and gets no work until a lead lets them through.
    locked_out: list[tuple[Membership, Round]] = field(default_factory=list)

    @property
    def left(self) -> int:
        return sum(progress.left for progress in self.rounds)

    @property
    def unplaced(self) -> int:
        return sum(progress.unplaced for progress in self.rounds)

    @property
    def is_open(self) -> bool:
        """The main round has the bulk of the work, so nothing is finished while it is closed."""
        return self.rounds[-1].round.is_open

    @property
    def finish(self) -> datetime | None:
        if not self.left or not self.per_day:
            return None
        return timezone.now() + timedelta(days=min(self.left / self.per_day, 36500))


def counted_now(project: Project, count: Callable[[Project], T]) -> T:
    return count(project)


class Sizes(TypedDict):
    contexts: int
    gold: int


def sizes(project: Project) -> Sizes:
    return cast(Sizes, project.contexts.aggregate(contexts=Count("pk"), gold=Count("gold")))


def round_counts(project: Project) -> dict[int, RoundCounts]:
    workload = Workload(project)
    return {round.pk: workload.counts(round) for round in workload.rounds}


def rounds_in_order(project: Project, summary: CountGetter = counted_now) -> list[RoundProgress]:
    counts = summary(project, round_counts)
    rounds = Workload(project).rounds
    return [
        RoundProgress(round, *counts[round.pk]) if round.pk in counts else round_progress(round) for round in rounds
    ]


def round_progress(round: Round) -> RoundProgress:
    return RoundProgress(round, *Workload(round.project).counts(round))


def people_counts(project: Project) -> dict[int, PersonCounts]:
    counts = project.annotations.values("user").annotate(
        submitted=Count("pk", filter=_SUBMITTED),
        skipped=Count("pk", filter=Q(state=Annotation.State.SKIPPED)),
        unsure=Count("pk", filter=Q(unsure=True)),
        checks=Count("pk", filter=_SUBMITTED & Q(assignment__reason=Assignment.Reason.CHECK)),
        seconds=Avg("active_seconds", filter=_SUBMITTED & Q(active_seconds__gt=0)),
        last=Max("updated"),
    )
    pace = _pace(project)
    checks = first_attempt_scores(project.annotations.filter(assignment__reason=Assignment.Reason.CHECK))
    return {
        (user := row.pop("user")): PersonCounts(
            **row, per_day=pace.get(user, 0), checks_f1=checks[user].f1 if user in checks else None
        )
        for row in map(dict[str, Any], counts)
    }


def overview(project: Project, figures: Figures | None, summary: CountGetter = counted_now) -> Overview:
    by_user = summary(project, people_counts)
    workload = Workload(project)
    training = _training_results(workload)
    members = project.members.select_related("user").order_by("-active", "user__username")
    kappas = next(iter(figures["layers"].values()))["people"] if figures else []
    against_the_rest = {row["name"]: row for row in kappas}
    people = [
        PersonProgress(
            member,
            asdict(counts) if (counts := by_user.get(member.user_id)) else {},
            counts.per_day if counts else 0,
            against_the_rest.get(member.user.username),
            counts.checks_f1 if counts else None,
            training[member.user_id],
        )
        for member in members
        if member.role == Role.ANNOTATOR or member.user_id in by_user
    ]
    rounds = rounds_in_order(project, summary)
    locked_out = [
        (member, status.result.round)
        for member in members
        for statuses in workload.training.values()
        if (status := statuses.get(member.user_id)) and status.failed
    ]
    return Overview(rounds, people, sum(person.per_day for person in people if person.member.active), locked_out)


def _training_results(workload: Workload) -> defaultdict[int, list[tuple[Qualification, bool]]]:
    """By user, their results in the training rounds that they have finished or had waived."""
    results = defaultdict(list)
    for round in workload.rounds:
        if round.kind == Round.Kind.TRAINING:
            people = {
                *round.assignments.values_list("user", flat=True),
                *round.qualifications.values_list("user", flat=True),
            }
            for user, status in training_statuses(round, people).items():
                if not status.remaining:
                    results[user].append((status.result, status.passed))
    return results


def _pace(project: Project) -> dict[int, float]:
    """Each person's contexts a day, over the past week or since they began. A part of a day counts as a day."""
    now = timezone.now()
    recent = Revision.objects.filter(annotation__project=project, created__gte=now - _PACE_WINDOW)
    made_here = recent.exclude(annotation__assignment__reason=Assignment.Reason.IMPORTED)
    rows = made_here.values_list("annotation__user").annotate(Count("annotation", distinct=True), Min("created"))
    return {user: count / ((now - first).days + 1) for user, count, first in rows}
