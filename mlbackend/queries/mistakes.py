"""The queue of probable annotation mistakes."""

from django.db.models import Exists, OuterRef, QuerySet

from annotator.models import Context, Gold, Project
from annotator.queries.submissions import submitted
from mlbackend.models import Doubt


def mistake_queue(project: Project, dismissed: bool = False) -> QuerySet[Doubt]:
    """The most probable mistake first, leaving out contexts with new gold or work. Or those that were `dismissed`."""
    later_gold = Gold.objects.filter(context=OuterRef("context"), pk__gt=OuterRef("last_gold"))
    later_work = submitted(project).filter(context=OuterRef("context"), revision__gt=OuterRef("last_revision"))
    entries = Doubt.objects.filter(~Exists(later_gold), ~Exists(later_work), project=project, dismissed=dismissed)
    return entries.filter(score__gt=0).select_related("context").order_by("-score", "pk")


def mistakes_in(context: Context) -> list[str]:
    entry = mistake_queue(context.project).filter(context=context).first()
    return entry.sentences if entry else []
