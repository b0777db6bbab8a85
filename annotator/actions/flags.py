"""Keeping the "Breaks a rule" flags up to date with the scheme."""

from annotator.jobs.queue import enqueue
from annotator.models import Job, Project, User


def enqueue_reindex(project: Project, author: User | None) -> Job:
    """Queues a reindex. `enqueue_sole` won't do, since a job that is already running has read the old scheme."""
    waiting = project.jobs.filter(kind="reindex", state=Job.State.QUEUED).first()
    return waiting or enqueue(project, "reindex", author)


def pending_reindex(project: Project) -> Job | None:
    """The reindex job that the flags are waiting for, if any. One that was cancelled or failed is queued again."""
    last = project.last_job("reindex")
    if not last or last.state == Job.State.DONE:
        return None
    return last if last.is_active else enqueue_reindex(project, None)
