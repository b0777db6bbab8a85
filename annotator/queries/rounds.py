from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.corpus.scores import Tally, answer_tally
from annotator.models import Annotation, Project, Revision, Round
from annotator.models.prepared import prepared


def rounds_open_to(project: Any, user: Any) -> QuerySet[Round]:
    named = Exists(Round.people.through.objects.filter(round=OuterRef("pk"), user=user))
    return Round.objects.filter(Q(everyone=True) | named, project=project, is_open=True)


_open_rounds = prepared(rounds_open_to)


def open_rounds(project: Project, user_id: int) -> list[Round]:
    """The rounds that this person may work in, in the order in which they are worked."""
    return sorted(_open_rounds(project.pk, user_id), key=lambda round: round.order)


def first_tries(annotations: QuerySet[Annotation]) -> dict[int, Tally]:
    """Each person's spans and expression against gold, as first submitted: later they have seen the gold."""
    revisions = Revision.objects.filter(annotation__in=annotations.filter(context__gold__isnull=False)).order_by("-pk")
    rows = revisions.values_list("annotation", "annotation__user", "markup", "annotation__context__gold__markup")
    firsts = {row[0]: row for row in rows}
    answered = [id for id, (*_, gold) in firsts.items() if gold.answers]
    in_full = Annotation.objects.select_related("context", "scheme").in_bulk(answered)
    tallies: dict[int, Tally] = {}
    for id, user, theirs, gold in firsts.values():
        tally = Tally.of((span.key for span in theirs.spans), (span.key for span in gold.spans))
        if annotation := in_full.get(id):
            tally += answer_tally(theirs, gold, annotation.scheme.definition, annotation.context.text)
        tallies[user] = tallies.get(user, Tally()) + tally
    return tallies
