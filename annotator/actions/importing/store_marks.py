"""Imported marks into the tables, as gold or as someone's work, a batch at a time."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from django.db.models import F, Q
from django.utils import timezone

from annotator.actions.importing.staging import Marks
from annotator.actions.planning import recount_seats
from annotator.actions.search_index import Row, index_marks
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


class Added(NamedTuple):
    """Rows that are stored, and hidden for as long as the long write lasts."""

    table: type[Gold | Revision]
    # One for each context whose markup changes.
    ids: list[int]
    # Makes older rows point at them. On a context that people can see, that must wait until the write's last part.
    finish: Callable[[], None]


def store_gold(project: Project, batch: Sequence[Marked], author: User | None, *, may_replace: bool) -> int:
    """Returns how many contexts it changed."""
    added = add_gold(project, batch, author, may_replace=may_replace)
    added.finish()
    return len(added.ids)


def store_annotations(project: Project, batch: Sequence[Marked], user: User) -> int:
    """Returns how many annotations it made or revised."""
    added = add_annotations(project, batch, user)
    added.finish()
    return len(added.ids)


def add_gold(project: Project, batch: Sequence[Marked], author: User | None, *, may_replace: bool) -> Added:
    seen = dict(Context.objects.filter(pk__in=[one.context for one in batch]).values_list("pk", "gold"))
    stored = dict(Gold.objects.filter(pk__in=filter(None, seen.values())).values_list("context", "markup"))
    changed = [one for one in batch if not one.equals(stored.get(one.context))]
    outlines = {one.context: one.outline for one in changed}
    if not may_replace:
        _refuse_other_gold(outlines[context] for context in outlines if context in stored)
    made = dict(zip(outlines, bulk.reserve_ids(Gold, len(changed)), strict=True))
    bulk.insert(
        Gold, ("id", "context", "markup"), [(made[one.context], one.context, one.marks.encoded) for one in changed],
        scheme=project.scheme_version.pk, method=Gold.Method.IMPORTED, author=author and author.pk,
    )  # fmt: skip
    ours = _index((one.context, None, *entry) for one in changed for entry in one.marks.entries)

    def finish() -> None:
        now = list(Context.objects.filter(pk__in=made).values_list("pk", "gold", "round", "taken"))
        if not may_replace:
            _refuse_other_gold(outlines[context] for context, gold, *_ in now if gold != seen[context])
        # Gold that nobody here has worked on is in no round, and takes up none of the planned overlap.
        rows = [(made[context], 0, round if taken else None, context) for context, _, round, taken in now]
        bulk.update(Context, ("gold", "wanted", "round"), rows)
        replaced = [context for context, gold, *_ in now if gold]
        Mark.objects.filter(~ours, context__in=replaced, annotation=None).delete()

    return Added(Gold, [*made.values()], finish)


def _refuse_other_gold(outlines: Iterable[Record]) -> None:
    for outline in outlines:
        raise outline.error(f"{quoted(outline.id)} has other gold. Name an annotator, or say that this is gold.")


def add_annotations(project: Project, batch: Sequence[Marked], user: User) -> Added:
    """A new one's seat is taken at once, so that its context isn't dealt to the same person meanwhile."""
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
    created, first_revisions = _create(project, first_time, user)
    revisions = _add_revisions(project, revised, found)
    owners = created | {one.context: found[one.context].pk for one in revised}
    ours = _index(
        (one.context, owners[one.context], *entry) for one in first_time + revised for entry in one.marks.entries
    )

    recount_seats(Context.objects.filter(pk__in=created))

    def finish() -> None:
        if revisions:
            _submit(revisions)
            Mark.objects.filter(~ours, annotation__in=revisions).delete()

    return Added(Revision, [*first_revisions, *revisions.values()], finish)


def _index(marks: Iterable[Row]) -> Q:
    """Returns what tells these rows from a context's older and later ones."""
    highest = Mark._base_manager.order_by("-pk").values_list("pk", flat=True)
    before = highest.first() or 0
    index_marks(Mark.objects.none(), marks)
    return Q(pk__gt=before, pk__lte=highest.first() or 0)


def _submitted(annotation: Annotation) -> Markup | None:
    is_submitted = annotation.state == Annotation.State.SUBMITTED
    return annotation.revision.markup if annotation.revision and is_submitted else None


def _create(project: Project, batch: list[Marked], user: User) -> tuple[dict[int, int], Sequence[int]]:
    """Returns the annotation of each context, and the revisions."""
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
    return dict(zip(contexts, annotations, strict=True)), revisions


def _add_revisions(project: Project, batch: list[Marked], found: dict[int, Annotation]) -> dict[int, int]:
    """Returns the new revision of each annotation."""
    revised = [found[one.context] for one in batch]
    rows = [
        (id, annotation.pk, one.marks.encoded, one.marks.assisted or annotation.suggestion is not None)
        for id, annotation, one in zip(bulk.reserve_ids(Revision, len(batch)), revised, batch, strict=True)
    ]
    bulk.insert(Revision, ("id", "annotation", "markup", "assisted"), rows, scheme=project.scheme_version.pk)
    return {annotation: id for id, annotation, *_ in rows}


def _submit(revisions: dict[int, int]) -> None:
    bulk.update(Annotation, ("revision",), [(id, annotation) for annotation, id in revisions.items()])
    # A new version and no writer, so that a tab which has it open is told.
    Annotation.objects.filter(pk__in=revisions).update(
        state=Annotation.State.SUBMITTED, updated=timezone.now(), version=F("version") + 1, writer=""
    )
    unfinished = Assignment.objects.filter(annotation__in=revisions).exclude(state=Assignment.State.DONE)
    contexts = list(unfinished.values_list("context", flat=True))
    unfinished.update(state=Assignment.State.DONE, expires=None)
    recount_seats(Context.objects.filter(pk__in=contexts))
