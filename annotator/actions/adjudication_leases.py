"""Leases contexts to adjudicators, so that two don't work on the same one."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotator.models import AdjudicationLease, Context, User
from annotator.queries.adjudication import live_leases

LEASE = timedelta(minutes=30)
ALL_TAKEN = "Other adjudicators are at work on all that is left."


def lease_next(waiting: QuerySet[Context], user: User, after: int = 0) -> Context | None:
    """Renews the user's lease, or else leases the next free context after the id `after`, wrapping round."""
    free = waiting.exclude(pk__in=live_leases().exclude(user=user).values("context")).order_by("pk")
    held = free.filter(pk__in=live_leases().filter(user=user).values("context"))
    while context := held.first() or free.filter(pk__gt=after).first() or free.first():
        if lease(context, user):
            return context
    return None


@transaction.atomic
def lease(context: Context, user: User) -> bool:
    """Takes or renews the lease, unless someone else holds it. A person holds one context of a project at a time."""
    Context.objects.select_for_update().filter(pk=context.pk).values_list("pk").first()
    if live_leases().filter(context=context).exclude(user=user).exists():
        return False
    AdjudicationLease.objects.filter(user=user, context__project=context.project_id).delete()
    AdjudicationLease.objects.update_or_create(
        context=context, defaults={"user": user, "expires": timezone.now() + LEASE}
    )
    return True
