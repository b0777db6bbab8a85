"""Takes a context out of the queue of probable mistakes, or puts it back."""

from annotator import audit
from annotator.corpus.errors import InputError
from annotator.models import Project


def dismiss_mistakes(project: Project, context: int, dismissed: bool = True, digest: str = "") -> None:
    """Someone has found the marks right, or takes that back. The context stays out of the queue until they change.

    With the `digest` of the marks that the person saw, it is refused if a later search has doubted others.
    """
    if not (doubt := project.doubts.filter(context=context).select_related("context").first()):
        raise InputError("This context is not in the queue of probable mistakes.")
    if digest not in ("", doubt.digest):
        raise InputError("This context's marks have changed since the page was opened. Look at them again.")
    if (
        project.doubts.filter(context=context, digest=doubt.digest)
        .exclude(dismissed=dismissed)
        .update(dismissed=dismissed)
    ):
        audit.record(project, "doubt.dismissed" if dismissed else "doubt.reopened", doubt.context.key)
