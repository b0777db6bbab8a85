"""Deciding disagreements, and settling gold."""

from collections import Counter
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import fields
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator.access import context_for, project_for, signed_in
from annotator.actions import adjudication
from annotator.actions.adjudication_leases import lease, lease_next
from annotator.actions.examples import make_example
from annotator.api import serializers
from annotator.api.contexts import SearchSerializer, search_contexts
from annotator.api.paging import paginate, paginated, query_filters
from annotator.api.value_fields import Problem, Settlement, decode_body, json_body, value_field
from annotator.corpus.adjudication import EDIT, Decision, merge
from annotator.corpus.errors import InputError
from annotator.corpus.gold import gold_violations
from annotator.corpus.markup import Link, Markup, Span
from annotator.jobs.queue import enqueue_sole
from annotator.models import Context, Gold, Role
from annotator.queries.adjudication import case_of, probable_mistakes
from annotator.queries.submissions import submitted, with_submissions


class WaitingSerializer(serializers.ContextSummarySerializer):
    people = fields.ListField(child=fields.CharField())
    disagreements = fields.DictField(child=fields.IntegerField(), help_text="A count for each kind.")


class OptionSerializer(Serializer):
    key = fields.CharField(help_text="The `choice` that takes this option.")
    people = fields.ListField(child=fields.CharField())
    spans = fields.ListField(child=value_field(Span), help_text="For a link or a grouping, its two ends.")
    link = value_field(Link, allow_null=True)
    answer = fields.CharField()


class DisputeSerializer(Serializer):
    id = fields.CharField()
    kind = fields.CharField(help_text="missing, boundary, label, attribute, reference, grouping, link or answer")
    subject = fields.CharField()
    place = fields.ListField(child=fields.IntegerField(), help_text="Its start and end in the text.")
    options = OptionSerializer(many=True)
    against = fields.ListField(child=fields.CharField(), help_text="Who could have marked it and did not.")
    decision = value_field(Decision, allow_null=True)
    in_gold = fields.CharField(allow_null=True, help_text="The `choice` that the present gold makes here.")
    forbidden = fields.BooleanField(help_text="Whether it is about a link that the scheme doesn't allow.")


class GoldChangeSerializer(Serializer):
    is_added = fields.BooleanField(help_text="Otherwise it is removed.")
    spans = fields.ListField(child=value_field(Span), help_text="A span, or a link's two ends.")
    link = value_field(Link, allow_null=True)
    field = fields.CharField()
    answer = fields.CharField()


class CaseSerializer(Serializer):
    revisions = fields.ListField(child=fields.IntegerField(), help_text="Send them back to settle it.")
    fingerprint = fields.CharField(help_text="Of all that you read here. Send it back too.")
    disputes = DisputeSerializer(many=True)
    undecided = fields.IntegerField()
    merged = value_field(Markup, help_text="The present gold, or else what all agree on, with what has been decided.")
    pending = fields.BooleanField(help_text="Whether there are decisions that are not yet gold.")
    changes = GoldChangeSerializer(many=True, help_text="What settling would do to the present gold.")
    problems = fields.ListField(child=value_field(Problem), help_text="The rules that the merge breaks.")
    doubts = fields.ListField(child=fields.CharField(), help_text="A model's.")


class DecidingSerializer(Serializer):
    choice = fields.CharField(max_length=64, help_text="An option's `key`, reject, or edit.")
    reason = fields.CharField(max_length=1000, allow_blank=True, default="")
    label = fields.CharField(required=False, help_text="For edit, with `start` and `end`.")  # type: ignore[assignment]
    start = fields.IntegerField(min_value=0, required=False)
    end = fields.IntegerField(min_value=0, required=False)


class SettlingSerializer(Serializer):
    revisions = fields.ListField(child=fields.IntegerField(), help_text="As you last read them.")
    fingerprint = fields.CharField(required=False, help_text="As you last read it. Any change since is refused.")


class DiscardingSerializer(Serializer):
    fingerprint = fields.CharField(required=False, help_text="As you last read it. Any change since is refused.")


class ExampleSerializer(Serializer):
    remark = fields.CharField(
        max_length=1000, required=False, allow_blank=True, help_text="Everyone reads it, in releases too."
    )


class LeasedSerializer(Serializer):
    number = fields.IntegerField(allow_null=True, help_text="The context's. Null if none is free.")


class GoldSerializer(Serializer):
    id = fields.IntegerField()
    markup = value_field(Markup)
    method = fields.ChoiceField(Gold.Method.values)
    author = fields.CharField(source="author.username", allow_null=True)
    scheme_version = fields.IntegerField(source="scheme.number")
    decisions = fields.DictField(child=value_field(Decision), help_text="By dispute.")
    created = fields.DateTimeField()


def _case(context: Context) -> Response:
    case = case_of(context)
    parts = {
        "revisions": case.revisions,
        "disputes": case.merge.disputes,
        "undecided": len(case.merge.undecided),
        "fingerprint": case.fingerprint,
        "merged": case.markup,
        "pending": case.under_way,
        "changes": case.changes,
        "problems": [] if case.merge.undecided else gold_violations(case.markup, context.text, context.project.scheme),
        "doubts": probable_mistakes(context),
    }
    return Response(CaseSerializer(parts).data)


def _decision(given: dict[str, Any]) -> Decision:
    edited = [given[name] for name in ("label", "start", "end") if name in given]
    if len(edited) != (3 if given["choice"] == EDIT else 0):
        raise InputError("The choice “edit” needs `label`, `start` and `end`, and no other choice has them.")
    return Decision(given["choice"], (edited[0], ((edited[1], edited[2]),)) if edited else None, given["reason"])


@paginated(WaitingSerializer, SearchSerializer)
@api_view(["GET"])
def queue(request: Request, slug: str) -> Response:
    """The contexts that await gold, with their disagreements. `state=outdated` or `pending` gives gold to look at."""
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    waiting = search_contexts(project, {"state": "awaiting"} | query_filters(request, SearchSerializer))

    def compared(ids: list[int]) -> list[Context]:
        rows = []
        for context, work in with_submissions(Context.objects.select_related("source"), submitted(project), ids):
            disputes = merge({one.name: one.markup for one in work}, project.scheme, {}, context.text).disputes
            vars(context).update(people=[one.name for one in work], disagreements=Counter(one.kind for one in disputes))
            rows.append(context)
        return rows

    return paginate(waiting.values_list("pk", flat=True), request, WaitingSerializer, compared)


@extend_schema(request=None, responses={202: serializers.JobSerializer})
@api_view(["POST"])
def accept_unanimous(request: Request, slug: str) -> Response:
    """Make gold of every context whose annotations are all in and all alike."""
    job = enqueue_sole(project_for(request.user, slug, Role.ADJUDICATOR), "unanimous", signed_in(request.user))
    return serializers.job_started(job)


@extend_schema(request=None, responses=LeasedSerializer)
@api_view(["POST"])
def next_context(request: Request, slug: str) -> Response:
    """A context that awaits gold and that no other adjudicator is at work on. It is kept for you for half an hour."""
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    context = lease_next(search_contexts(project, {"state": "awaiting"}), signed_in(request.user))
    return Response({"number": context and context.pk})


@extend_schema(operation_id="contexts_disputes_list", responses=CaseSerializer)
@api_view(["GET"])
def disputes(request: Request, number: int) -> Response:
    """Where a context's annotations differ, and their merge so far."""
    return _case(context_for(request.user, number))


@extend_schema(request=DecidingSerializer, responses={200: CaseSerializer})
@api_view(["PUT", "DELETE"])
def decide(request: Request, number: int, dispute: str) -> Response:
    """Decide a disagreement. That may open or close others, so all are returned.
    DELETE: Take a decision back.
    """
    context = context_for(request.user, number)
    decision = (
        _decision(serializers.validated_strictly(DecidingSerializer, request.data)) if request.method == "PUT" else None
    )
    adjudication.decide(context, dispute, decision)
    lease(context, signed_in(request.user))
    return _case(context)


@extend_schema(request=DiscardingSerializer, responses=CaseSerializer)
@api_view(["POST"])
def discard(request: Request, number: int) -> Response:
    """Take back every decision that is not yet gold."""
    context = context_for(request.user, number)
    adjudication.discard_decisions(
        context, serializers.validated_strictly(DiscardingSerializer, request.data).get("fingerprint")
    )
    return _case(context)


@extend_schema(request=ExampleSerializer, responses={201: serializers.SchemeSummarySerializer})
@api_view(["POST"])
def example(request: Request, number: int, dispute: str) -> Response:
    """Add a decided disagreement to the rubric, as an example in a new version. The decision's reason stays private."""
    context, given = context_for(request.user, number), serializers.validated_strictly(ExampleSerializer, request.data)
    _, version = make_example(context, dispute, signed_in(request.user), given.get("remark"))
    return Response(serializers.SchemeSummarySerializer(version).data, 201)


@extend_schema(request=SettlingSerializer, responses={201: GoldSerializer})
@api_view(["POST"])
def settle(request: Request, number: int) -> Response:
    """Make gold of the merge, once every disagreement is decided."""
    context = context_for(request.user, number)
    given = serializers.validated_strictly(SettlingSerializer, request.data)
    made = adjudication.settle(
        context, given["revisions"], signed_in(request.user), fingerprint=given.get("fingerprint")
    )
    return Response(GoldSerializer(made).data, 201)


@paginated(GoldSerializer)
@extend_schema(methods=["PUT"], request=json_body(Settlement), responses={204: None})
@api_view(["GET", "PUT"])
def gold(request: Request, number: int) -> Response:
    """The history of a context's gold, newest first.
    PUT: Settle the context with markup of your own. Earlier gold stays in its history.
    """
    context = context_for(request.user, number)
    if request.method == "GET":
        history = context.golds.select_related("author", "scheme").defer("scheme__definition")
        return paginate(history.order_by("-pk"), request, GoldSerializer)
    given = decode_body(request, Settlement)
    adjudication.settle(context, given.revisions, signed_in(request.user), given.markup, given.fingerprint)
    return Response(status=204)
