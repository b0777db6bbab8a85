"""What the editor is told about an annotation. It never holds anyone else's work."""

from pkgutil import resolve_name
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q

from annotator.apps import plugs
from annotator.models import Annotation, Assignment, Context, Question, Queue
from annotator.queries.rounds import open_rounds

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
        "state": annotation.state,
        "markup": annotation.markup,
        "rejected": annotation.rejected,
        "unsure": annotation.unsure,
    }


def question_state(question: Question) -> dict[str, Any]:
    return {"id": question.pk, "quote": question.quote, "text": question.text, "answer": question.answer}


def editor_state(annotation: Annotation) -> dict[str, Any]:
    project, blind = annotation.project, is_blind(annotation)
    mine = project.annotations.filter(user=annotation.user_id).values_list("pk", flat=True)
    unfinished = annotation.state != Annotation.State.SUBMITTED
    suggestion = annotation.suggestion if unfinished and not blind else None
    notes = [] if blind else [resolve_name(plug.model_note)(project) for plug in plugs() if plug.model_note]
    return {
        "id": annotation.pk,
        "context": context_state(annotation.context),
        "scheme_version": annotation.scheme.number,
        **draft_state(annotation),
        "blind": blind,
        "training": annotation.assignment.reason == Assignment.Reason.TRAINING,
        "suggestion": suggestion,
        "model_note": " ".join(notes),
        "active_seconds": annotation.active_seconds,
        "questions": [question_state(question) for question in annotation.questions.order_by("pk")],
        "earlier": mine.filter(pk__lt=annotation.pk).order_by("-pk").first(),
        "later": mine.filter(pk__gt=annotation.pk).order_by("pk").first(),
        "progress": _progress(annotation),
    }


def _progress(annotation: Annotation) -> dict[str, int]:
    project, user = annotation.project, annotation.user_id
    counts = dict(project.assignments.filter(user=user).values_list("state").annotate(Count("pk")))
    free = Context.objects.filter(
        ~Exists(Assignment.objects.filter(~Q(state=Assignment.State.EXPIRED), context=OuterRef("pk"), user=user)),
        round__in=[round.pk for round in open_rounds(project, user)],
        queue__in=[queue for queue in Queue if queue != Queue.CLOSED],
    )
    held = counts.get(Assignment.State.OPEN, 0) + counts.get(Assignment.State.RESERVED, 0)
    return {
        "done": counts.get(Assignment.State.DONE, 0),
        "left": min(held + free.values("pk")[:_COUNT_LEFT_UP_TO].count(), _COUNT_LEFT_UP_TO),
        "answers": Question.objects.filter(annotation__project=project, annotation__user=user, answer_seen=False)
        .exclude(answer="")
        .count(),
    }
