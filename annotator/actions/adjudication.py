"""Settling a context's gold. The annotations that it came from are never touched."""

from typing import Any

import msgspec
from django.db import transaction

from annotator import audit
from annotator.actions.annotating import require_valid
from annotator.actions.indexing import index_marks, marks_of
from annotator.actions.summaries import forget_summaries
from annotator.corpus.adjudication import EDIT, REJECT, Decision, merge
from annotator.corpus.errors import InputError
from annotator.corpus.markup import Markup
from annotator.corpus.validation import validate
from annotator.corpus.wording import counted
from annotator.jobs.runner import Attempt, Work
from annotator.models import Assignment, Context, Deliberation, Gold, Project, User
from annotator.queries.adjudication import Case, case_of, fully_marked
from annotator.queries.work import submitted, with_submissions

_CHANGED = "An annotation of this context has changed meanwhile. Look at it again."


@transaction.atomic
def decide(context: Context, dispute_id: str, decision: Decision | None) -> None:
    """Record a decision, or take one back."""
    case = _locked_case(context)
    if not (dispute := next((one for one in case.merge.disputes if one.id == dispute_id), None)):
        raise InputError(_CHANGED)
    choices = {REJECT, *(option.key for option in dispute.options), *([EDIT] if dispute.is_about_spans else [])}
    if decision and (decision.choice not in choices or (decision.choice == EDIT) != (decision.span is not None)):
        raise InputError("That is not one of the choices.")
    if decision and decision.span:
        label, fragments = decision.span
        if label not in context.project.scheme.label or not 0 <= fragments[0][0] < fragments[-1][1] <= len(
            context.content
        ):
            raise InputError("A span needs one of the scheme's labels, and must start before it ends.")
    # The latest goes last, where undo finds it.
    decisions = {id: one for id, one in case.decisions.items() if id != dispute_id} | (
        {dispute_id: decision} if decision else {}
    )
    Deliberation.objects.update_or_create(context=context, defaults={"decisions": msgspec.to_builtins(decisions)})


@transaction.atomic
def settle(context: Context, revisions: list[int], author: User, edited: Markup | None = None) -> Gold:
    """Make gold of the merge, or of `edited`. `revisions` are those that the adjudicator was looking at."""
    case = _locked_case(context)
    if sorted(revisions) != case.revisions:
        raise InputError(_CHANGED)
    if edited is None and not case.revisions:
        raise InputError("Nobody has submitted this context.")
    if edited is None and case.merge.undecided:
        raise InputError(f"Decide the remaining {counted(len(case.merge.undecided), 'disagreement')} first.")
    markup = case.merge.markup if edited is None else edited
    require_valid(markup, context.text, context.project.scheme)
    unanimous = edited is None and not case.merge.disputes and len(case.revisions) > 1
    decisions = {dispute.id: dispute.decision for dispute in case.merge.disputes if dispute.decision}
    method = Gold.Method.UNANIMOUS if unanimous else Gold.Method.ADJUDICATED
    audit.record(context.project, "gold.replaced" if context.gold_id else "gold.settled", context.key)
    return _store(
        context, Gold(markup=markup, method=method, decisions=msgspec.to_builtins(decisions), author=author), revisions
    )


def accept_unanimous(project: Project, author: User | None, work: Work) -> int:
    """Settle every context whose annotations are all in, all alike and within the rules."""
    waiting, accepted = fully_marked(project), 0
    total = waiting.count()
    for done, (context, submissions) in enumerate(with_submissions(waiting, submitted(project))):
        work.progress("Comparing the annotations", min(done / max(total, 1), 1))
        merged = merge({one.name: one.markup for one in submissions}, project.scheme, {}, context.text)
        if merged.disputes or validate(merged.markup, context.text, project.scheme):
            continue
        with work.publishing():
            if Context.objects.select_for_update().filter(pk=context.pk, gold=None).values_list("pk"):
                context.project = project
                gold = Gold(markup=merged.markup, method=Gold.Method.UNANIMOUS, author=author)
                _store(context, gold, [one.revision for one in submissions])
                accepted += 1
    if accepted:
        forget_summaries(project)
        audit.record(project, "gold.settled", counted(accepted, "unanimous context"))
    return accepted


def run_unanimous(attempt: Attempt) -> dict[str, Any]:
    accepted = accept_unanimous(attempt.project, attempt.job.author, attempt)
    return {"contexts": accepted, "lines": [f"Accepted {counted(accepted, 'unanimous context')} as gold."]}


def _locked_case(context: Context) -> Case:
    context.refresh_from_db(fields=["gold"], from_queryset=Context.objects.select_for_update())
    return case_of(context)


def _store(context: Context, gold: Gold, revisions: list[int]) -> Gold:
    project = context.project
    gold.context, gold.scheme = context, project.scheme_version
    gold.save()
    gold.revisions.set(revisions)
    context.gold, context.wanted = gold, 0
    context.save(update_fields=["gold", "wanted"])
    Deliberation.objects.filter(context=context).delete()
    context.assignments.filter(state=Assignment.State.RESERVED).delete()
    index_marks(context.marks.filter(annotation=None), marks_of(context, None, gold.markup, project.scheme))
    project.note_changes()
    return gold
