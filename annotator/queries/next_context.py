"""The queries behind “submit and next”, for which an annotator waits after every context."""

from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery

from annotator.models import (
    Annotation,
    Assignment,
    Context,
    Membership,
    Project,
    Question,
    Queue,
    Round,
    SchemeVersion,
    Suggestion,
)
from annotator.models.expressions import SubqueryCount
from annotator.queries.compiled import fetch_objects, fetch_one, fetch_rows
from annotator.queries.rounds import rounds_open_to

State = Assignment.State
# The editor shows no higher count of contexts left, since counting further would be slow.
MAX_COUNTED = 1000


class AssignmentCount(NamedTuple):
    state: str
    round: int | None
    blind: bool
    reason: str
    number: int


class Position(NamedTuple):
    """Where an annotation stands in its author's work."""

    earlier: int | None
    later: int | None
    done: int
    held: int
    unread_answers: int
    # Those asked about this annotation.
    questions: int


def locked_annotation(id: int) -> Annotation | None:
    return fetch_one(_locked_annotation, id)


def _locked_annotation(id: int) -> QuerySet[Annotation]:
    return Annotation.objects.select_for_update().filter(pk=id)


def lock_membership(project: Project, user_id: int) -> bool:
    """Locks this person's membership until the transaction ends. Returns False if they have none."""
    return bool(fetch_rows(_locked_membership, project.pk, user_id))


def _locked_membership(project: int, user: int) -> QuerySet[Membership, Any]:
    return Membership.objects.select_for_update().filter(project=project, user=user).values_list("pk")


def load_scheme_version(project: Project) -> SchemeVersion:
    """Fills `project.scheme_version`, which would otherwise build its query afresh."""
    if "scheme_version" not in vars(project):
        (project.scheme_version,) = fetch_objects(_latest_scheme, project.pk)
    return project.scheme_version


def _latest_scheme(project: int) -> QuerySet[SchemeVersion]:
    return SchemeVersion.objects.filter(project=project).order_by("-number")[:1]


def suggestion_for(context_id: int) -> Suggestion | None:
    return fetch_one(_suggestion, context_id)


def _suggestion(context: int) -> QuerySet[Suggestion]:
    return Suggestion.objects.filter(context=context)


def open_rounds(project: Project, user_id: int) -> list[Round]:
    """The rounds that this person may work in, in the order in which they are worked."""
    return sorted(fetch_objects(rounds_open_to, project.pk, user_id), key=lambda round: round.order)


def assignment_counts(project: Project, user_id: int) -> list[AssignmentCount]:
    return [AssignmentCount(*row) for row in fetch_rows(_assignment_counts, project.pk, user_id)]


def _assignment_counts(project: int, user: int) -> QuerySet[Assignment, Any]:
    mine = Assignment.objects.filter(project=project, user=user)
    return mine.values_list("state", "round", "blind", "reason").annotate(number=Count("*"))


def unseen_by(user_id: int, contexts: QuerySet[Context]) -> QuerySet[Context]:
    return contexts.filter(~Exists(Assignment.objects.filter(context=OuterRef("pk"), user=user_id)))


def front_of_queue(round: Round, queue: Queue, user_id: int) -> Context | None:
    """The first context there that this person has not had."""
    return fetch_one(_front_of_queue, round.pk, queue.value, user_id)


def _front_of_queue(round: int, queue: int, user: int) -> QuerySet[Context]:
    return unseen_by(user, Context.objects.filter(round=round, queue=queue)).order_by("-priority", "draw")[:1]


def position_of(annotation: Annotation) -> Position:
    return Position(*fetch_rows(_position, annotation.pk, annotation.project_id, annotation.user_id)[0])


def _position(annotation: int, project: int, user: int) -> QuerySet[Annotation, Any]:
    mine = Annotation.objects.filter(project=project, user=user).values("pk")
    seats = Assignment.objects.filter(project=project, user=user).values("state")
    unread = Question.objects.filter(annotation__in=mine, answer_seen=False).exclude(answer="")
    return Annotation.objects.filter(pk=annotation).values_list(
        Subquery(mine.filter(pk__lt=annotation).order_by("-pk")[:1]),
        Subquery(mine.filter(pk__gt=annotation).order_by("pk")[:1]),
        SubqueryCount(seats.filter(state=State.DONE)),
        SubqueryCount(seats.filter(state__in=(State.OPEN, State.RESERVED))),
        SubqueryCount(unread.values("pk")),
        SubqueryCount(Question.objects.filter(annotation=annotation).values("pk")),
    )


def free_seats(project: Project, user_id: int) -> int:
    """How many contexts this person could still be given, up to `MAX_COUNTED` in each of their rounds."""
    return sum(count for (count,) in fetch_rows(_free_seats, project.pk, user_id))


def _free_seats(project: int, user: int) -> QuerySet[Round, Any]:
    had = Assignment.objects.filter(~Q(state=State.EXPIRED), context=OuterRef("pk"), user=user)
    # In the order of the index, or PostgreSQL would read the whole table.
    free = Context.objects.filter(~Exists(had), round=OuterRef("pk"), queue__gt=Queue.CLOSED).order_by("queue")
    return rounds_open_to(project, user).values_list(SubqueryCount(free.values("queue")[:MAX_COUNTED]))
