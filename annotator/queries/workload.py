"""Who is expected to work in each round, and how much can be assigned to them.

The Overview, the Plan, the adjudication queue and assignment all use these rules.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Sum, Value, When
from django.db.models.functions import Greatest, Least
from django.db.models.lookups import LessThan

from annotator.models import EVERYONE, Assignment, Membership, Project, Queue, Role, Round
from annotator.models.expressions import SubqueryCount
from annotator.queries.trainees import TrainingStatus, trainees, training_statuses

State = Assignment.State

# A core context with fewer annotations than this measures no agreement.
_SMALLEST_CORE = 2
# Nobody is given a context again after these. Someone with a reserved or expired assignment still can be.
_HAD_THEIR_TURN = (State.OPEN, State.DONE, State.SKIPPED)
_ON_THE_CONTEXT = Assignment.objects.filter(context=OuterRef("pk")).values("pk")


class RoundCounts(NamedTuple):
    """`done`, `left` and `unplaced` are annotations. The unplaced are planned, but nobody can take them."""

    contexts: int
    done: int
    left: int
    unplaced: int = 0


@dataclass(frozen=True)
class Workload:
    """A project's state at one moment. Make a new one after a change."""

    project: Project

    @cached_property
    def rounds(self) -> list[Round]:
        return sorted(self.project.rounds.all(), key=lambda round: round.order)

    @property
    def _members(self) -> QuerySet[Membership]:
        return self.project.members.filter(active=True, user__is_active=True)

    @cached_property
    def training(self) -> dict[int, dict[int, TrainingStatus]]:
        """By open training round, and then by person."""
        return {
            round.pk: training_statuses(round, self._trainees(round))
            for round in self.rounds
            if round.kind == Round.Kind.TRAINING and round.is_open
        }

    def _trainees(self, round: Round) -> list[int]:
        return list(trainees(round).filter(user__is_active=True).values_list("user", flat=True))

    def held_back(self, before: Round) -> set[int]:
        """The users who failed an earlier training round. They get no work until a lead waives it."""
        earlier = [round for round in self.rounds if round.pk in self.training and round.order < before.order]
        return {user for round in earlier for user, status in self.training[round.pk].items() if status.failed}

    def team(self, round: Round) -> set[int]:
        """The people that a pilot or main round names, or else the annotators and whoever else has submitted in it.

        Names that are known only from imported files are not waited for.
        """
        if round.everyone:
            work = round.assignments.filter(project=self.project, user=OuterRef("user"), state=State.DONE)
            has_worked = Exists(work.exclude(reason=Assignment.Reason.IMPORTED))
            members = self._members.filter(Q(role=Role.ANNOTATOR, user__is_imported=False) | has_worked)
        else:
            members = self._members.filter(user__in=round.people.all())
        return set(members.values_list("user", flat=True)) - self.held_back(round)

    def counts(self, round: Round) -> RoundCounts:
        """In a closed round, only the open assignments count as left."""
        seats = round.assignments.exclude(reason=Assignment.Reason.CHECK).aggregate(
            done=Count("pk", filter=Q(state=State.DONE)), open=Count("pk", filter=Q(state=State.OPEN))
        )
        if round.kind == Round.Kind.TRAINING:
            return RoundCounts(round.size, seats["done"], seats["open"] + self._training_left(round))
        free, unplaced = self._free_seats(round) if round.is_open else (0, 0)
        return RoundCounts(round.contexts.count(), seats["done"], seats["open"] + free, unplaced)

    def _training_left(self, round: Round) -> int:
        """The training annotations still to be made, apart from those that are open now."""
        statuses, failed = self.training.get(round.pk, {}), self.held_back(round)
        going_on = {user: status for user, status in statuses.items() if status.remaining and user not in failed}
        lapsed = round.assignments.filter(user__in=going_on, state=State.EXPIRED).count()
        return lapsed + sum(status.unstarted for status in going_on.values())

    def _free_seats(self, round: Round) -> tuple[int, int]:
        """Counts the seats that the team can fill, and those that it can't. A reserved seat counts as free."""
        team = self.team(round)
        if not team and round.everyone:
            # With no team yet, count on one lead. A project made on the command line may have none, hence the 0.
            leads = set(self._members.filter(role=Role.LEAD).values_list("user", flat=True)) or {0}
            team = set(sorted(leads - self.held_back(round))[:1])
        held = (
            F("taken") if round.everyone else F("taken") - SubqueryCount(_ON_THE_CONTEXT.filter(state=State.RESERVED))
        )
        planned = Case(When(wanted=EVERYONE, then=Value(_SMALLEST_CORE)), default=F("wanted") + 0)
        free = Greatest(Least(F("wanted") - held, len(team) - _had_their_turn(team)), 0)
        contexts = round.contexts.filter(gold=None, **({"queue__gt": Queue.CLOSED} if round.everyone else {}))
        totals = contexts.aggregate(
            free=Sum(free, default=0), unplaced=Sum(Greatest(planned - held - free, 0), default=0)
        )
        return totals["free"], totals["unplaced"]

    @cached_property
    def more_to_come(self) -> Q:
        """Contexts that someone has open, or that someone in their round's team will still be given."""
        condition = Q(Exists(_ON_THE_CONTEXT.filter(state=State.OPEN).exclude(reason__in=Assignment.PRACTICE)))
        has_a_seat = Q(queue__gt=Queue.CLOSED) | Exists(_ON_THE_CONTEXT.filter(state=State.RESERVED))
        for round in self.rounds:
            if round.is_open and round.kind != Round.Kind.TRAINING and (team := self.team(round)):
                condition |= Q(has_a_seat, LessThan(_had_their_turn(team), len(team)), round=round.pk, gold=None)
        return condition

    def awaited(self, context_id: int) -> list[str]:
        """The names of those who have the context open, or may still be given it."""
        context = self.project.contexts.filter(self.more_to_come, pk=context_id).select_related("round").first()
        if not context:
            return []
        states = dict(context.assignments.exclude(reason__in=Assignment.PRACTICE).values_list("user", "state"))
        people = {user for user, state in states.items() if state == State.OPEN}
        if context.round and context.round.is_open and not context.gold_id:
            to_come = {user for user in self.team(context.round) if states.get(user) not in _HAD_THEIR_TURN}
            reserved = {user for user in to_come if states.get(user) == State.RESERVED}
            if context.queue != Queue.CLOSED or State.RESERVED in states.values():
                people |= reserved if reserved and context.queue == Queue.CLOSED else to_come
        return sorted(self.project.members.filter(user__in=people).values_list("user__username", flat=True))


def _had_their_turn(team: set[int]) -> Any:
    return SubqueryCount(_ON_THE_CONTEXT.filter(user__in=team, state__in=_HAD_THEIR_TURN)) if team else Value(0)
