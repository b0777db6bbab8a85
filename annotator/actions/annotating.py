"""An annotator's writes: drafts, submissions, skips and questions."""

from typing import Annotated

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from msgspec import Meta, Struct

from annotator import audit
from annotator.actions.assignments import lease_expiry
from annotator.actions.overlap import seats_changed
from annotator.actions.practice import store_training_score
from annotator.actions.search_index import index_marks, marks_of
from annotator.corpus.errors import InputError
from annotator.corpus.markup import MAX_MARKS, Markup, used_suggestions
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Range, Text
from annotator.corpus.validation import faults, validate
from annotator.corpus.violations import Violation
from annotator.models import Annotation, Assignment, Context, Mark, Question, Revision, Suggestion, User
from annotator.queries.next_context import load_scheme_version, locked_annotation
from annotator.queries.trainees import training_statuses

NonNegativeInt = Annotated[int, Meta(ge=0, lt=2**31)]
TextWithoutNul = Annotated[str, Meta(pattern=r"^[^\x00]*\Z")]
_HOW_TO_ACCEPT = "A suggestion that you take is “accepted”."


class Save(Struct, frozen=True, forbid_unknown_fields=True):
    """The whole state of a draft. `base_version` is the version that it was built on.

    A client that may have several saves on the way names itself in `writer`, and numbers its saves in `sequence`.
    """

    markup: Markup
    base_version: NonNegativeInt
    writer: Annotated[TextWithoutNul, Meta(max_length=64)] = ""
    sequence: NonNegativeInt = 0
    rejected: Annotated[tuple[Annotated[str, Meta(max_length=1000)], ...], Meta(max_length=MAX_MARKS)] = ()
    unsure: bool = False
    active_seconds: Annotated[float, Meta(ge=0, le=1e7)] = 0


class InvalidMarkup(Exception):
    def __init__(self, problems: list[Violation]) -> None:
        self.problems = problems
        super().__init__(" ".join(problem.message for problem in problems[:10]))


class DraftConflict(Exception):
    """The draft was changed by another tab or client. `annotation` has its present state."""

    def __init__(self, annotation: Annotation) -> None:
        self.annotation = annotation
        super().__init__("This draft was changed somewhere else.")


def require_valid(markup: Markup, text: Text, scheme: Scheme, *, as_draft: bool = False) -> None:
    """A draft is refused only for structural faults. When it is, the error lists its broken rules too."""
    unaccepted = [
        Violation("unaccepted", "fault", f"{getattr(mark, 'id', 'An answer')} has the origin “model”. {_HOW_TO_ACCEPT}")
        for mark in markup.marks()
        if mark.origin == "model"
    ]
    if as_draft and not unaccepted and not faults(markup, text, scheme):
        return
    if problems := unaccepted + validate(markup, text, scheme):
        raise InvalidMarkup(problems)


def save_draft(annotation: Annotation, save: Save) -> None:
    require_valid(save.markup, annotation.context.text, annotation.scheme.definition, as_draft=True)
    with transaction.atomic():
        if _is_new(annotation, save):
            unchanged = save.markup == annotation.submitted_markup
            _store(annotation, save, draft=None if unchanged else save.markup)
            still_open = Assignment.objects.filter(pk=annotation.assignment_id, state=Assignment.State.OPEN)
            still_open.update(expires=lease_expiry(annotation.project))


def submit(annotation: Annotation, save: Save) -> None:
    """Appends a revision. It is accepted even if the lease has expired, so that no work is lost."""
    require_valid(save.markup, annotation.context.text, annotation.scheme.definition)
    with transaction.atomic():
        is_new = _is_new(annotation, save)
        is_repeat = save.markup == annotation.submitted_markup
        if not is_new and not is_repeat and save.markup != annotation.markup:
            raise DraftConflict(annotation)
        if is_repeat:
            if is_new:
                _store(annotation, save, draft=None)
            return
        assisted = annotation.suggestion is not None or used_suggestions(save.markup)
        outdated = annotation.marks.all() if annotation.revision_id else Mark.objects.none()
        annotation.revision = Revision.objects.create(
            annotation=annotation, markup=save.markup, scheme=annotation.scheme, assisted=assisted
        )
        annotation.state, annotation.skip_reason = Annotation.State.SUBMITTED, ""
        _store(annotation, save, draft=None)
        _close(annotation, Assignment.State.DONE)
        if not annotation.practice:
            _index(annotation, save.markup, outdated)
            Suggestion.objects.filter(context=annotation.context_id).delete()
        elif annotation.assignment.reason == Assignment.Reason.TRAINING and (round := annotation.assignment.round):
            store_training_score(training_statuses(round, [annotation.user_id])[annotation.user_id])
        annotation.project.note_changes()


def _index(annotation: Annotation, markup: Markup, outdated: QuerySet[Mark]) -> None:
    """Updates the search index. Its flags follow the latest scheme, even if the round uses an older one."""
    context, latest = annotation.context, load_scheme_version(annotation.project)
    problems = [] if latest.pk == annotation.scheme_id else validate(markup, context.text, latest.definition)
    index_marks(outdated, marks_of(context, annotation, markup, latest.definition, problems))


@transaction.atomic
def skip(annotation: Annotation, reason: str) -> None:
    """Frees the context for someone else. The draft stays, in case this person comes back to it."""
    _lock(annotation)
    if annotation.state == Annotation.State.SUBMITTED:
        raise InputError("This context is submitted already. Revise it, or flag it as unsure.")
    if annotation.assignment.reason == Assignment.Reason.TRAINING:
        raise InputError("A training context can't be skipped. Do your best, and you will see how you differed.")
    annotation.state, annotation.skip_reason, annotation.updated = Annotation.State.SKIPPED, reason, timezone.now()
    annotation.save(update_fields=["state", "skip_reason", "updated"])
    _close(annotation, Assignment.State.SKIPPED)


def ask(annotation: Annotation, text: str, about: Range | None) -> Question:
    """Repeating an unanswered question, as after a lost reply, returns the existing one."""
    start, end = about or (None, None)
    if about and not 0 <= about[0] < about[1] <= len(annotation.context.content):
        raise InputError("The words that the question is about lie outside the text.")
    if not text.strip():
        raise InputError("The question is empty.")
    asked = {"text": text.strip(), "start": start, "end": end}
    with transaction.atomic():
        _lock(annotation)
        return annotation.questions.filter(answer="", **asked).first() or annotation.questions.create(**asked)


def answer(question: Question, text: str, author: User) -> None:
    question.answer, question.answered_by, question.answer_seen = text.strip(), author, False
    question.save()
    audit.record(question.annotation.project, "question.answered", question.annotation.context.key)


def mark_answers_seen(annotation: Annotation) -> None:
    unseen = annotation.questions.filter(answer_seen=False).exclude(answer="")
    if unseen.exists():
        unseen.update(answer_seen=True)


_SAVED = [
    "draft",
    "version",
    "writer",
    "sequence",
    "rejected",
    "unsure",
    "active_seconds",
    "state",
    "skip_reason",
    "revision_id",
]


def _lock(annotation: Annotation) -> None:
    """Lock its row and read it again, since another request may have saved it after it was fetched."""
    if not (stored := locked_annotation(annotation.pk)):
        raise InputError("This annotation has been deleted, with its project.")
    for name in _SAVED:
        setattr(annotation, name, getattr(stored, name))


def _is_new(annotation: Annotation, save: Save) -> bool:
    """False for a repeated or out-of-order save. Raises DraftConflict if it would overwrite another client's save."""
    _lock(annotation)
    if save.writer and save.writer == annotation.writer:
        return save.sequence > annotation.sequence
    if save.base_version == annotation.version:
        return True
    if not save.writer and save.markup == annotation.markup:
        return False
    raise DraftConflict(annotation)


def _store(annotation: Annotation, save: Save, draft: Markup | None) -> None:
    annotation.draft, annotation.rejected, annotation.unsure = draft, list(save.rejected), save.unsure
    annotation.writer, annotation.sequence = save.writer, save.sequence
    annotation.active_seconds = max(annotation.active_seconds, save.active_seconds)
    annotation.version += 1
    annotation.updated = timezone.now()
    annotation.save(update_fields=[*_SAVED, "updated"])


def _close(annotation: Annotation, state: Assignment.State) -> None:
    assignment = Assignment.objects.filter(pk=annotation.assignment_id)
    still_open = assignment.filter(state=Assignment.State.OPEN)
    # Submitting an open assignment keeps its seat. Any other change needs the context's seats counted again.
    if state != Assignment.State.DONE or not still_open.update(state=state, expires=None):
        context = Context.objects.filter(pk=annotation.context_id)
        # Lock the context first, or the recount could miss a seat that someone is taking at this moment.
        list(context.select_for_update().values_list("pk"))
        assignment.update(state=state, expires=None)
        seats_changed(context)
