"""Keeping the "Breaks a rule" flags up to date with the scheme."""

from annotator.jobs.queue import enqueue
from annotator.models import Job, Project, User


def recheck(project: Project, author: User | None) -> Job:
    """Not `enqueue_sole`: a job that is running has read the scheme as it was before."""
    waiting = project.jobs.filter(kind="reindex", state=Job.State.QUEUED).first()
    return waiting or enqueue(project, "reindex", author)


def pending_check(project: Project) -> Job | None:
    """The job that the flags wait for. One that was cancelled or failed is started again, since they are needed now."""
    last = project.jobs.filter(kind="reindex").order_by("pk").last()
    if not last or last.state == Job.State.DONE:
        return None
    return last if last.is_active else recheck(project, None)
