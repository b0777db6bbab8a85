"""Takes a context out of the queue of probable mistakes, or puts it back."""

from annotator import audit
from annotator.corpus.errors import InputError
from annotator.models import Project


def dismiss_mistakes(project: Project, context: int, dismissed: bool = True, digest: str = "") -> None:
    """Records that the marks are right, or undoes that. The context stays out of the queue until they change.

    `digest` names the marks that the person saw. If a later search has judged other marks, this is refused.
    """
    if not (entry := project.doubts.filter(context=context).select_related("context").first()):
        raise InputError("This context is not in the queue of probable mistakes.")
    if digest not in ("", entry.digest):
        raise InputError("This context's marks have changed since the page was opened. Look at them again.")
    if (
        project.doubts.filter(context=context, digest=entry.digest)
        .exclude(dismissed=dismissed)
        .update(dismissed=dismissed)
    ):
        audit.record(project, "doubt.dismissed" if dismissed else "doubt.reopened", entry.context.key)
