from django.db.models import IntegerField, Subquery


class SubqueryCount(Subquery):
    """How many rows a queryset has. It may be sliced, to stop counting at a limit."""

    template = "(SELECT count(*) FROM (%(subquery)s) counted)"
    output_field = IntegerField()
