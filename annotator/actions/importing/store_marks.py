"""Stores a batch of imported marks, as gold or as someone's work."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from django.db.models import F, Q
from django.utils import timezone

from annotator.actions.importing.staging import Marks, Outline
from annotator.actions.overlap import recount_seats
from annotator.actions.search_index import INDEX_FIELDS, IndexRow
from annotator.corpus.errors import InputError
from annotator.corpus.markup import Markup
from annotator.corpus.wording import quoted
from annotator.models import Annotation, Assignment, Context, Gold, Mark, Project, Revision, User, bulk
from annotator.models.fields import MarkupField


class Marked(NamedTuple):
    context: int
    # Whether this import made the context, so that nobody can have worked on it.
    is_new: bool
    outline: Outline
    marks: Marks

    def equals(self, stored: Markup | None) -> bool:
        return stored is not None and stored == MarkupField.decoder.decode(self.marks.encoded)


class Added(NamedTuple):
    """Rows that have been inserted. Other people can't see them until the long write ends."""

    table: type[Gold | Revision]
    # One for each context whose markup changes.
    ids: list[int]
    # Points existing rows at the new ones. For a context that people can already see, call it in the last commit.
    finish: Callable[[], None]


def add_gold(project: Project, batch: Sequence[Marked], author: User | None, *, may_replace: bool) -> Added:
    seen = dict(Context.objects.filter(pk__in=[one.context for one in batch]).values_list("pk", "gold"))
    stored = dict(Gold.objects.filter(pk__in=filter(None, seen.values())).values_list("context", "markup"))
    changed = [one for one in batch if not one.equals(stored.get(one.context))]
    outlines = {one.context: one.outline for one in changed}
    if not may_replace:
        _refuse_other_gold(outlines[context] for context in outlines if context in stored)
    ids = bulk.insert(
        Gold, ("context", "markup"), [(one.context, one.marks.encoded) for one in changed],
        scheme=project.scheme_version.pk, method=Gold.Method.IMPORTED, author=author and author.pk,
    )  # fmt: skip
    made = dict(zip(outlines, ids, strict=True))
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

    return Added(Gold, ids, finish)


def _refuse_other_gold(outlines: Iterable[Outline]) -> None:
    for outline in outlines:
        raise outline.error(f"{quoted(outline.id)} has other gold. Name an annotator, or say that this is gold.")


def add_annotations(project: Project, batch: Sequence[Marked], user: User) -> Added:
    """A new annotation counts as assigned at once, so that the same person isn't given its context meanwhile."""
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
    created = _create_annotations(project, first_time, user)
    first_revisions = _add_revisions(project, first_time, created)
    _point_at(first_revisions)
    owners = created | {one.context: found[one.context].pk for one in revised}
    shown_a_suggestion = {one.context for one in revised if found[one.context].suggestion is not None}
    revisions = _add_revisions(project, revised, owners, shown_a_suggestion)
    ours = _index(
        (one.context, owners[one.context], *entry) for one in first_time + revised for entry in one.marks.entries
    )

    recount_seats(Context.objects.filter(pk__in=created))

    def finish() -> None:
        if revisions:
            _submit(revisions)
            Mark.objects.filter(~ours, annotation__in=revisions).delete()

    return Added(Revision, [*first_revisions.values(), *revisions.values()], finish)


def _index(marks: Iterable[IndexRow]) -> Q:
    """Adds the marks to the search index. Returns a filter that matches just those rows."""
    ids = bulk.insert(Mark, INDEX_FIELDS, marks)
    return Q(pk__range=(ids[0], ids[-1])) if ids else Q(pk__in=[])


def _submitted(annotation: Annotation) -> Markup | None:
    is_submitted = annotation.state == Annotation.State.SUBMITTED
    return annotation.revision.markup if annotation.revision and is_submitted else None


def _create_annotations(project: Project, batch: list[Marked], user: User) -> dict[int, int]:
    """Returns the new annotation of each context."""
    contexts = [one.context for one in batch]
    rounds = dict(Context.objects.filter(pk__in=contexts).values_list("pk", "round"))
    assignments = bulk.insert(
        Assignment, ("context", "round"), [(context, rounds[context]) for context in contexts],
        project=project.pk, user=user.pk, state=Assignment.State.DONE, reason=Assignment.Reason.IMPORTED, blind=True,
    )  # fmt: skip
    annotations = bulk.insert(
        Annotation, ("context", "assignment"), zip(contexts, assignments, strict=True),
        project=project.pk, user=user.pk, scheme=project.scheme_version.pk, state=Annotation.State.SUBMITTED, version=1,
    )  # fmt: skip
    return dict(zip(contexts, annotations, strict=True))


def _add_revisions(
    project: Project, batch: list[Marked], annotations: dict[int, int], assisted: Container[int] = ()
) -> dict[int, int]:
    """`annotations` and `assisted` go by context. Returns the new revision of each annotation."""
    rows = [
        (annotations[one.context], one.marks.encoded, one.marks.assisted or one.context in assisted) for one in batch
    ]
    ids = bulk.insert(Revision, ("annotation", "markup", "assisted"), rows, scheme=project.scheme_version.pk)
    return {annotation: id for (annotation, *_), id in zip(rows, ids, strict=True)}


def _point_at(revisions: dict[int, int]) -> None:
    bulk.update(Annotation, ("revision",), [(id, annotation) for annotation, id in revisions.items()])


def _submit(revisions: dict[int, int]) -> None:
    _point_at(revisions)
    # Raising the version makes the next save from an open tab a conflict, so it can't overwrite the import.
    Annotation.objects.filter(pk__in=revisions).update(
        state=Annotation.State.SUBMITTED, updated=timezone.now(), version=F("version") + 1, writer=""
    )
    unfinished = Assignment.objects.filter(annotation__in=revisions).exclude(state=Assignment.State.DONE)
    contexts = list(unfinished.values_list("context", flat=True))
    unfinished.update(state=Assignment.State.DONE, expires=None)
    recount_seats(Context.objects.filter(pk__in=contexts))
