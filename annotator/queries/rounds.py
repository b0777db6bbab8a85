from typing import Any

from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from annotator.corpus.practice import comparable
from annotator.corpus.scores import Tally, answer_tally
from annotator.models import Annotation, Qualification, Revision, Round


def failures(round: Any) -> QuerySet[Qualification]:
    """These people stay in a training round until they pass or are let through, whoever it names later."""
    return Qualification.objects.filter(round=round, score__isnull=False, passed=False, waived=False)


def rounds_open_to(project: Any, user: Any) -> QuerySet[Round]:
    named = Exists(Round.people.through.objects.filter(round=OuterRef("pk"), user=user))
    failed = Exists(failures(OuterRef("pk")).filter(user=user))
    return Round.objects.filter(Q(everyone=True) | named | failed, project=project, is_open=True)


def first_attempt_scores(annotations: QuerySet[Annotation]) -> dict[int, Tally]:
    """Scores each person's spans and answer against gold. Only first submissions count: then they see the gold."""
    firsts = annotations.filter(context__gold__isnull=False).annotate(first=Min("revisions__pk")).values("first")
    revisions = Revision.objects.filter(pk__in=firsts).select_related("annotation__context__gold")
    tallies: dict[int, Tally] = {}
    for revision in revisions.prefetch_related("scheme"):
        user, context, scheme = revision.annotation.user_id, revision.annotation.context, revision.scheme.definition
        if context.gold:
            gold, theirs = comparable(context.gold.markup, revision.markup, context.text, scheme)
            spans = Tally.of((span.key for span in theirs.spans), (span.key for span in gold.spans))
            tallies[user] = tallies.get(user, Tally()) + spans + answer_tally(theirs, gold, scheme, context.text)
    return tallies
