"""A few seeded studies. docs/development.md says how to run many."""

import os

import pytest
from hypothesis import Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.simulation.machine import Study

STEPS, SEED, PAGES = (int(os.environ.get(f"RUBRICATOR_STUDY_{name}", 0)) for name in ("STEPS", "SEED", "PAGES"))
_STEPS_A_STUDY = 60 if STEPS else 25


@pytest.mark.django_db
@pytest.mark.timeout(max(600, 5 * STEPS))
def test_all_that_the_product_says_of_an_untidy_study_is_true(capsys):
    Study.pages_a_step, batch = PAGES, 0
    while Study.seen["steps"] < (STEPS or 2 * _STEPS_A_STUDY):
        # Shrinking would replay a study hundreds of times. A failure prints its steps as they came.
        options = settings(max_examples=5 if STEPS else 2, stateful_step_count=_STEPS_A_STUDY, phases=[Phase.generate])
        run_state_machine_as_test(seed(SEED * 100_000 + batch)(lambda: Study()), settings=options)
        batch += 1
        if STEPS:
            with capsys.disabled():
                print(dict(Study.seen), flush=True)
    assert Study.seen["submissions"]
