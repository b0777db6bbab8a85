"""Keeps the search table in step with the latest revisions and gold."""

from collections.abc import Iterable, Iterator, Sequence

from django.db import transaction
from django.db.models import QuerySet

from annotator.corpus.markup import Markup
from annotator.corpus.problems import Problem
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import relations
from annotator.corpus.validation import validate
from annotator.models import Annotation, Context, Mark, Project
from annotator.queries.work import submitted

_MAX_PHRASE = 500


def marks_of(
    context: Context, annotation: Annotation | None, markup: Markup, scheme: Scheme, problems: Sequence[Problem] = ()
) -> Iterator[Mark]:
    flagged = {id for problem in problems for id in problem.spans[:1]}
    spans = markup.spans_by_id()
    named = [(False, span.label, span) for span in markup.spans]
    for is_link, name, span in named + [(True, link.type, spans[link.source]) for link in relations(markup, scheme)]:
        yield Mark(
            context_id=context.pk,
            annotation_id=annotation.pk if annotation else None,
            is_link=is_link,
            name=name,
            start=span.start,
            end=span.end,
            phrase=" ".join(context.text.quote(span.fragments).casefold().split())[:_MAX_PHRASE],
            breaks_a_rule=not is_link and span.id in flagged,
        )


def index_marks(outdated: QuerySet[Mark], marks: Iterable[Mark]) -> None:
    outdated.delete()
    Mark.objects.bulk_create(marks, batch_size=2000)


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
