"""Which contexts go to how many people, and to whom."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

from django.db import transaction
from django.db.models import Case, Count, IntegerField, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce, Greatest

from annotator import audit
from annotator.actions.summaries import forget_summaries
from annotator.corpus.errors import InputError
from annotator.corpus.scheme_changes import removes_names
from annotator.corpus.wording import counted, listed, quoted
from annotator.models import EVERYONE, URGENT, Assignment, Context, Project, Qualification, Round, Split, User

_HELD_OUT = Q(split__in=(Split.DEV, Split.TEST))
_OVERLAP = ("core_percent", "shared_percent", "shared_among", "check_percent")
_LOGGED = {"training": ("size", "pass_mark"), "pilot": ("size", *_OVERLAP), "main": _OVERLAP}


def recount_seats(contexts: QuerySet[Context]) -> None:
    holders = Assignment.objects.filter(context=OuterRef("pk"), state__in=Assignment.HOLDS_A_SEAT)
    seats = (
        holders.exclude(reason__in=Assignment.PRACTICE).values("context").annotate(seats=Count("pk")).values("seats")
    )
    contexts.update(taken=Coalesce(Subquery(seats), 0))


@transaction.atomic
def save_round(round: Round, people: Sequence[User]) -> None:
    """Create or change a round. Work that is done or under way stays as it is."""
    project = round.project
    if project.rounds.filter(name__iexact=round.name).exclude(pk=round.pk).exists():
        raise InputError(f"There is a round called {quoted(round.name)} already.")
    if round.core_percent + round.shared_percent > 100:
        raise InputError("The core and the shared contexts together can't be more than 100%.")
    if people and round.kind != Round.Kind.TRAINING and round.shared_percent and round.shared_among > len(people):
        raise InputError(f"A context can't go to {round.shared_among} of {counted(len(people), 'person', 'people')}.")
    if round.scheme and removes_names(round.scheme.definition, project.scheme):
        raise InputError(f"{round.scheme} has labels or links that the latest version lacks, so no round can use it.")
    round.everyone = not people
    round.save()
    round.people.set(people)
    _drop_reservations(project)
    if round.kind == Round.Kind.TRAINING:
        _choose_gold(round)
    elif round.kind == Round.Kind.PILOT:
        _resize_pilot(round)
    replan(project)
    settings = {name: getattr(round, name) for name in _LOGGED[round.kind]}
    named = listed(person.username for person in people) or "everyone"
    audit.record(
        project, "round.saved", f"{round.name} ({audit.described(**settings, open=round.is_open, people=named)})"
    )


@transaction.atomic
def delete_round(round: Round) -> None:
    project = round.project
    if round.kind == Round.Kind.MAIN or round.assignments.exclude(state=Assignment.State.RESERVED).exists():
        raise InputError(
            "Only a training or pilot round in which nobody has worked can be deleted. Close this one instead."
        )
    _drop_reservations(project)
    round.contexts.update(round=project.rounds.get(kind=Round.Kind.MAIN))
    round.delete()
    audit.record(project, "round.deleted", round.name)
    replan(project)


@transaction.atomic
def request_annotation(context: Context) -> None:
    """Have one more person mark it, ahead of all others. A blind context keeps its random turn."""
    context.refresh_from_db(from_queryset=Context.objects.select_for_update())
    if context.gold_id:
        raise InputError(f"{context.key} has its gold. Change that in adjudication.")
    context.requested = context.assignments.filter(state=Assignment.State.DONE).count() + 1
    context.wanted = max(context.wanted, context.requested)
    context.priority = context.priority if context.blind else URGENT
    context.save(update_fields=["requested", "wanted", "priority"])
    audit.record(context.project, "annotation.requested", context.key)


@transaction.atomic
def waive_training(round: Round, user: User) -> None:
    Qualification.objects.update_or_create(round=round, user=user, defaults={"waived": True})
    audit.record(round.project, "training.waived", f"{user.username}, in {round.name}")


def _choose_gold(round: Round) -> None:
    gold = round.project.contexts.filter(gold__isnull=False).exclude(split=Split.TEST).order_by("draw")
    gold = gold.exclude(
        pk__in=Round.gold_contexts.through.objects.filter(round__project=round.project).values("context")
    )
    chosen = list(round.gold_contexts.order_by("draw").values_list("pk", flat=True)[: round.size])
    chosen += gold.exclude(pk__in=chosen).values_list("pk", flat=True)[: round.size - len(chosen)]
    if len(chosen) < round.size:
        spare = counted(len(chosen), "gold context")
        raise InputError(f"The project has {spare} that no other training round uses. Import or adjudicate more first.")
    round.gold_contexts.set(chosen)


def _resize_pilot(round: Round) -> None:
    main = round.project.rounds.get(kind=Round.Kind.MAIN)
    untouched = Q(assignments=None, gold=None)
    missing = round.size - round.contexts.count()
    if missing < 0:
        spare = round.contexts.filter(untouched).order_by("-draw").values("pk")[:-missing]
        Context.objects.filter(pk__in=spare).update(round=main)
        round.size = round.contexts.count()
        round.save(update_fields=["size"])
        return
    # From the far end of the draw, so that the main round keeps the contexts that it has chosen to share.
    free = main.contexts.filter(untouched).exclude(_HELD_OUT).order_by("-draw").values("pk")[:missing]
    if (moved := Context.objects.filter(pk__in=free).update(round=round)) < missing:
        raise InputError(f"The main round has {counted(moved, 'unstarted context')} to spare, which is too few.")


@transaction.atomic
def replan(project: Project) -> None:
    _drop_reservations(project)
    for round in project.rounds.exclude(kind=Round.Kind.TRAINING):
        people = [] if round.everyone else sorted(round.people.values_list("pk", flat=True))
        _set_overlap(round, len(people))
        if people and round.is_open:
            _deal(round, people)
    forget_summaries(project)


def _drop_reservations(project: Project) -> None:
    reserved = project.assignments.filter(state=Assignment.State.RESERVED)
    rounds = list(reserved.values_list("round", flat=True).distinct())
    if rounds:
        reserved.delete()
        recount_seats(Context.objects.filter(round__in=rounds))


def _set_overlap(round: Round, people: int) -> None:
    """In the order of their draw: first the core, then the shared contexts, then the rest."""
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
    blind = Case(When(Q(draw__lt=shared_end) | _HELD_OUT, then=True), default=False)
    # Blind contexts go out in random order, whatever a model thought of them before.
    priority = Case(When(Q(draw__lt=shared_end) | _HELD_OUT, then=-1.0), default="priority")
    contexts.exclude(gold__isnull=False).exclude(wanted=wanted, blind=blind).update(
        wanted=wanted, blind=blind, priority=priority
    )

    ordinary = contexts.filter(blind=False).count()
    everyone = people or max(round.project.members.filter(active=True).count(), 2)
    blind_seats = core * everyone + (several - core) * among + (total - several - ordinary)
    Round.objects.filter(pk=round.pk).update(blind_share=blind_seats / (blind_seats + ordinary or 1))


def _deal(round: Round, people: list[int]) -> None:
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

    reservations = []
    for context, wanted in shared.filter(gold=None).order_by("-taken", "draw").values_list("pk", "wanted"):
        group, free = holders[context], [person for person in people if person not in barred[context]]
        while free and len(group) < wanted:

            def familiarity(person: int, group: list[int] = group, free: list[int] = free) -> tuple[int, int]:
                if group:
                    return sum(met[frozenset((person, other))] for other in group), load[person]
                return min((met[frozenset((person, other))] for other in free if other != person), default=0), load[
                    person
                ]

            person = min(free, key=familiarity)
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
