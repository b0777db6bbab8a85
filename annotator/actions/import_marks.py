"""Imported marks into the tables, as gold or as someone's work, a batch at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import F
from django.utils import timezone

from annotator.actions.import_staging import Marks
from annotator.actions.indexing import index_marks
from annotator.actions.planning import recount_seats
from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import Record
from annotator.corpus.markup import Markup
from annotator.corpus.wording import quoted
from annotator.models import Annotation, Assignment, Context, Gold, Mark, Project, Revision, User, bulk
from annotator.models.fields import MarkupField


class Marked(NamedTuple):
    context: int
    # Whether this import made the context, so that nobody can have worked on it.
    is_new: bool
    outline: Record
    marks: Marks

    def equals(self, stored: Markup | None) -> bool:
        return stored is not None and stored == MarkupField.decoder.decode(self.marks.encoded)


def store_gold(project: Project, batch: Sequence[Marked], author: User | None, *, may_replace: bool) -> int:
    """Returns how many contexts it changed."""
    with_gold = Context.objects.filter(pk__in=[one.context for one in batch]).values_list("pk", "gold")
    golds = {context: gold for context, gold in with_gold if gold}
    stored = dict(Gold.objects.filter(pk__in=golds.values()).values_list("context", "markup"))
    changed = [one for one in batch if not one.equals(stored.get(one.context))]
    for one in changed:
        if one.context in stored and not may_replace:
            cause = f"{quoted(one.outline.id)} has other gold. Name an annotator, or say that this is gold."
            raise one.outline.error(cause)
    made = list(zip(bulk.reserve_ids(Gold, len(changed)), changed, strict=True))
    bulk.insert(
        Gold, ("id", "context", "markup"), [(id, one.context, one.marks.encoded) for id, one in made],
        scheme=project.scheme_version.pk, method=Gold.Method.IMPORTED, author=author and author.pk,
    )  # fmt: skip
    seats = Context.objects.filter(pk__in=[one.context for one in changed]).values_list("pk", "round", "taken")
    # Gold that nobody here has worked on is in no round, and takes up none of the planned overlap.
    rounds = {context: round if taken else None for context, round, taken in seats}
    bulk.update(Context, ("gold", "wanted", "round"), [(id, 0, rounds[one.context], one.context) for id, one in made])
    outdated = Mark.objects.filter(context__in=[one.context for one in changed if one.context in stored])
    index_marks(
        outdated.filter(annotation=None),
        ((one.context, None, *entry) for one in changed for entry in one.marks.entries),
    )
    return len(changed)


def store_annotations(project: Project, batch: Sequence[Marked], user: User) -> int:
    """Returns how many annotations it made or revised."""
    older = [one.context for one in batch if not one.is_new]
    theirs = Annotation.objects.filter(user=user, context__in=older).select_related("revision")
    found = {annotation.context_id: annotation for annotation in theirs}
    for one in batch:
        if one.context in found and found[one.context].practice:
            cause = f"{user.username} had {quoted(one.outline.id)} as practice, so it can't be their work."
            raise InputError(cause, one.outline.file)
    first_time = [one for one in batch if one.context not in found]
    revised = [one for one in batch if one.context in found and not one.equals(_submitted(found[one.context]))]
    Assignment.objects.filter(user=user, context__in=older, state=Assignment.State.RESERVED).delete()
    owners = _create(project, first_time, user) | _revise(project, revised, found)
    recount_seats(Context.objects.filter(pk__in=list(owners)))
    index_marks(
        Mark.objects.filter(annotation__in=[owners[one.context] for one in revised]),
        ((one.context, owners[one.context], *entry) for one in first_time + revised for entry in one.marks.entries),
    )
    return len(owners)


def _submitted(annotation: Annotation) -> Markup | None:
    is_submitted = annotation.state == Annotation.State.SUBMITTED
    return annotation.revision.markup if annotation.revision and is_submitted else None


def _create(project: Project, batch: list[Marked], user: User) -> dict[int, int]:
    """Returns the annotation of each context."""
    contexts, scheme = [one.context for one in batch], project.scheme_version.pk
    assignments, annotations, revisions = (
        bulk.reserve_ids(kind, len(batch)) for kind in (Assignment, Annotation, Revision)
    )
    rounds = dict(Context.objects.filter(pk__in=contexts).values_list("pk", "round"))
    bulk.insert(
        Assignment, ("id", "context", "round"), zip(assignments, contexts, map(rounds.get, contexts), strict=True),
        project=project.pk, user=user.pk, state=Assignment.State.DONE, reason=Assignment.Reason.IMPORTED, blind=True,
    )  # fmt: skip
    bulk.insert(
        Annotation, ("id", "context", "assignment", "revision"),
        zip(annotations, contexts, assignments, revisions, strict=True),
        project=project.pk, user=user.pk, scheme=scheme, state=Annotation.State.SUBMITTED, version=1,
    )  # fmt: skip
    rows = zip(revisions, annotations, batch, strict=True)
    bulk.insert(
        Revision, ("id", "annotation", "markup", "assisted"),
        [(id, annotation, one.marks.encoded, one.marks.assisted) for id, annotation, one in rows], scheme=scheme,
    )  # fmt: skip
    return dict(zip(contexts, annotations, strict=True))


def _revise(project: Project, batch: list[Marked], found: dict[int, Annotation]) -> dict[int, int]:
    revised = [found[one.context] for one in batch]
    rows = [
        (id, annotation.pk, one.marks.encoded, one.marks.assisted or annotation.suggestion is not None)
        for id, annotation, one in zip(bulk.reserve_ids(Revision, len(batch)), revised, batch, strict=True)
    ]
    bulk.insert(Revision, ("id", "annotation", "markup", "assisted"), rows, scheme=project.scheme_version.pk)
    bulk.update(Annotation, ("revision",), [row[:2] for row in rows])
    # A new version and no writer, so that a tab which has it open is told.
    Annotation.objects.filter(pk__in=[one.pk for one in revised]).update(
        state=Annotation.State.SUBMITTED, updated=timezone.now(), version=F("version") + 1, writer=""
    )
    assignments = Assignment.objects.filter(pk__in=[one.assignment_id for one in revised])
    assignments.update(state=Assignment.State.DONE, expires=None)
    return {one.context_id: one.pk for one in revised}
