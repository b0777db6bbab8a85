"""Assigns contexts to people. A conditional UPDATE takes each seat, so no context gets more people than planned."""

import random
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotator.actions.overlap import drop_reservations, replan, seats_changed
from annotator.actions.practice import outside_training, practice_contexts, store_training_score
from annotator.actions.suggestions import refresh_suggestion, suggested_markup
from annotator.corpus.validation import faults
from annotator.models import (
    URGENT,
    Annotation,
    Assignment,
    Context,
    Membership,
    Project,
    Queue,
    Round,
    SchemeVersion,
    User,
)
from annotator.queries.next_context import (
    assignment_counts,
    front_of_queue,
    load_scheme_version,
    lock_membership,
    open_rounds,
    unseen_by,
)
from annotator.queries.trainees import training_status
from annotator.queries.workload import Workload

State = Assignment.State
Reason = Assignment.Reason
_UNPLANNED = (Reason.CHECK, Reason.IMPORTED)


class NothingToDo(Exception):
    """There is no context to assign. The message tells the annotator why."""


def lease_expiry(project: Project) -> datetime:
    return timezone.now() + timedelta(hours=project.lease_hours)


def assign_next(project: Project, user: User) -> Annotation:
    """The context that this person has open, or else a new one."""
    with transaction.atomic():
        # Lock the membership, so that simultaneous requests from one person don't each get a context.
        if not lock_membership(project, user.pk):
            # An administrator becomes a member by starting to annotate.
            members = Membership.objects.select_for_update()
            members.get_or_create(project=project, user=user, defaults={"role": project.role})
        found = _Assigner(project, user).next()
        if isinstance(found, Assignment):
            return _open(project, found)
    raise NothingToDo(found)


def expire_leases() -> None:
    overdue = Assignment.objects.filter(expires__lt=timezone.now())
    if overdue.exists():
        expire_assignments(overdue)


@transaction.atomic
def expire_assignments(assignments: QuerySet[Assignment]) -> None:
    """Expires these assignments and frees their seats. Drafts stay, and can still be submitted."""
    contexts = list(assignments.select_for_update().values_list("context", flat=True))
    assignments.update(state=State.EXPIRED, expires=None)
    seats_changed(Context.objects.filter(pk__in=contexts))


def member_changed(member: Membership) -> None:
    """Replans after a member has changed. Someone who can no longer work loses their open assignments."""
    if not (member.active and member.user.is_active):
        expire_assignments(member.project.assignments.filter(user=member.user_id, state=State.OPEN))
    replan(member.project)


def _open(project: Project, assignment: Assignment) -> Annotation:
    annotation = Annotation.objects.filter(assignment=assignment).first() if assignment.pk else None
    assignment.state, assignment.expires = State.OPEN, lease_expiry(project)
    assignment.save()
    scheme = (assignment.round and assignment.round.scheme) or load_scheme_version(project)
    if annotation and annotation.scheme_id != scheme.pk:
        _follow_scheme(annotation, scheme)
    annotation = annotation or Annotation.objects.create(
        project=project,
        context=assignment.context,
        user_id=assignment.user_id,
        assignment=assignment,
        scheme=scheme,
        practice=assignment.reason in Assignment.PRACTICE,
        withheld=suggested_markup(assignment.context) if assignment.reason == Reason.CONTROL else None,
    )
    annotation.project, annotation.context = project, assignment.context
    refresh_suggestion(annotation)
    return annotation


def _follow_scheme(draft: Annotation, scheme: SchemeVersion) -> None:
    """Moves a draft to its round's present scheme, unless it uses names which that scheme lacks."""
    if not faults(draft.markup, draft.context.text, scheme.definition):
        draft.scheme = scheme
        draft.save(update_fields=["scheme"])


class _Assigner:
    """Chooses one person's next context, from the first of their rounds that has one."""

    def __init__(self, project: Project, user: User) -> None:
        self.project, self.user = project, user
        self.tally = assignment_counts(project, user.pk)

    @property
    def mine(self) -> QuerySet[Assignment]:
        return self.project.assignments.filter(user=self.user)

    def _count(self, state: State, round: Round | None = None) -> int:
        return sum(held.number for held in self.tally if held.state == state and (not round or held.round == round.pk))

    def next(self) -> Assignment | str:
        if self._count(State.OPEN) and (current := self.mine.filter(state=State.OPEN).order_by("pk").first()):
            return current
        rounds = open_rounds(self.project, self.user.pk)
        for round in rounds:
            if found := self._train(round) if round.kind == Round.Kind.TRAINING else self._from(round):
                return found
        if not self.project.contexts.exists():
            return "This project has no contexts yet."
        if all(round.kind == Round.Kind.TRAINING for round in rounds):
            return "No round is open to you at present. Ask the project's lead."
        return "There is nothing left for you to mark. Thank you!"

    def _train(self, round: Round) -> Assignment | str | None:
        if not (status := training_status(round, self.user.pk)):
            return None
        if status.started:
            return self.mine.filter(round=round, state=State.EXPIRED).earliest("pk")
        if status.unstarted:
            return self._assign(self._unseen(round.gold_contexts.all())[0], round, Reason.TRAINING)
        store_training_score(status)
        if status.passed:
            return None
        return (
            f"Your training score is {status.result.score:.2f}, and the pass mark is {round.pass_mark:.2f}. "
            "Ask the project's lead how to go on."
        )

    def _from(self, round: Round) -> Assignment | None:
        found = self._choose(round)
        if not found and not round.everyone and drop_reservations(self._held_for_absentees(round)):
            return self._choose(round)
        return found

    def _held_for_absentees(self, round: Round) -> QuerySet[Assignment]:
        """The assignments of people who have left the team, or have done nothing for a whole lease period."""
        present = Workload(self.project).team(round)
        since = timezone.now() - timedelta(hours=self.project.lease_hours)
        if round.changed < since:
            present &= set(self.project.annotations.filter(updated__gte=since).values_list("user", flat=True))
        return round.assignments.exclude(user__in=present)

    def _choose(self, round: Round) -> Assignment | None:
        if self._count(State.EXPIRED) and (lapsed := self._resume(round)):
            return lapsed
        started = [
            held
            for held in self.tally
            if held.round == round.pk and held.state != State.RESERVED and held.reason not in _UNPLANNED
        ]
        if random.random() * 100 < round.check_percent and self._has_work(round) and (check := self._check(round)):
            return check
        # Spread the blind contexts evenly: assign one only if it keeps this person within the round's blind share.
        blind = sum(held.number for held in started if held.blind and held.reason != Reason.CONTROL)
        if blind + 1 <= round.blind_share * (sum(held.number for held in started) + 1):
            return self._blind(round) or self._claim(round, Queue.ORDINARY)
        return self._claim(round, Queue.ORDINARY) or self._blind(round)

    def _resume(self, round: Round) -> Assignment | None:
        """Gives an expired assignment back to this person, if nobody has taken the seat."""
        lapsed = self.mine.filter(state=State.EXPIRED, context__round=round, context__queue__gt=Queue.CLOSED)
        for assignment in lapsed.order_by("pk")[:5]:
            if _take_seat(assignment.context_id):
                assignment.round = round
                return assignment
        return None

    def _has_work(self, round: Round) -> bool:
        reserved = self.mine.filter(round=round, state=State.RESERVED)
        return reserved.exists() or self._unseen(round.contexts.filter(queue__gt=Queue.CLOSED)).exists()

    def _check(self, round: Round) -> Assignment | None:
        context = next(practice_contexts(self.project, self._unseen(outside_training(self.project))), None)
        return self._assign(context, round, Reason.CHECK) if context else None

    def _blind(self, round: Round) -> Assignment | None:
        reserved = self.mine.filter(round=round, state=State.RESERVED, context__gold=None).order_by("context__draw")
        return (
            (reserved.select_for_update(of=["self"]).first() if self._count(State.RESERVED, round) else None)
            or self._claim(round, Queue.BLIND_STARTED)
            or self._claim(round, Queue.BLIND_UNTOUCHED)
        )

    def _claim(self, round: Round, queue: Queue) -> Assignment | None:
        while context := front_of_queue(round, queue, self.user.pk):
            if _take_seat(context.pk):
                if context.blind:
                    return self._assign(context, round, Reason.AGREEMENT if context.wanted > 1 else Reason.TEST)
                if context.priority >= URGENT:
                    return self._assign(context, round, Reason.REQUESTED)
                if self._is_a_control(context):
                    return self._assign(context, round, Reason.CONTROL)
                return self._assign(context, round, Reason.RANDOM if context.priority < 0 else Reason.UNCERTAINTY)
        return None

    def _is_a_control(self, context: Context) -> bool:
        """Whether to withhold the suggestion. This is drawn after the context is chosen, so that controls are unbiased.

        A person's first context is never a control, since it shows them what a suggestion is.
        """
        is_drawn = random.random() * 100 < self.project.blind_percent
        return is_drawn and any(not held.blind for held in self.tally) and suggested_markup(context) is not None

    def _unseen(self, contexts: QuerySet[Context]) -> QuerySet[Context]:
        return unseen_by(self.user.pk, contexts).order_by("draw")

    def _assign(self, context: Context, round: Round, reason: Reason) -> Assignment:
        blind = reason not in (Reason.RANDOM, Reason.UNCERTAINTY, Reason.REQUESTED)
        return Assignment(
            project=self.project, context=context, user=self.user, round=round, reason=reason, blind=blind
        )


def _take_seat(context_id: int) -> bool:
    return bool(Context.objects.filter(pk=context_id, taken__lt=F("wanted")).update(taken=F("taken") + 1))
