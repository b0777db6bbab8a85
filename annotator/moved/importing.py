"""Released functions that the import pipeline no longer calls."""

from collections.abc import Sequence

from annotator.actions.importing.store_marks import Marked, add_annotations, add_gold
from annotator.models import Project, User


def store_gold(project: Project, batch: Sequence[Marked], author: User | None, *, may_replace: bool) -> int:
    added = add_gold(project, batch, author, may_replace=may_replace)
    added.finish()
    return len(added.ids)


def store_annotations(project: Project, batch: Sequence[Marked], user: User) -> int:
    added = add_annotations(project, batch, user)
    added.finish()
    return len(added.ids)
