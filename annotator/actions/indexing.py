"""Keeps the search table in step with the latest revisions and gold."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from django.db import connection, transaction
from django.db.models import QuerySet

from annotator.corpus.markup import Markup
from annotator.corpus.problems import Problem
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import relations
from annotator.corpus.validation import validate
from annotator.models import Annotation, Context, Mark, Project
from annotator.queries.search import normalised
from annotator.queries.work import submitted

Row = tuple[int, int | None, bool, str, int, int, str, bool]
_COLUMNS = ("context_id", "annotation_id", "is_link", "name", "start", "end", "phrase", "breaks_a_rule")
_MAX_PHRASE = 500
_ROWS_AT_ONCE = 120


def marks_of(
    context: Context, annotation: Annotation | None, markup: Markup, scheme: Scheme, problems: Sequence[Problem] = ()
) -> Iterator[Row]:
    flagged = {id for problem in problems for id in problem.spans[:1]}
    spans, owner = markup.spans_by_id(), annotation.pk if annotation else None
    named = [(False, span.label, span) for span in markup.spans]
    for is_link, name, span in named + [(True, link.type, spans[link.source]) for link in relations(markup, scheme)]:
        phrase = normalised(context.text.quote(span.fragments))[:_MAX_PHRASE]
        yield context.pk, owner, is_link, name, span.start, span.end, phrase, not is_link and span.id in flagged


def index_marks(outdated: QuerySet[Mark], marks: Iterable[Row]) -> None:
    """In plain SQL: a large import has a dozen rows a context, and making models of them would be half its time."""
    outdated.delete()
    rows, values = iter(marks), f"({', '.join(['%s'] * len(_COLUMNS))})"
    insert = f"INSERT INTO {Mark._meta.db_table} ({', '.join(map(connection.ops.quote_name, _COLUMNS))}) VALUES "
    with connection.cursor() as cursor:
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            cursor.execute(insert + ", ".join([values] * len(batch)), [value for row in batch for value in row])


def reindex(project: Project) -> None:
    """Rebuild the project's part of the table, flagging what breaks its current scheme."""
    ids, scheme = list(project.contexts.values_list("pk", flat=True)), project.scheme
    for at in range(0, len(ids), 200):
        with transaction.atomic():
            contexts = Context.objects.select_related("gold").in_bulk(ids[at : at + 200])
            annotations = submitted(project).filter(context__in=list(contexts)).select_related("revision")
            work: list[tuple[Context, Annotation | None, Markup]] = [
                *((context, None, context.gold.markup) for context in contexts.values() if context.gold),
                *((contexts[one.context_id], one, one.revision.markup) for one in annotations if one.revision),
            ]
            index_marks(
                Mark.objects.filter(context__in=list(contexts)),
                (
                    mark
                    for context, annotation, markup in work
                    for mark in marks_of(context, annotation, markup, scheme, validate(markup, context.text, scheme))
                ),
            )
