"""Keeps the search table in step with the latest revisions and gold."""

from collections.abc import Container, Iterable, Iterator, Sequence

from django.db.models import QuerySet

from annotator.corpus.answers import why_unusable
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import relations
from annotator.corpus.text import Text
from annotator.corpus.validation import validate
from annotator.corpus.violations import Violation
from annotator.models import Annotation, Context, Mark, Project, bulk, write_lock
from annotator.queries.search import normalised
from annotator.queries.submissions import submitted

# A row of the Mark table, and the same without its context and annotation.
IndexRow = tuple[int, int | None, bool, str, int, int, str, bool]
IndexEntry = tuple[bool, str, int, int, str, bool]
INDEX_FIELDS = ("context", "annotation", "is_link", "name", "start", "end", "phrase", "breaks_a_rule")
_MAX_PHRASE = 500
# The id that we flag for a violation with no span, such as an unanswered field.
_WHOLE_CONTEXT = ""


def flagged_ids(problems: Sequence[Violation]) -> set[str]:
    return {problem.spans[0] if problem.spans else _WHOLE_CONTEXT for problem in problems}


def entries_of(markup: Markup, text: Text, scheme: Scheme, flagged: Container[str]) -> Iterator[IndexEntry]:
    places = {}
    for span in markup.spans:
        places[span.id] = place = span.start, span.end, normalised(text.quote(span.fragments))[:_MAX_PHRASE]
        yield False, span.label, *place, span.id in flagged
    for link in relations(markup, scheme):
        yield True, link.type, *places[link.source], False
    for name, answer in markup.answers.items():
        # An importer leaves a note where the file contradicts itself.
        if (answer.origin == "imported" and answer.note) or (
            name in scheme.field and why_unusable(scheme.field[name], answer.value, text)
        ):
            yield True, name, 0, 0, "", True
    if _WHOLE_CONTEXT in flagged:
        yield True, "", 0, 0, "", True


def is_flagged(markup: Markup, text: Text, scheme: Scheme, problems: Sequence[Violation]) -> bool:
    """Whether Browse would list it under "Breaks a rule"."""
    return bool(problems) or any(flag for *_, flag in entries_of(markup, text, scheme, ()))


def marks_of(
    context: Context, annotation: Annotation | None, markup: Markup, scheme: Scheme, problems: Sequence[Violation] = ()
) -> Iterator[IndexRow]:
    flagged, owner = flagged_ids(problems), annotation.pk if annotation else None
    return ((context.pk, owner, *entry) for entry in entries_of(markup, context.text, scheme, flagged))


def index_marks(outdated: QuerySet[Mark], marks: Iterable[IndexRow]) -> None:
    outdated.delete()
    bulk.insert(Mark, INDEX_FIELDS, marks)


def reindex(project: Project) -> None:
    """Rebuild the project's part of the table, flagging what breaks its current scheme."""
    ids, scheme = list(project.contexts.values_list("pk", flat=True)), project.scheme
    with write_lock.in_parts():
        for batch in write_lock.batches(ids):
            contexts = Context.objects.select_related("gold").in_bulk(batch)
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
