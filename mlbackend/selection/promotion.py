"""Whether a model may suggest, and whether it should take over. Both go by the held-out contexts alone."""

from typing import NamedTuple

from annotator.corpus.wording import counted, figure
from mlbackend.evaluation.measures import MARKS, Run
from mlbackend.evaluation.outcomes import edit_share

# Correcting a model's suggestions must take at most this share of the edits of marking from scratch.
EARNS_AT = 0.9
_FEWEST_TO_EARN, _FEWEST_TO_OUST = 2, 5


class PromotionDecision(NamedTuple):
    """`yes` is None if too few contexts are held out to decide."""

    yes: bool | None
    reason: str


def earns_suggesting(run: Run, on_trust: bool = False) -> PromotionDecision:
    """`on_trust` is for an imported model. It suggests already, and more contexts are needed to stop it."""
    share = edit_share(run)
    if len(run) < (_FEWEST_TO_OUST if on_trust else _FEWEST_TO_EARN) or share is None:
        return PromotionDecision(None, "Too few blind contexts with marks are held out to judge it by.")
    reason = f"On {counted(len(run), 'held-out context')}, correcting it takes {share:.0%} of the edits of marking anew"
    return (
        PromotionDecision(True, f"{reason}.")
        if share <= EARNS_AT
        else PromotionDecision(False, f"{reason}; it needs {EARNS_AT:.0%}.")
    )


def takes_over(new: Run, old: Run, *, old_suggests: bool, is_successor: bool) -> PromotionDecision:
    """Whether the new model replaces the old. Both runs are on the same contexts.

    A successor is the same method trained on more data. It is rejected only if it is worse beyond the 95% interval,
    since otherwise one lucky model would block a series of better ones.
    """
    if bool(earns_suggesting(new).yes) != old_suggests:
        return PromotionDecision(
            not old_suggests, "It has not earned suggesting, and the current model has." * old_suggests
        )
    if len(new) < _FEWEST_TO_OUST and not old_suggests:
        return PromotionDecision(True, "")
    if len(new) < _FEWEST_TO_OUST and not is_successor:
        return PromotionDecision(
            False, "Too few contexts are held out to show that it is better than the current model."
        )
    ours, theirs = MARKS.of(new) or 0, MARKS.of(old) or 0
    bounds = MARKS.interval(new, old) if is_successor else None
    scores = f"On {counted(len(new), 'held-out context')} its F1 is {figure(ours, 3)}, against {figure(theirs, 3)}."
    return PromotionDecision(bounds[1] >= 0 if bounds else ours >= theirs, scores)
