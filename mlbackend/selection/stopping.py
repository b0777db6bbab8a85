"""Advice on whether more marking would still improve the model. It goes by the held-out contexts, not the test set."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from annotator.corpus.wording import counted, figure, interval
from mlbackend.evaluation.measures import MICRO, Run

FEWEST_HELD_OUT = 10
# Doubling the contexts is seldom worth it for a smaller gain in F1 than this.
WORTHWHILE_GAIN = 0.01
# Stopping is advised only if the gain's whole interval lies below this.
_RULED_OUT_ABOVE = 0.04
# The earlier model must have had at most this share of the contexts, or there is too little difference to see.
_EARLIER_AT_MOST = 0.6
_NO_MODEL = "Advice takes a model that was trained here under the present rules, and held-out contexts to score it on."


class Stage(NamedTuple):
    contexts: int
    run: Run
    number: int | None = None


class Advice(NamedTuple):
    verdict: Literal["too early", "go on", "unclear", "stop"]
    headline: str
    evidence: list[str]


def advise(stages: Sequence[Stage], human_f1: float | None) -> Advice:
    """`stages` are models of one method, smallest first, all scored on the same contexts."""
    if not stages:
        return Advice("too early", "It is too early to say.", [_NO_MODEL])
    if len(stages[-1].run) < FEWEST_HELD_OUT or (score := MICRO.of(stages[-1].run)) is None:
        needed = f"Advice takes {FEWEST_HELD_OUT} held-out contexts, which is about {10 * FEWEST_HELD_OUT} marked ones."
        return Advice("too early", "It is too early to say.", [needed])
    latest = stages[-1]
    bounds = MICRO.interval(latest.run)
    held_out, whose = counted(len(latest.run), "held-out context"), f"model {latest.number}'s " if latest.number else ""
    evidence = [f"On {held_out}, {whose}span F1 is {figure(score)} ({interval(bounds)})."]
    if human_f1 is None:
        evidence.append("No context is marked by two people, so there is no telling how well they would agree.")
    else:
        evidence.append(f"Two people agree at {figure(human_f1)}, and a model can hardly be shown to do better.")
        if score >= human_f1:
            return Advice("stop", "You can stop: the model agrees with people as well as they do.", evidence)

    smaller = [stage for stage in stages if stage.contexts <= _EARLIER_AT_MOST * latest.contexts]
    if not smaller or not (gains := MICRO.interval(latest.run, smaller[-1].run)):
        evidence.append("There is no model from about half as many contexts to measure the gain by.")
        return Advice("too early", "It is too early to say.", evidence)
    earlier = smaller[-1]
    gain = score - (MICRO.of(earlier.run) or 0)
    models = f" (model {earlier.number} to model {latest.number})" if latest.number else ""
    evidence.append(
        f"From {earlier.contexts:,} to {latest.contexts:,} contexts{models} it gained {figure(gain, 3)} "
        f"({interval(gains, 3)}). Growing by the same factor again usually gains somewhat less."
    )
    if gains[0] > 0 and gain >= WORTHWHILE_GAIN:
        return Advice("go on", "Go on: the model is still improving.", evidence)
    if gain < WORTHWHILE_GAIN and gains[1] < _RULED_OUT_ABOVE:
        return Advice("stop", "You can stop: more contexts have stopped helping.", evidence)
    return Advice("unclear", "The gain is too uncertain to say. Go on if you can.", evidence)
