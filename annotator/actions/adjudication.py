"""Settling a context's gold. The annotations that it came from are never touched."""

from typing import Any

import msgspec
from django.db import transaction

from annotator import audit
from annotator.actions.annotating import InvalidMarkup, require_valid
from annotator.actions.cached_counts import clear_cached_counts
from annotator.actions.search_index import index_marks, marks_of
from annotator.corpus.adjudication import Decision, merge
from annotator.corpus.errors import InputError
from annotator.corpus.gold import gold_violations
from annotator.corpus.markup import Markup
from annotator.corpus.wording import counted
from annotator.jobs.runner import Attempt, Work
from annotator.models import AdjudicationLease, Assignment, Context, Deliberation, Gold, Project, User
from annotator.queries.adjudication import AdjudicationCase, awaiting_gold, case_of
from annotator.queries.submissions import submitted, with_submissions

_CHANGED = "An annotation of this context has changed meanwhile. Look at it again."
_STALE = "The decisions, the gold or the rubric have changed meanwhile, so nothing was saved. Look at it again."


@transaction.atomic
def decide(context: Context, dispute_id: str, decision: Decision | None) -> None:
    """Records a decision. None takes it back, so that the present gold's choice applies again if there is one."""
    case = _locked_case(context)
    if not (dispute := next((one for one in case.merge.disputes if one.id == dispute_id), None)):
        raise InputError("That disagreement is gone: an annotation or a decision has changed meanwhile.")
    if decision and not dispute.allows(decision):
        raise InputError("That is not one of the choices.")
    if decision and decision.span:
        label, fragments = decision.span
        is_in_text = 0 <= fragments[0][0] < fragments[-1][1] <= len(context.content)
        if label not in context.project.scheme.label or not is_in_text:
            raise InputError("A span needs one of the scheme's labels, and must start before it ends.")
    # The latest goes last, where undo finds it.
    decisions = {id: one for id, one in case.decisions.items() if id != dispute_id}
    if decision:
        decisions[dispute_id] = decision
    Deliberation.objects.update_or_create(context=context, defaults={"decisions": msgspec.to_builtins(decisions)})
    if context.gold and all(one.decision == one.upheld for one in case_of(context).merge.disputes):
        Deliberation.objects.filter(context=context).delete()


@transaction.atomic
def discard_decisions(context: Context, fingerprint: str | None = None) -> None:
    """Take back every decision that is not yet gold."""
    case = _locked_case(context)
    if case.under_way and fingerprint not in (None, case.fingerprint):
        raise InputError(_STALE)
    Deliberation.objects.filter(context=context).delete()


@transaction.atomic
def settle(
    context: Context, revisions: list[int], author: User, edited: Markup | None = None, fingerprint: str | None = None
) -> Gold:
    """Stores the merge, or `edited`, as gold. It is refused if `revisions` or `fingerprint` is out of date."""
    case, scheme = _locked_case(context), context.project.scheme
    if sorted(revisions) != case.revisions:
        raise InputError(_CHANGED)
    markup = case.markup if edited is None else edited
    if case.gold and _is_repeat(case, case.gold, markup, author, fingerprint):
        return case.gold
    if fingerprint not in (None, case.fingerprint):
        raise InputError(_STALE)
    if edited is None and not case.revisions and not case.gold:
        raise InputError("Nobody has submitted this context.")
    if edited is None and case.merge.undecided:
        raise InputError(f"Decide the remaining {counted(len(case.merge.undecided), 'disagreement')} first.")
    require_valid(markup, context.text, scheme)
    if problems := gold_violations(markup, context.text, scheme):
        raise InvalidMarkup(problems)
    unanimous = edited is None and not case.merge.disputes and len(case.revisions) > 1
    decisions = {dispute.id: dispute.decision for dispute in case.merge.disputes if dispute.decision}
    gold = Gold(
        markup=markup,
        method=Gold.Method.UNANIMOUS if unanimous else Gold.Method.ADJUDICATED,
        decisions=msgspec.to_builtins(decisions),
        fingerprint=case.fingerprint,
        author=author,
    )
    audit.record(context.project, "gold.replaced" if context.gold_id else "gold.settled", context.key)
    return _store(context, gold, revisions)


def _is_repeat(case: AdjudicationCase, gold: Gold, markup: Markup, author: User, fingerprint: str | None) -> bool:
    """Whether an identical request made the present gold, as after a double click or a lost reply."""
    same_view = fingerprint == gold.fingerprint if fingerprint is not None else bool(gold.fingerprint)
    return case.is_settled and same_view and gold.author_id == author.pk and gold.markup == markup


def accept_unanimous(project: Project, author: User | None, work: Work) -> int:
    """Settles each context whose annotations are all submitted, identical and valid. Returns how many."""
    waiting, accepted = awaiting_gold(project), 0
    total = waiting.count()
    for done, (context, submissions) in enumerate(with_submissions(waiting, submitted(project))):
        work.progress("Comparing the annotations", min(done / max(total, 1), 1))
        merged = merge({one.name: one.markup for one in submissions}, project.scheme, {}, context.text)
        if merged.disputes or gold_violations(merged.markup, context.text, project.scheme):
            continue
        with work.publishing():
            context.project = project
            without_gold = Context.objects.select_for_update().filter(pk=context.pk, gold=None).values_list("pk")
            latest = submitted(project).filter(context=context).values_list("revision", flat=True)
            if without_gold and set(latest) == {one.revision for one in submissions}:
                gold = Gold(markup=merged.markup, method=Gold.Method.UNANIMOUS, author=author)
                _store(context, gold, [one.revision for one in submissions])
                accepted += 1
    if accepted:
        clear_cached_counts(project)
        audit.record(project, "gold.settled", counted(accepted, "unanimous context"))
    return accepted


def run_unanimous(attempt: Attempt) -> dict[str, Any]:
    accepted = accept_unanimous(attempt.project, attempt.job.author, attempt)
    return {"contexts": accepted, "lines": [f"Accepted {counted(accepted, 'unanimous context')} as gold."]}


def _locked_case(context: Context) -> AdjudicationCase:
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
    AdjudicationLease.objects.filter(context=context).delete()
    context.assignments.filter(state=Assignment.State.RESERVED).delete()
    index_marks(context.marks.filter(annotation=None), marks_of(context, None, gold.markup, project.scheme))
    project.note_changes()
    return gold
