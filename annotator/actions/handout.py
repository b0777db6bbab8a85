"""Leasing contexts to people. A seat is taken by a conditional update, so none goes out more often than planned."""

import random
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, QuerySet
from django.utils import timezone

from annotator.actions.planning import recount_seats
from annotator.actions.suggestions import refresh_suggestion as refresh_suggestion
from annotator.actions.suggestions import suggested_markup
from annotator.models import (
    URGENT,
    Annotation,
    Assignment,
    Context,
    Membership,
    Project,
    Qualification,
    Queue,
    Role,
    Round,
    User,
)
from annotator.models.prepared import first, prepared
from annotator.queries.rounds import first_tries, open_rounds

State = Assignment.State
Reason = Assignment.Reason

# Locking the membership makes one person's simultaneous requests take turns.
_locked_role = prepared(
    lambda project, user: (
        Membership.objects.select_for_update().filter(project=project, user=user).values_list("role", flat=True)
    )
)
_tally = prepared(
    lambda project, user: (
        Assignment.objects.filter(project=project, user=user)
        .values_list("state", "round", "blind", "reason")
        .annotate(number=Count("*"))
    )
)
_front = prepared(
    lambda round, queue, user: _unseen(Context.objects.filter(round=round, queue=queue), user).order_by(
        "-priority", "draw"
    )[:1]
)


class NothingToDo(Exception):
    """Says why, in words for the annotator."""


def lease_end(project: Project) -> datetime:
    return timezone.now() + timedelta(hours=project.lease_hours)


def take_next(project: Project, user: User) -> Annotation:
    """The context that this person has open, or else a new one."""
    with transaction.atomic():
        if not (role := first(_locked_role(project.pk, user.pk))):
            members = Membership.objects.select_for_update()
            role = members.get_or_create(project=project, user=user, defaults={"role": project.role})[0].role
        found = _Dealer(project, user, Role(role)).next()
        if isinstance(found, Assignment):
            return _open(project, found)
    raise NothingToDo(found)


def expire_leases() -> None:
    overdue = Assignment.objects.filter(expires__lt=timezone.now())
    if overdue.exists():
        give_up(overdue)


@transaction.atomic
def give_up(assignments: QuerySet[Assignment]) -> None:
    """Free their seats. Drafts stay, and can still be submitted."""
    contexts = list(assignments.select_for_update().values_list("context", flat=True))
    assignments.update(state=State.EXPIRED, expires=None)
    recount_seats(Context.objects.filter(pk__in=contexts))


def _open(project: Project, assignment: Assignment) -> Annotation:
    annotation = Annotation.objects.filter(assignment=assignment).first() if assignment.pk else None
    assignment.state, assignment.expires = State.OPEN, lease_end(project)
    assignment.save()
    annotation = annotation or Annotation.objects.create(
        project=project,
        context=assignment.context,
        user_id=assignment.user_id,
        assignment=assignment,
        scheme=(assignment.round and assignment.round.scheme) or project.scheme_version,
        practice=assignment.reason in Assignment.PRACTICE,
        withheld=suggested_markup(assignment.context) if assignment.reason == Reason.CONTROL else None,
    )
    annotation.project, annotation.context = project, assignment.context
    refresh_suggestion(annotation)
    return annotation


class _Held(NamedTuple):
    """How many of a person's assignments are of one sort."""

    state: str
    round: int | None
    blind: bool
    reason: str
    number: int


class _Dealer:
    def __init__(self, project: Project, user: User, role: Role) -> None:
        self.project, self.user, self.role = project, user, role
        self.tally = [_Held._make(row) for row in _tally(project.pk, user.pk)]

    @property
    def mine(self) -> QuerySet[Assignment]:
        return self.project.assignments.filter(user=self.user)

    def _count(self, state: State, round: Round | None = None) -> int:
        return sum(held.number for held in self.tally if held.state == state and (not round or held.round == round.pk))

    def next(self) -> Assignment | str:
        if self._count(State.OPEN) and (current := self.mine.filter(state=State.OPEN).order_by("pk").first()):
            return current
        for round in open_rounds(self.project, self.user.pk):
            if round.kind != Round.Kind.TRAINING:
                found: Assignment | str | None = self._from(round)
            elif self.role == Role.ANNOTATOR or not round.everyone:
                found = self._train(round)
            else:
                continue
            if found:
                return found
        if not self.project.contexts.exists():
            return "This project has no contexts yet."
        return "There is nothing left for you to mark. Thank you!"

    def _train(self, round: Round) -> Assignment | str | None:
        result = round.qualifications.filter(user=self.user).first()
        if result and result.passes(round.pass_mark):
            return None
        if lapsed := self.mine.filter(round=round, state=State.EXPIRED).first():
            return lapsed
        if context := self._unseen(round.gold_contexts.all()).first():
            return self._assign(context, round, Reason.TRAINING)
        if not self.mine.filter(round=round).exists():
            return None  # They had marked all these contexts before they became gold.
        tally = first_tries(self.project.annotations.filter(user=self.user, assignment__round=round)).get(self.user.pk)
        score = 0.0 if tally is None else 1.0 if tally.f1 is None else tally.f1
        Qualification.objects.update_or_create(round=round, user=self.user, defaults={"score": score})
        if score >= round.pass_mark:
            return None
        return (
            f"Your training score is {score:.2f}, and the pass mark is {round.pass_mark:.2f}. "
            "Ask the project's lead how to go on."
        )

    def _from(self, round: Round) -> Assignment | None:
        if self._count(State.EXPIRED, round) and (lapsed := self._resume(round)):
            return lapsed
        started = [
            held
            for held in self.tally
            if held.round == round.pk and held.state != State.RESERVED and held.reason != Reason.CHECK
        ]
        if random.random() * 100 < round.check_percent and self._has_work(round) and (check := self._check(round)):
            return check
        # Blind contexts are spread through a person's work, so that agreement can be watched from the start.
        blind = sum(held.number for held in started if held.blind and held.reason != Reason.CONTROL)
        if blind < round.blind_share * (sum(held.number for held in started) + 1):
            return self._blind(round) or self._claim(round, Queue.ORDINARY)
        return self._claim(round, Queue.ORDINARY) or self._blind(round)

    def _resume(self, round: Round) -> Assignment | None:
        """A lease that ran out goes back to its holder, if nobody has taken the seat."""
        lapsed = self.mine.filter(round=round, state=State.EXPIRED).exclude(context__queue=Queue.CLOSED)
        return next((assignment for assignment in lapsed[:5] if _take_seat(assignment.context_id)), None)

    def _has_work(self, round: Round) -> bool:
        reserved = self.mine.filter(round=round, state=State.RESERVED)
        return reserved.exists() or self._unseen(round.contexts.filter(queue__gt=Queue.CLOSED)).exists()

    def _check(self, round: Round) -> Assignment | None:
        gold = self.project.contexts.filter(gold__isnull=False).exclude(split="test")
        shown_in_training = Round.gold_contexts.through.objects.filter(round__project=self.project).values("context")
        context = self._unseen(gold.exclude(pk__in=shown_in_training)).first()
        return self._assign(context, round, Reason.CHECK) if context else None

    def _blind(self, round: Round) -> Assignment | None:
        reserved = self.mine.filter(round=round, state=State.RESERVED, context__gold=None).order_by("context__draw")
        return (
            (reserved.first() if self._count(State.RESERVED, round) else None)
            or self._claim(round, Queue.BLIND_STARTED)
            or self._claim(round, Queue.BLIND_UNTOUCHED)
        )

    def _claim(self, round: Round, queue: Queue) -> Assignment | None:
        while context := first(_front(round.pk, queue.value, self.user.pk)):
            if _take_seat(context.pk):
                if context.blind:
                    return self._assign(context, round, Reason.AGREEMENT if context.wanted > 1 else Reason.TEST)
                if context.priority >= URGENT:
                    return self._assign(context, round, Reason.REQUESTED)
                # Drawn after the choice, so that contexts with and without suggestions are alike in all else.
                if random.random() * 100 < self.project.blind_percent and suggested_markup(context) is not None:
                    return self._assign(context, round, Reason.CONTROL)
                return self._assign(context, round, Reason.RANDOM if context.priority < 0 else Reason.UNCERTAINTY)
        return None

    def _unseen(self, contexts: QuerySet[Context]) -> QuerySet[Context]:
        return _unseen(contexts, self.user.pk).order_by("draw")

    def _assign(self, context: Context, round: Round, reason: Reason) -> Assignment:
        blind = reason not in (Reason.RANDOM, Reason.UNCERTAINTY, Reason.REQUESTED)
        return Assignment(
            project=self.project, context=context, user=self.user, round=round, reason=reason, blind=blind
        )


def _unseen(contexts: QuerySet[Context], user: int) -> QuerySet[Context]:
    return contexts.filter(~Exists(Assignment.objects.filter(context=OuterRef("pk"), user=user)))


def _take_seat(context_id: int) -> bool:
    return bool(Context.objects.filter(pk=context_id, taken__lt=F("wanted")).update(taken=F("taken") + 1))
