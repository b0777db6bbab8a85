"""Whether a model may suggest, and whether it should take over. Both go by the held-out contexts alone."""

from typing import NamedTuple

from annotator.corpus.wording import counted, figure
from mlbackend.evaluation.measures import MARKS, Run
from mlbackend.evaluation.outcomes import edit_share

# Correcting a model's suggestions must take at most this share of the edits of marking from scratch.
EARNS_AT = 0.9
_FEWEST_TO_EARN, _FEWEST_TO_OUST = 2, 5


class Decision(NamedTuple):
    """`yes` is None where there is too little to go by."""

    yes: bool | None
    reason: str


def earns_suggesting(run: Run, on_trust: bool = False) -> Decision:
    """A model that is `on_trust` suggests already, and it takes more contexts to judge it."""
    share = edit_share(run)
    if len(run) < (_FEWEST_TO_OUST if on_trust else _FEWEST_TO_EARN) or share is None:
        return Decision(None, "Too few blind contexts with marks are held out to judge it by.")
    reason = f"On {counted(len(run), 'held-out context')}, correcting it takes {share:.0%} of the edits of marking anew"
    return Decision(True, f"{reason}.") if share <= EARNS_AT else Decision(False, f"{reason}; it needs {EARNS_AT:.0%}.")


def takes_over(new: Run, old: Run, *, old_suggests: bool, is_successor: bool) -> Decision:
    """The runs are on the same contexts.

    A successor is the same method on the same data and more, so it is kept out only if it is worse beyond the 95%
    interval. Otherwise one lucky model would keep out a line of better ones.
    """
    if bool(earns_suggesting(new).yes) != old_suggests:
        return Decision(not old_suggests, "It has not earned suggesting, and the current model has." * old_suggests)
    if len(new) < _FEWEST_TO_OUST and not old_suggests:
        return Decision(True, "")
    if len(new) < _FEWEST_TO_OUST and not is_successor:
        return Decision(False, "Too few contexts are held out to show that it is better than the current model.")
    ours, theirs = MARKS.of(new) or 0, MARKS.of(old) or 0
    bounds = MARKS.interval(new, old) if is_successor else None
    scores = f"On {counted(len(new), 'held-out context')} its F1 is {figure(ours, 3)}, against {figure(theirs, 3)}."
    return Decision(bounds[1] >= 0 if bounds else ours >= theirs, scores)
