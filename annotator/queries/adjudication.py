from dataclasses import dataclass
from pkgutil import resolve_name

import msgspec
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.lookups import GreaterThan

from annotator.apps import plugs
from annotator.corpus.adjudication import Decision, Merge, merge
from annotator.models import Annotation, Assignment, Context, Deliberation, Gold, Project, Queue, Role
from annotator.models.prepared import Counted
from annotator.queries.work import Submission, submissions_of, submitted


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
_PENDING = Assignment.objects.filter(
    context=OuterRef("pk"), state__in=(Assignment.State.OPEN, Assignment.State.RESERVED)
)
# The seats taken follow from the submissions, and let an index find these contexts.
AWAITING_GOLD = Q(GreaterThan(Counted(_SUBMISSIONS.values("pk")), 1), ~Exists(_PENDING), gold=None, taken__gt=1)


def awaiting_gold(project: Project) -> QuerySet[Context]:
    """Submitted by several people, with nobody still at work on it."""
    return project.contexts.filter(AWAITING_GOLD)


def fully_marked(project: Project) -> QuerySet[Context]:
    """Of those, the ones that nobody else is planned to mark. Settling the others would take them from someone."""
    annotators = project.members.filter(active=True, role=Role.ANNOTATOR).values("user")
    everyone_has = ~Exists(
        annotators.exclude(user__in=Assignment.objects.filter(context=OuterRef(OuterRef("pk"))).values("user"))
    )
    nobody_to_come = Q(queue=Queue.CLOSED) | Q(round__is_open=False) | Q(round__everyone=False) | Q(everyone_has)
    return awaiting_gold(project).filter(nobody_to_come)


def outdated_gold(project: Project) -> QuerySet[Context]:
    """Gold that was settled here, and has had an annotation revised or added since."""
    seen = Gold.revisions.through.objects.filter(gold=OuterRef("context__gold"), revision=OuterRef("revision"))
    unseen = submitted(project).filter(
        ~Exists(seen), ~Q(context__gold__method=Gold.Method.IMPORTED), context__gold__isnull=False
    )
    return project.contexts.filter(pk__in=unseen.values("context"))


def backlog(project: Project) -> dict[str, int]:
    return {"awaiting": awaiting_gold(project).count(), "outdated": outdated_gold(project).count()}
