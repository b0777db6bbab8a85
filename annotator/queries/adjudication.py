from dataclasses import dataclass
from pkgutil import resolve_name

import msgspec
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.lookups import GreaterThan

from annotator.apps import plugs
from annotator.corpus.adjudication import Decision, Merge, merge
from annotator.models import Annotation, Assignment, Context, Deliberation, Gold, Project
from annotator.models.prepared import Counted
from annotator.queries.work import Submission, submissions_of, submitted
from annotator.queries.workload import Workload


@dataclass(frozen=True)
class Case:
    """A context's annotations, merged under the decisions taken so far."""

    submissions: list[Submission]
    decisions: dict[str, Decision]
    merge: Merge
    # Whether there are decisions that are not yet gold.
    under_way: bool

    @property
    def revisions(self) -> list[int]:
        return sorted(submission.revision for submission in self.submissions)


def case_of(context: Context) -> Case:
    """Adjudicating again starts from the decisions that made the present gold."""
    deliberation = Deliberation.objects.filter(context=context).first()
    record = deliberation or context.gold
    decisions = msgspec.convert(record.decisions if record else {}, dict[str, Decision])
    submissions = submissions_of(context)
    merged = merge({one.name: one.markup for one in submissions}, context.project.scheme, decisions, context.text)
    return Case(submissions, decisions, merged, deliberation is not None)


def model_doubts(context: Context) -> list[str]:
    return [note for plug in plugs() if plug.context_notes for note in resolve_name(plug.context_notes)(context)]


_SUBMISSIONS = Annotation.objects.filter(context=OuterRef("pk"), state=Annotation.State.SUBMITTED, practice=False)
# The seats taken follow from the submissions, and let an index find these contexts.
_UNSETTLED = Q(GreaterThan(Counted(_SUBMISSIONS.values("pk")), 1), gold=None, taken__gt=1)
_HELD = Assignment.objects.filter(context=OuterRef("pk"), state=Assignment.State.OPEN)
AWAITING_GOLD = _UNSETTLED & ~Exists(_HELD)


def awaiting_gold(project: Project) -> QuerySet[Context]:
    """Submitted by several people, with nobody still to come."""
    return project.contexts.filter(AWAITING_GOLD).exclude(Workload(project).more_to_come)


fully_marked = awaiting_gold


def incomplete(project: Project) -> QuerySet[Context]:
    """Submitted by several people, with more to come. Settling one would take it from them."""
    return project.contexts.filter(_UNSETTLED, Workload(project).more_to_come)


def outdated_gold(project: Project) -> QuerySet[Context]:
    """Gold that was settled here, and has had an annotation revised or added since."""
    seen = Gold.revisions.through.objects.filter(gold=OuterRef("context__gold"), revision=OuterRef("revision"))
    unseen = submitted(project).filter(
        ~Exists(seen), ~Q(context__gold__method=Gold.Method.IMPORTED), context__gold__isnull=False
    )
    return project.contexts.filter(pk__in=unseen.values("context"))


def backlog(project: Project) -> dict[str, int]:
    return {
        "awaiting": awaiting_gold(project).count(),
        "incomplete": incomplete(project).count(),
        "outdated": outdated_gold(project).count(),
    }
