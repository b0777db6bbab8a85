"""A lead's changes to the rounds. The pages and the API take their fields, defaults and limits from here."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from annotator import audit
from annotator.actions.cached_counts import clear_cached_counts
from annotator.actions.overlap import HELD_OUT, drop_reservations, replan
from annotator.actions.practice import choose_training_contexts
from annotator.corpus.errors import InputError
from annotator.corpus.scheme_changes import removes_names
from annotator.corpus.wording import counted, listed, quoted
from annotator.models import URGENT, Assignment, Context, Project, Qualification, Round, User

_OVERLAP = ("shared_percent", "shared_among", "core_percent", "check_percent")
# The settings of each kind of round, their limits, and the defaults of a new round.
SETTINGS: dict[str, tuple[str, ...]] = {
    Round.Kind.TRAINING: ("size", "pass_mark"),
    Round.Kind.PILOT: ("size", *_OVERLAP),
    Round.Kind.MAIN: _OVERLAP,
}
LIMITS: dict[str, dict[str, Any]] = {
    "size": {"min_value": 1, "max_value": 10**6},
    "pass_mark": {"min_value": 0, "max_value": 1},
    "shared_percent": {"min_value": 0, "max_value": 100},
    "shared_among": {"min_value": 2, "max_value": 100},
    "core_percent": {"min_value": 0, "max_value": 100},
    "check_percent": {"min_value": 0, "max_value": 50},
}
NEW_ROUNDS: dict[str, dict[str, Any]] = {
    Round.Kind.TRAINING: {"name": "Training", "size": 5},
    Round.Kind.PILOT: {"name": "Pilot", "size": 20, "core_percent": 100, "shared_percent": 0},
}


def new_round(project: Project, kind: str) -> Round:
    """Returns an unsaved round with the defaults of its kind."""
    return Round(project=project, kind=kind, **NEW_ROUNDS[kind])


def eligible_people(round: Round) -> list[User]:
    """The active members, and any leavers whom the round already names, who regain their place if they return."""
    people = User.objects.filter(memberships__project=round.project, memberships__active=True)
    return sorted({*people, *(round.people.all() if round.pk else [])}, key=lambda user: user.username)


@transaction.atomic
def save_round(round: Round, people: Sequence[User]) -> None:
    """Create or change a round. Work that is done or under way stays as it is."""
    project = round.project
    _lock_plan(project)
    _check(round, people)
    round.everyone, round.changed = not people, timezone.now()
    round.save()
    round.people.set(people)
    drop_reservations(project.assignments.all())
    if round.kind == Round.Kind.TRAINING and round.is_open:
        _fill_training(round)
    elif round.kind == Round.Kind.PILOT and round.is_open:
        _resize_pilot(round)
    replan(project)
    settings = {name: getattr(round, name) for name in SETTINGS[round.kind]}
    named = listed(person.username for person in people) or "everyone"
    audit.record(
        project,
        "round.saved",
        f"{round.name} ({audit.describe_settings(**settings, open=round.is_open, people=named)})",
    )


def _lock_plan(project: Project) -> None:
    """Locks the main round, as imports do, so that changes to the plan run one at a time."""
    Round.objects.select_for_update(no_key=True).get(project=project, kind=Round.Kind.MAIN)


def _check(round: Round, people: Sequence[User]) -> None:
    project = round.project
    if round.pk and not project.rounds.filter(pk=round.pk).exists():
        raise InputError("This round has been deleted meanwhile.")
    if project.rounds.filter(name__iexact=round.name).exclude(pk=round.pk).exists():
        raise InputError(f"There is a round called {quoted(round.name)} already.")
    if outsiders := set(people) - set(eligible_people(round)):
        raise InputError(f"{min(user.username for user in outsiders)} has left the project.")
    if round.core_percent + round.shared_percent > 100:
        raise InputError("The core and the shared contexts together can't be more than 100%.")
    shares = round.is_open and round.kind != Round.Kind.TRAINING and round.shared_percent
    if people and shares and round.shared_among > len(people):
        raise InputError(f"A context can't go to {round.shared_among} of {counted(len(people), 'person', 'people')}.")
    if round.scheme and removes_names(round.scheme.definition, project.scheme):
        raise InputError(f"{round.scheme} has labels or links that the latest version lacks, so no round can use it.")


def may_delete(round: Round) -> bool:
    return round.kind != Round.Kind.MAIN and not round.assignments.exclude(state=Assignment.State.RESERVED).exists()


@transaction.atomic
def delete_round(round: Round) -> None:
    project = round.project
    _lock_plan(project)
    if not may_delete(round):
        raise InputError(
            "Only a training or pilot round in which nobody has worked can be deleted. Close this one instead."
        )
    drop_reservations(project.assignments.all())
    round.contexts.update(round=project.rounds.get(kind=Round.Kind.MAIN))
    round.delete()
    audit.record(project, "round.deleted", round.name)
    replan(project)


@transaction.atomic
def request_annotation(context: Context) -> None:
    """Has one more person annotate the context, with top priority. A blind context keeps its random place."""
    context.refresh_from_db(from_queryset=Context.objects.select_for_update())
    if context.gold_id:
        raise InputError(f"{context.key} has its gold. Change that in adjudication.")
    if context.round and not context.round.is_open:
        raise InputError(f"{context.key} is in the round {context.round.name}, which is closed. Open that first.")
    context.requested = context.assignments.filter(state=Assignment.State.DONE).count() + 1
    context.wanted = max(context.wanted, context.requested)
    context.priority = context.priority if context.blind else URGENT
    context.save(update_fields=["requested", "wanted", "priority"])
    audit.record(context.project, "annotation.requested", context.key)


@transaction.atomic
def waive_training(round: Round, user: User) -> None:
    if round.kind != Round.Kind.TRAINING:
        raise InputError("Only a training round can be waived.")
    if not round.project.members.filter(user=user, active=True).exists():
        raise InputError(f"{user.username} has left the project.")
    if not round.qualifications.filter(user=user, waived=True).exists():
        Qualification.objects.update_or_create(round=round, user=user, defaults={"waived": True})
        audit.record(round.project, "training.waived", f"{user.username}, in {round.name}")
        clear_cached_counts(round.project)


def _fill_training(round: Round) -> None:
    if (found := choose_training_contexts(round)) < round.size:
        unseen = "" if round.everyone else ", that none of these people has had"
        raise InputError(
            f"The project has {counted(found, 'gold context')} that no other training round uses{unseen}, and that "
            "the rubric doesn't show as an example. Import or adjudicate more first."
        )


def _resize_pilot(round: Round) -> None:
    main = round.project.rounds.get(kind=Round.Kind.MAIN)
    untouched = Context.objects.filter(~Exists(Assignment.objects.filter(context=OuterRef("pk"))), gold=None)
    missing = round.size - round.contexts.count()
    if missing < 0:
        spare = untouched.filter(round=round).order_by("-draw").values("pk")[:-missing]
        Context.objects.filter(pk__in=spare).update(round=main)
        round.size = round.contexts.count()
        round.save(update_fields=["size"])
        return
    # Take the highest `draw` values: the main round shares the lowest, and that choice should stay the same.
    free = untouched.filter(round=main).exclude(HELD_OUT).order_by("-draw").values("pk")[:missing]
    if (moved := Context.objects.filter(pk__in=free).update(round=round)) < missing:
        raise InputError(f"The main round has {counted(moved, 'unstarted context')} to spare, which is too few.")
