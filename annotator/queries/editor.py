"""What the editor is told about an annotation. It never holds anyone else's work."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from annotator.extensions import model_backend
from annotator.models import Annotation, Assignment, Context, Question, Queue
from annotator.models.prepared import Counted, prepared
from annotator.queries.rounds import rounds_open_to
from annotator.queries.training import training_status

# Counting further would cost more than it tells.
_COUNT_LEFT_UP_TO = 1000


def is_blind(annotation: Annotation) -> bool:
    return annotation.assignment.blind or annotation.context.blind


def context_state(context: Context) -> dict[str, Any]:
    return {
        "id": context.key,
        "text": context.content,
        "sentences": context.sentences,
        "tokens": context.tokens,
        "before": context.before,
        "after": context.after,
        "place": _place(context.metadata),
    }


def _place(metadata: dict[str, Any]) -> str:
    """The title, section and page of a context that comes from a paper."""
    if "chosen_as" not in metadata:
        return ""
    page = metadata.get("page")
    return " · ".join(
        str(part) for part in (metadata.get("title"), metadata.get("section"), page and f"p. {page}") if part
    )


def draft_state(annotation: Annotation) -> dict[str, Any]:
    return {
        "version": annotation.version,
        "writer": annotation.writer,
        "scheme_version": annotation.scheme.number,
        "state": annotation.state,
        "skip_reason": annotation.skip_reason,
        "markup": annotation.markup,
        "submitted": annotation.submitted_markup,
        "rejected": annotation.rejected,
        "unsure": annotation.unsure,
    }


def question_state(question: Question) -> dict[str, Any]:
    return {"id": question.pk, "quote": question.quote, "text": question.text, "answer": question.answer}


def editor_state(annotation: Annotation) -> dict[str, Any]:
    project, blind = annotation.project, is_blind(annotation)
    earlier, later, done, held, answers = _standing(annotation.pk, project.pk, annotation.user_id)[0]
    free = sum(_free_seats(project.pk, annotation.user_id)) + _training_to_come(annotation)
    left = min(held + free, _COUNT_LEFT_UP_TO)
    unfinished = annotation.state != Annotation.State.SUBMITTED
    suggestion = annotation.suggestion if unfinished and not blind else None
    backend = None if blind else model_backend()
    note = backend.note_for_editor(project, suggestion is not None or not unfinished) if backend else ""
    return {
        "id": annotation.pk,
        "context": context_state(annotation.context),
        **draft_state(annotation),
        "blind": blind,
        "training": annotation.assignment.reason == Assignment.Reason.TRAINING,
        "suggestion": suggestion,
        "model_note": note,
        "active_seconds": annotation.active_seconds,
        "questions": [question_state(question) for question in _questions(annotation.pk)],
        "earlier": earlier,
        "later": later,
        "progress": {"done": done, "left": left, "answers": answers},
    }


def _training_to_come(annotation: Annotation) -> int:
    if annotation.assignment.reason != Assignment.Reason.TRAINING or not (round := annotation.assignment.round):
        return 0
    status = training_status(round, annotation.user_id)
    return status.unstarted if status and round.is_open else 0


_questions = prepared(lambda annotation: Question.objects.filter(annotation=annotation).order_by("pk"))


@prepared
def _standing(annotation: int, project: int, user: int) -> "QuerySet[Annotation, Any]":
    """This person's annotations on either side, their contexts done and held, and their unread answers."""
    mine = Annotation.objects.filter(project=project, user=user).values("pk")
    seats = Assignment.objects.filter(project=project, user=user).values("state")
    unread = Question.objects.filter(annotation__in=mine, answer_seen=False).exclude(answer="")
    return Annotation.objects.filter(pk=annotation).values_list(
        Subquery(mine.filter(pk__lt=annotation).order_by("-pk")[:1]),
        Subquery(mine.filter(pk__gt=annotation).order_by("pk")[:1]),
        Counted(seats.filter(state=Assignment.State.DONE)),
        Counted(seats.filter(state__in=(Assignment.State.OPEN, Assignment.State.RESERVED))),
        Counted(unread.values("pk")),
    )


@prepared
def _free_seats(project: int, user: int) -> "QuerySet[Any, int]":
    """In each of this person's rounds. Asking for the index's order keeps PostgreSQL from reading the whole table."""
    had = Assignment.objects.filter(~Q(state=Assignment.State.EXPIRED), context=OuterRef("pk"), user=user)
    free = Context.objects.filter(~Exists(had), round=OuterRef("pk"), queue__gt=Queue.CLOSED).order_by("queue")
    return rounds_open_to(project, user).values_list(Counted(free.values("queue")[:_COUNT_LEFT_UP_TO]), flat=True)
