import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

import msgspec
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.lookups import GreaterThan
from django.utils import timezone

from annotator.corpus.adjudication import Decision, Merge, PresentGold, merge
from annotator.corpus.gold import Change, changes
from annotator.corpus.markup import Markup
from annotator.extensions import model_backend
from annotator.models import (
    AdjudicationLease,
    Annotation,
    Assignment,
    Context,
    Deliberation,
    Gold,
    Project,
)
from annotator.models.expressions import SubqueryCount
from annotator.queries.submissions import Submission, submissions_of, submitted
from annotator.queries.workload import Workload


@dataclass(frozen=True)
class AdjudicationCase:
    """A context's annotations and its present gold, merged under the decisions taken so far."""

    submissions: list[Submission]
    # The decisions that are not yet gold, with the latest last.
    decisions: dict[str, Decision]
    merge: Merge
    # Whether there are decisions that are not yet gold.
    under_way: bool
    gold: Gold | None = None
    # The revisions that came after the gold was settled.
    later_revisions: frozenset[int] = frozenset()
    # A hash of everything that `markup` depends on: the revisions, decisions, present gold and scheme version.
    fingerprint: str = ""

    @property
    def revisions(self) -> list[int]:
        return sorted(submission.revision for submission in self.submissions)

    @property
    def is_settled(self) -> bool:
        return self.gold is not None and not self.under_way and not self.later_revisions

    @cached_property
    def changes(self) -> list[Change]:
        """What settling would do to the present gold."""
        if not self.gold or self.is_settled:
            return []
        return changes(self.gold.markup, self.merge.markup, self.gold.context.project.scheme)

    @property
    def markup(self) -> Markup:
        """What the page shows, the gold editor starts from, and settling stores."""
        return self.gold.markup if self.gold and not self.changes else self.merge.markup


def case_of(context: Context) -> AdjudicationCase:
    """Adjudicating again starts from the present gold."""
    gold, version, submissions = context.gold, context.project.scheme_version, submissions_of(context)
    deliberation = Deliberation.objects.filter(context=context).first()
    decisions, revisions = _decisions(deliberation), {one.revision for one in submissions}
    present, later = None, frozenset[int]()
    if gold:
        gold.context = context
        if gold.method != Gold.Method.IMPORTED:
            later = frozenset(revisions.difference(gold.revisions.values_list("pk", flat=True)))
        sources = dict(gold.revisions.values_list("annotation__user__username", "markup")) if later else None
        present = PresentGold(gold.markup, _decisions(gold), sources)
    merged = merge({one.name: one.markup for one in submissions}, version.definition, decisions, context.text, present)
    shown = [context.pk, sorted(revisions), decisions, context.gold_id, version.number]
    fingerprint = hashlib.sha256(msgspec.json.encode(shown, order="sorted")).hexdigest()[:32]
    return AdjudicationCase(submissions, decisions, merged, deliberation is not None, gold, later, fingerprint)


def _decisions(record: Deliberation | Gold | None) -> dict[str, Decision]:
    return msgspec.convert(record.decisions if record else {}, dict[str, Decision])


def live_leases() -> QuerySet[AdjudicationLease]:
    return AdjudicationLease.objects.filter(expires__gt=timezone.now())


def probable_mistakes(context: Context) -> list[str]:
    backend = model_backend()
    return backend.probable_mistakes(context) if backend else []


_SUBMISSIONS = Annotation.objects.filter(context=OuterRef("pk"), state=Annotation.State.SUBMITTED, practice=False)
# `taken__gt=1` is implied by the count, but lets the database use the index `context_unsettled`.
_UNSETTLED = Q(GreaterThan(SubqueryCount(_SUBMISSIONS.values("pk")), 1), gold=None, taken__gt=1)
_HELD = Assignment.objects.filter(context=OuterRef("pk"), state=Assignment.State.OPEN)
AWAITING_GOLD = _UNSETTLED & ~Exists(_HELD)


def awaiting_gold(project: Project) -> QuerySet[Context]:
    """Contexts with several submissions and no gold, for which no more annotations are expected."""
    return project.contexts.filter(AWAITING_GOLD).exclude(Workload(project).more_to_come)


def incomplete(project: Project) -> QuerySet[Context]:
    """Contexts with several submissions and more expected. Settling one cancels the annotations still to come."""
    return project.contexts.filter(_UNSETTLED, Workload(project).more_to_come)


def outdated_gold(project: Project) -> QuerySet[Context]:
    """Contexts whose gold was adjudicated here, and which have a new or revised annotation since."""
    seen = Gold.revisions.through.objects.filter(gold=OuterRef("context__gold"), revision=OuterRef("revision"))
    unseen = submitted(project).filter(
        ~Exists(seen), ~Q(context__gold__method=Gold.Method.IMPORTED), context__gold__isnull=False
    )
    return project.contexts.filter(pk__in=unseen.values("context"))


def pending_gold(project: Project) -> QuerySet[Context]:
    """Contexts with gold, where someone has changed a decision and neither settled nor discarded the change."""
    return project.contexts.filter(gold__isnull=False, deliberation__isnull=False)


class Backlog(TypedDict):
    awaiting: int
    incomplete: int
    outdated: int
    pending: int


def backlog(project: Project) -> Backlog:
    unsettled = project.contexts.filter(_UNSETTLED)
    waiting_for_more = incomplete(project).count()
    return {
        "awaiting": unsettled.count() - waiting_for_more,
        "incomplete": waiting_for_more,
        "outdated": outdated_gold(project).count(),
        "pending": pending_gold(project).count(),
    }
