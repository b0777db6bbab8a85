"""Filling the queue of probable annotation mistakes."""

from typing import Any

from django.db.models import F, Max

from annotator.corpus.wording import counted
from annotator.jobs.runner import Attempt, Work
from annotator.models import Gold, Project
from annotator.queries.submissions import submitted
from mlbackend.actions import storage
from mlbackend.learners.catalogue import LEARNERS, default_learner, offline_learner
from mlbackend.learners.contract import EncoderUnavailable
from mlbackend.models import Doubt
from mlbackend.queries.contexts import examples_of, read_training_contexts, training_contexts
from mlbackend.selection.mistakes import mistake_score
from mlbackend.selection.out_of_fold import mistakes_out_of_fold

DEFAULT_LINKER = "semantic"


def find_mistakes(project: Project, work: Work, learner: str = "", linker: str = DEFAULT_LINKER) -> int:
    """Rank every training context. Returns how many there are."""
    learner = learner or default_learner(project.scheme)
    golds = dict(training_contexts(project).values_list("pk", "gold"))
    revisions = dict(submitted(project).values_list("context").annotate(Max("revision")))
    contexts = read_training_contexts(project)
    sources, setup = [context.source for context in contexts], storage.project_setup(project, work)
    mistakes = mistakes_out_of_fold(examples_of(contexts), sources, learner, linker, setup)
    entries = [
        Doubt(
            context_id=context.id, project=project, score=mistake_score(found), suspicions=found, digest=context.digest,
            last_gold=golds.get(context.id) or 0, last_revision=revisions.get(context.id, 0),
        )
        for context, found in zip(contexts, mistakes, strict=True)
    ]  # fmt: skip
    with work.publishing():
        dismissed = set(project.doubts.filter(dismissed=True).values_list("context", "digest"))
        # Whoever adjudicated a context after the last search saw its probable mistakes, so it counts as dismissed.
        settled = project.doubts.filter(context__gold__method=Gold.Method.ADJUDICATED, context__gold__gt=F("last_gold"))
        adjudicated = set(settled.values_list("context", "context__gold"))
        for entry in entries:
            id = entry.context_id
            entry.dismissed = (id, entry.digest) in dismissed or (id, entry.last_gold) in adjudicated
        project.doubts.all().delete()
        Doubt.objects.bulk_create(entries, batch_size=1000)
    return len(entries)


@storage.showing_downloads
def run_mistake_search(attempt: Attempt) -> dict[str, Any]:
    try:
        ranked, notes = find_mistakes(attempt.project, attempt), []
    except EncoderUnavailable as error:
        learner = offline_learner(attempt.project.scheme)
        ranked = find_mistakes(attempt.project, attempt, learner, LEARNERS[learner].linker)
        notes = [f"{error}, so {LEARNERS[learner].method} stood in. It finds fewer mistakes."]
    return {"contexts": ranked, "lines": [f"Ranked {counted(ranked, 'context')}.", *notes]}
