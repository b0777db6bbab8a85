"""Which contexts go to how many people, and to whom."""

from collections import Counter, defaultdict
from itertools import combinations

from django.db import transaction
from django.db.models import Case, Count, IntegerField, OuterRef, Q, QuerySet, Subquery, Sum, When
from django.db.models.functions import Coalesce, Greatest, Least

from annotator.actions.cached_counts import clear_cached_counts
from annotator.models import EVERYONE, Assignment, Context, Project, Round, Split
from annotator.queries.workload import Workload

HELD_OUT = Q(split__in=(Split.DEV, Split.TEST))
_LEFT_IN_A_CLOSED_PILOT = Q(round__kind=Round.Kind.PILOT, round__is_open=False, taken=0, gold=None)


def recount_seats(contexts: QuerySet[Context]) -> None:
    holders = Assignment.objects.filter(context=OuterRef("pk"), state__in=Assignment.HOLDS_A_SEAT)
    seats = (
        holders.exclude(reason__in=Assignment.PRACTICE).values("context").annotate(seats=Count("pk")).values("seats")
    )
    contexts.update(taken=Coalesce(Subquery(seats), 0))


def seats_changed(contexts: QuerySet[Context]) -> None:
    """Call it after a skip or an expired lease. A closed pilot assigns nothing, so its freed contexts move to Main."""
    recount_seats(contexts)
    for project in Project.objects.filter(pk__in=contexts.filter(_LEFT_IN_A_CLOSED_PILOT).values("project")):
        replan(project)


@transaction.atomic
def replan(project: Project) -> None:
    """Recomputes every round's overlap and reservations. Work that is done or under way stays as it is."""
    drop_reservations(project.assignments.all())
    workload = Workload(project)
    main = workload.rounds[-1]
    closed_pilots = [round for round in workload.rounds if round.kind == Round.Kind.PILOT and not round.is_open]
    Context.objects.filter(round__in=closed_pilots, taken=0, gold=None).update(round=main)
    for round in workload.rounds:
        if round.kind != Round.Kind.TRAINING and round not in closed_pilots:
            team = workload.team(round)
            _set_overlap(round)
            _set_blind_share(round, len(team))
            if team and round.is_open and not round.everyone:
                _reserve(round, sorted(team))
    clear_cached_counts(project)


def team_changed(project: Project) -> None:
    """A cheaper `replan` for when someone joins. No round names them yet, so no reservation changes."""
    workload = Workload(project)
    for round in workload.rounds:
        if round.kind != Round.Kind.TRAINING and round.everyone:
            _set_blind_share(round, len(workload.team(round)))
    clear_cached_counts(project)


@transaction.atomic
def drop_reservations(assignments: QuerySet[Assignment]) -> bool:
    """Deletes the reservations among these assignments. Returns whether there were any."""
    reserved = assignments.filter(state=Assignment.State.RESERVED)
    # Lock the rows, so that we don't delete one that is being opened at this moment, and its draft with it.
    if not (rounds := set(reserved.select_for_update().values_list("round", flat=True))):
        return False
    reserved.delete()
    recount_seats(Context.objects.filter(round__in=rounds, blind=True))
    return True


def _set_overlap(round: Round) -> None:
    """Sets `wanted` and `blind`. By `draw`, the core comes first, then the shared contexts, then the rest."""
    contexts = round.contexts.all()
    total = contexts.count()
    core, several = (
        (total * percent + 50) // 100 for percent in (round.core_percent, round.core_percent + round.shared_percent)
    )

    def draw_at(rank: int) -> float:
        return contexts.order_by("draw").values_list("draw", flat=True)[rank] if rank < total else 2.0

    core_end, shared_end = draw_at(core), draw_at(several)
    among = round.shared_among
    planned = Case(When(draw__lt=core_end, then=EVERYONE), When(draw__lt=shared_end, then=among), default=1)
    wanted = Greatest(planned, "requested", output_field=IntegerField())
    blind = Case(When(Q(draw__lt=shared_end) | HELD_OUT, then=True), default=False)
    # Reset the priority of blind contexts, which must be assigned in random order and not by a model's score.
    priority = Case(When(Q(draw__lt=shared_end) | HELD_OUT, then=-1.0), default="priority")
    contexts.exclude(gold__isnull=False).exclude(wanted=wanted, blind=blind).update(
        wanted=wanted, blind=blind, priority=priority
    )


def _set_blind_share(round: Round, people: int) -> None:
    """The share is of seats, counting no more seats on a context than there are people to fill them."""
    seats = Least("wanted", max(people, 1), output_field=IntegerField())
    totals = round.contexts.filter(gold=None).aggregate(
        blind_seats=Sum(seats, filter=Q(blind=True), default=0), seats=Sum(seats, default=0)
    )
    Round.objects.filter(pk=round.pk).update(blind_share=totals["blind_seats"] / (totals["seats"] or 1))


def _reserve(round: Round, people: list[int]) -> None:
    """Reserve the free seats of shared contexts, so that each pair of people meets about equally often."""
    shared = round.contexts.filter(blind=True).exclude(wanted=1)
    holders: defaultdict[int, list[int]] = defaultdict(list)
    barred: defaultdict[int, set[int]] = defaultdict(set)
    for context, user, state in Assignment.objects.filter(context__in=shared).values_list("context", "user", "state"):
        barred[context].add(user)
        if state in Assignment.HOLDS_A_SEAT:
            holders[context].append(user)
    met = Counter(frozenset(pair) for group in holders.values() for pair in combinations(group, 2))
    load = Counter(user for group in holders.values() for user in group)

    def familiarity(person: int, group: list[int], free: list[int]) -> int:
        if group:
            return sum(met[frozenset((person, other))] for other in group)
        return min((met[frozenset((person, other))] for other in free if other != person), default=0)

    reservations = []
    for context, wanted in shared.filter(gold=None).order_by("-taken", "draw").values_list("pk", "wanted"):
        group, free = holders[context], [person for person in people if person not in barred[context]]
        while free and len(group) < wanted:
            *_, person = min((familiarity(person, group, free), load[person], person) for person in free)
            met.update(frozenset((person, other)) for other in group)
            load[person] += 1
            free.remove(person)
            group.append(person)
            reservations.append(
                Assignment(
                    project_id=round.project_id, context_id=context, user_id=person, round=round,
                    state=Assignment.State.RESERVED, reason=Assignment.Reason.AGREEMENT, blind=True,
                )
            )  # fmt: skip
    Assignment.objects.bulk_create(reservations, batch_size=1000)
    recount_seats(shared)
