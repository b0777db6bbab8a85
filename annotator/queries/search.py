"""Finding contexts, and the ways in which a phrase is labelled."""

import re
from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotator.models import Annotation, Context, Mark, Project, Question
from annotator.queries.adjudication import awaiting_gold, incomplete, outdated_gold, pending_gold
from annotator.queries.submissions import submitted

STATES = {
    "unstarted": "Not submitted",
    "submitted": "Submitted",
    "awaiting": "Awaiting adjudication",
    "incomplete": "Awaiting more annotations",
    "gold": "Gold",
    "outdated": "Gold, with a later change",
    "pending": "Gold, with pending decisions",
    "skipped": "Skipped",
}
FLAGS = {"unsure": "Unsure", "question": "Has a question", "rule": "Breaks a rule"}
MAX_CONCORDANCE_CONTEXTS = 300
_MARGIN = 60
_FLAGGED_MARKS = Mark.objects.filter(context=OuterRef("pk"), breaks_a_rule=True)
# Once a context has gold, only the gold's flags count.
_BREAKS_A_RULE = Q(Exists(_FLAGGED_MARKS), gold=None) | Exists(_FLAGGED_MARKS.filter(annotation=None))


@dataclass(frozen=True)
class SearchFilters:
    words: str = ""
    label: str = ""
    span: str = ""
    person: int | None = None
    state: str = ""
    flag: str = ""


def normalised(phrase: str) -> str:
    return " ".join(phrase.casefold().split())


def search(project: Project, filters: SearchFilters) -> QuerySet[Context]:
    contexts = project.contexts.order_by("pk")
    for word in filters.words.split():
        contexts = contexts.filter(Q(content__icontains=word) | Q(key__icontains=word))
    work = Annotation.objects.filter(context=OuterRef("pk"))
    marks = Mark.objects.filter(context=OuterRef("pk"))
    if filters.person:
        work, marks = work.filter(user=filters.person), marks.filter(annotation__user=filters.person)
        contexts = contexts.filter(Exists(work))
    if filters.label or filters.span:
        named = marks.filter(name=filters.label) if filters.label else marks
        contexts = contexts.filter(Exists(named.filter(phrase__contains=normalised(filters.span))))
    done = Exists(work.filter(state=Annotation.State.SUBMITTED, practice=False))
    conditions = {
        "unstarted": Q(~done, gold=None),
        "submitted": Q(done),
        "gold": Q(gold__isnull=False),
        "skipped": Q(Exists(work.filter(state=Annotation.State.SKIPPED))),
        "unsure": Q(Exists(work.filter(unsure=True))),
        "question": Q(Exists(work.filter(Exists(Question.objects.filter(annotation=OuterRef("pk")))))),
        "rule": Q(Exists(marks.filter(breaks_a_rule=True))) if filters.person else _BREAKS_A_RULE,
    }
    queues = {"awaiting": awaiting_gold, "incomplete": incomplete, "outdated": outdated_gold, "pending": pending_gold}
    for name in filter(None, (filters.state, filters.flag)):
        contexts = contexts & queues[name](project) if name in queues else contexts.filter(conditions[name])
    return contexts


def flagged(project: Project) -> int:
    return project.contexts.filter(_BREAKS_A_RULE).count()


def varied_phrases(project: Project, limit: int = 40) -> list[tuple[str, list[tuple[str, int]]]]:
    """The commonest phrases that have more than one label, each with its count for each."""
    spans = Mark.objects.filter(context__project=project, is_link=False)
    counted = spans.values_list("phrase").annotate(labels=Count("name", distinct=True), uses=Count("pk"))
    found: dict[str, list[tuple[str, int]]] = {
        row[0]: [] for row in counted.filter(labels__gt=1).order_by("-uses", "phrase")[:limit]
    }
    for phrase, name, uses in (
        spans.filter(phrase__in=list(found)).values_list("phrase", "name").annotate(uses=Count("pk")).order_by("-uses")
    ):
        found[phrase].append((name, uses))
    return list(found.items())


@dataclass(frozen=True)
class ConcordanceLine:
    context: Context
    before: str
    words: str
    after: str
    people: list[str]


def concordance(
    project: Project, phrase: str, contexts: QuerySet[Context]
) -> tuple[dict[tuple[str, bool], list[ConcordanceLine]], bool]:
    """Each occurrence in marked contexts, by label ("" for none) and whether the phrase is the whole span.

    Also says whether there are more contexts than were looked at.
    """
    words = phrase.split()
    spaced = r"\s+".join(map(re.escape, words))
    pattern = re.compile(f"(?<![a-z0-9]){spaced}(?![a-z0-9])", re.IGNORECASE)
    marked = Q(gold__isnull=False) | Q(Exists(submitted(project).filter(context=OuterRef("pk"))))
    found: dict[int, Context] = {}
    having_the_words = contexts.filter(marked, *(Q(content__icontains=word) for word in words))
    for context in having_the_words.only("key", "content", "gold").iterator():
        if pattern.search(context.content):
            found[context.pk] = context
        if len(found) > MAX_CONCORDANCE_CONTEXTS:
            break
    more = len(found) > MAX_CONCORDANCE_CONTEXTS and bool(found.popitem())
    spans: dict[int, dict[str, list[tuple[str, int, int]]]] = {
        id: {"gold": []} if one.gold_id else {} for id, one in found.items()
    }
    for id, name in submitted(project).filter(context__in=list(found)).values_list("context", "user__username"):
        spans[id][name] = []
    marks = Mark.objects.filter(context__in=list(found), is_link=False)
    for id, person, label, start, end in marks.values_list(
        "context", "annotation__user__username", "name", "start", "end"
    ):
        spans[id].setdefault(person or "gold", []).append((label, start, end))

    groups: defaultdict[tuple[str, bool], list[ConcordanceLine]] = defaultdict(list)
    for id, context in found.items():
        for start, end in (match.span() for match in pattern.finditer(context.content)):
            readings = defaultdict(list)
            for person, theirs in spans[id].items():
                touching = {
                    (label, (first, last) == (start, end))
                    for label, first, last in theirs
                    if first < end and start < last
                }
                for reading in touching or {("", False)}:
                    readings[reading].append(person)
            text = context.content
            for reading, people in readings.items():
                groups[reading].append(
                    ConcordanceLine(
                        context,
                        text[max(start - _MARGIN, 0) : start],
                        text[start:end],
                        text[end : end + _MARGIN],
                        people,
                    )
                )
    return dict(sorted(groups.items(), key=lambda group: (not group[0][1], -len(group[1])))), more
