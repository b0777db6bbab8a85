"""What the editor is told about an annotation. It never holds anyone else's work."""

from typing import Any

from annotator.extensions import model_backend
from annotator.models import Annotation, Assignment, Context, Question
from annotator.queries.next_context import MAX_COUNTED, free_seats, position_of
from annotator.queries.trainees import training_status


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
    earlier, later, done, held, answers, asked = position_of(annotation)
    free = free_seats(project, annotation.user_id) + _training_to_come(annotation)
    left = min(held + free, MAX_COUNTED)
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
        "questions": [question_state(question) for question in annotation.questions.order_by("pk")] if asked else [],
        "earlier": earlier,
        "later": later,
        "progress": {"done": done, "left": left, "answers": answers},
    }


def _training_to_come(annotation: Annotation) -> int:
    if annotation.assignment.reason != Assignment.Reason.TRAINING or not (round := annotation.assignment.round):
        return 0
    status = training_status(round, annotation.user_id)
    return status.unstarted if status and round.is_open else 0
