"""Small marked corpora, and the loop's work done in the test's own process."""

import random

import pytest

from annotator.actions.assignments import assign_next
from annotator.models import Job
from mlbackend.actions import loop
from mlbackend.learners.contract import Example
from mlbackend.models import TrainedModel
from tests.helpers import DEMO, PARSER, corpus, inline, read_path, run_jobs, submit

TOOLS = ["parser", "tagger", "aligner", "ranker", "decoder", "lexicon", "grammar", "encoder"]
FAULTS = ["fails", "breaks", "stalls", "crashes", "errs", "drifts"]


def examples(*names):
    return [Example(record.text, record.markup) for name in names for record in read_path(DEMO / name)]


def gold(size, first=1000):
    return corpus(*(f"{PARSER} {at}" for at in range(first, first + size)), first=first)


def varied_bodies(size, seed=0):
    """A statement is linked exactly when its fault is among the first three."""
    chance = random.Random(seed)
    for at in range(size):
        tool, other, fault = *chance.sample(TOOLS, 2), chance.choice(FAULTS)
        star = "*" * (fault in FAULTS[:3])
        yield f"//The {tool}//RR //{fault}//S{star} //on tweets//CL .\nWe propose \\\\a new {other}\\\\ . {seed} {at}"


def varied(size, seed=0):
    return [Example(record.text, record.markup) for record in map(inline, varied_bodies(size, seed))]


def unlearnable(size):
    """The same words but for a number, with another of them marked each time."""
    words = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    marked = (" ".join(f"//{word}//S" if word == words[at] else word for word in words) for at in range(size))
    return corpus(*(f"{line} .\nEnd {at} ." for at, line in enumerate(marked)), first=1000)


def settle():
    """What the sweeper and the workers do, until nothing is due."""
    for _ in range(10):
        loop.start_due_work()
        if not Job.objects.filter(state="queued").exists():
            return
        run_jobs()
    pytest.fail("The loop never came to rest.")


def work(project, person, contexts):
    """Returns how many models there are afterwards."""
    for _ in range(contexts):
        submit(assign_next(project, person), inline(PARSER).markup)
    settle()
    return TrainedModel.objects.count()
