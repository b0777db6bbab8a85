"""A compiled query gives what its plain queryset gives, for each new set of arguments."""

from annotator.actions.assignments import assign_next
from annotator.models import Queue
from annotator.queries import next_context
from annotator.queries.compiled import fetch_objects, fetch_rows
from annotator.queries.rounds import rounds_open_to
from tests.helpers import pool, submit


def test_compiled_queries_match_their_querysets(project, first, second):
    pool(project, 5)
    submit(assign_next(project, first))
    round, seen = project.rounds.get(), set()
    for user in (first, second):
        annotation = assign_next(project, user)
        for build, values in (
            (next_context._assignment_counts, (project.pk, user.pk)),
            (next_context._position, (annotation.pk, project.pk, user.pk)),
            (next_context._free_seats, (project.pk, user.pk)),
        ):
            rows = fetch_rows(build, *values)
            assert sorted(rows) == sorted(build(*values))
            seen.add(repr(rows))
        for build, values in (
            (rounds_open_to, (project.pk, user.pk)),
            (next_context._front_of_queue, (round.pk, Queue.ORDINARY.value, user.pk)),
        ):
            (compiled,), (plain,) = fetch_objects(build, *values), build(*values)
            assert all(getattr(compiled, one.attname) == getattr(plain, one.attname) for one in plain._meta.fields)
    assert len(seen) == 6, "The two people's rows should differ."
