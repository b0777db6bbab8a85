"""Simulates the active-learning loop on a gold corpus, with one perfect annotator and instant training."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from annotator.corpus.edits import count_edits, edits_from_scratch
from annotator.corpus.markup import Markup
from annotator.corpus.wording import counted
from mlbackend.evaluation.outcomes import ContextOutcome, edit_share, outcome_of, span_f1
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.pipeline import Pipeline
from mlbackend.selection import policy
from mlbackend.selection.promotion import earns_suggesting, takes_over
from mlbackend.selection.strategies import priorities


@dataclass(frozen=True)
class Plan:
    strategy: str
    learner: str
    linker: str
    contexts: int
    blind_percent: int
    # Contexts between trainings; or none, to retrain as often as the loop does.
    batch: int | None = None


@dataclass(frozen=True)
class Point:
    """The state after a training. Counts are totals since the start, and scores are the current model's."""

    contexts: int
    edits: int
    # Of the contexts that came with a suggestion: the edits made, and those that marking from scratch would take.
    corrections: int
    corrections_from_scratch: int
    f1: float
    edit_share: float | None


def simulate(
    pool: Sequence[Example], sources: Sequence[str], scored_on: Sequence[Example], plan: Plan, setup: Setup
) -> list[Point]:
    replay, points = _Replay(pool, sources, plan, setup), []
    end = min(plan.contexts, len(pool))
    while (done := len(replay.marked)) < end:
        due = plan.batch or (policy.changes_between_trainings(done) if done else policy.FIRST_MODEL_AFTER)
        step = min(due, end - done)
        replay.mark(step)
        stage = setup.during(done / end, (done + step) / end, f"{plan.strategy}, {counted(done + step, 'context')}")
        outcomes = _outcomes(replay.train(stage), scored_on)
        counts = replay.edits, replay.corrections, replay.corrections_from_scratch
        points.append(Point(done + step, *counts, span_f1(outcomes) or 0, edit_share(outcomes)))
    return points


def _outcomes(model: Pipeline, examples: Sequence[Example]) -> list[ContextOutcome]:
    return [outcome_of(*attempted, model.setup.scheme) for attempted in model.attempt(examples)]


class _Replay:
    def __init__(self, pool: Sequence[Example], sources: Sequence[str], plan: Plan, setup: Setup) -> None:
        self.pool, self.sources, self.plan, self.scheme = pool, sources, plan, setup.scheme
        self.chance = random.Random(setup.seed)
        # Each waiting context's priority, in random order. It is negative until a model has scored the context.
        self.waiting = dict.fromkeys(self.chance.sample(range(len(pool)), len(pool)), -1.0)
        self.marked: list[policy.HoldOutCandidate] = []
        self.held_out: set[int] = set()
        self.met = 0
        self.model: Pipeline | None = None
        self.suggests = False
        self.edits = self.corrections = self.corrections_from_scratch = 0

    def mark(self, contexts: int) -> None:
        suggestions = self._suggest(contexts)
        for at in self._front(contexts):
            del self.waiting[at]
            gold, blind = self.pool[at].markup, self.chance.random() * 100 < self.plan.blind_percent
            shown = None if blind else suggestions.get(at)
            edits = count_edits(shown or Markup(), gold, self.scheme)
            self.edits += edits
            if shown is not None:
                self.corrections += edits
                self.corrections_from_scratch += edits_from_scratch(gold, self.scheme)
            self.marked.append(policy.HoldOutCandidate(at, self.sources[at], self.pool[at].text.content, shown is None))

    def _front(self, contexts: int) -> list[int]:
        return sorted(self.waiting, key=lambda at: -self.waiting[at])[:contexts]

    def _suggest(self, needed: int) -> dict[int, Markup]:
        if not self.model or not self.suggests:
            return {}
        if self.plan.strategy == policy.RANDOM:
            sample = self._front(needed)
        else:
            again = [at for at in self._front(policy.rescored(policy.SAMPLE)) if self.waiting[at] >= 0]
            sample = again + [at for at, priority in self.waiting.items() if priority < 0][: policy.SAMPLE]
        texts = [self.pool[at].text for at in sample]
        found = self.model.predict(texts)
        if self.plan.strategy != policy.RANDOM:
            self.waiting = {at: min(priority, 0) for at, priority in self.waiting.items()}
            self.waiting |= zip(
                sample, priorities(self.plan.strategy, list(zip(texts, found, strict=True))), strict=True
            )
        return {at: one.markup for at, one in zip(sample, found, strict=True)}

    def train(self, setup: Setup) -> Pipeline:
        """Returns the model that is current afterwards."""
        learnt = [one for one in self.marked[: self.met] if one.id not in self.held_out]
        room = policy.held_out_size(len(self.marked)) - len(self.held_out)
        self.held_out |= policy.choose_held_out(self.marked[self.met :], room, learnt)
        self.met = len(self.marked)
        held_out = [self.pool[at] for at in sorted(self.held_out)]
        examples = policy.apart_from([self.pool[one.id] for one in self.marked], held_out, lambda one: one.text.content)
        model = Pipeline.fit(self.plan.learner, self.plan.linker, examples, replace(setup, held_out=held_out))

        new, old = _outcomes(model, held_out), _outcomes(self.model, held_out) if self.model else []
        self.suggests = bool(earns_suggesting(old).yes)
        if not self.model or takes_over(new, old, old_suggests=self.suggests, is_successor=True).yes:
            self.model, self.suggests = model, bool(earns_suggesting(new).yes)
        if not self.suggests:
            self.waiting = dict.fromkeys(self.waiting, -1.0)
        return self.model
