"""A compiled query gives what its plain queryset gives, for each new set of arguments."""

from annotator.actions.assignments import assign_next
from annotator.jobs.runner import Work
from annotator.models import Job, Queue, Suggestion
from annotator.queries import next_context
from annotator.queries.compiled import fetch_objects, fetch_rows
from annotator.queries.rounds import rounds_open_to
from mlbackend.actions.current_model import change_learning
from mlbackend.actions.training import train
from mlbackend.queries import learning
from tests.helpers import PARSER, corpus, fresh, inline, load, pool, submit


def test_compiled_queries_match_their_querysets(project, first, second):
    load(project, corpus(PARSER, first=90), gold=True)
    pool(project, 5)
    submit(assign_next(project, first))
    change_learning(project, learner="hmm", encoder="mine")
    train(fresh(project), Work(), "hmm")
    for kind in ("train", "train", "suggest"):
        Job.objects.create(project=project, kind=kind, state=Job.State.DONE, arguments={"data_version": 0})
    round, seen = project.rounds.get(), set()
    for user in (first, second):
        annotation = assign_next(project, user)
        Suggestion.objects.create(context=annotation.context, model_number=1, markup=inline(PARSER).markup)
        for build, values in (
            (next_context._assignment_counts, (project.pk, user.pk)),
            (next_context._position, (annotation.pk, project.pk, user.pk)),
            (next_context._locked_membership, (project.pk, user.pk)),
            (next_context._free_seats, (project.pk, user.pk)),
        ):
            rows = fetch_rows(build, *values)
            assert sorted(rows) == sorted(build(*values))
            seen.add((build, repr(rows)))
        for build, values in (
            (rounds_open_to, (project.pk, user.pk)),
            (next_context._locked_annotation, (annotation.pk,)),
            (next_context._latest_scheme, (project.pk,)),
            (next_context._suggestion, (annotation.context_id,)),
            (learning._learning, (project.pk,)),
            (learning._last_training, (project.pk,)),
            (learning._current_model, (project.pk,)),
            (next_context._front_of_queue, (round.pk, Queue.ORDINARY.value, user.pk)),
        ):
            (compiled,), (plain,) = fetch_objects(build, *values), build(*values)
            assert all(getattr(compiled, one.attname) == getattr(plain, one.attname) for one in plain._meta.fields)
    assert len(seen) == 8, "The two people's rows should differ."
