"""Finding contexts, and everyone's work on them."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import fields
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator.access import context_for, project_for
from annotator.api import serializers
from annotator.api.fields import id_field
from annotator.api.paging import paginate, paginated, query_filters
from annotator.api.value_fields import value_field
from annotator.corpus.errors import InputError
from annotator.corpus.markup import Markup
from annotator.corpus.wording import quoted
from annotator.models import Context, Project, Role, Split
from annotator.queries import search
from annotator.queries.agreement import BLIND, scope_named
from annotator.queries.editor import context_state
from annotator.queries.submissions import submissions_of
from annotator.queries.users import member_named


def _words(help_text: str) -> fields.CharField:
    return fields.CharField(max_length=300, required=False, allow_blank=True, help_text=help_text)


class SearchSerializer(Serializer):
    words = _words("All of them are in the text or the id.")
    span = _words("A marked span has this in it.")
    label = _words("A label or link type that is marked.")  # type: ignore[assignment]
    person = _words("A member's name. The other filters then look at their work only.")
    state = fields.ChoiceField(list(search.STATES), required=False)
    flag = fields.ChoiceField(list(search.FLAGS), required=False)
    id = _words("Exactly this id.")
    source = _words("Exactly this source.")  # type: ignore[assignment]
    evidence = _words("The contexts behind an agreement figure, by the figure's `evidence`.")
    scope = _words("Of the agreement report that `evidence` is from: blind, assisted or a round's name.")


class RevisionSerializer(Serializer):
    id = fields.IntegerField()
    markup = value_field(Markup)
    scheme_version = fields.IntegerField(source="scheme.number")
    assisted = fields.BooleanField(help_text="Whether its author had seen a suggestion.")
    created = fields.DateTimeField()


class WorkSerializer(serializers.AnnotationSummarySerializer):
    person = fields.CharField(source="user.username")
    number = fields.IntegerField(source="context_id", help_text="The context's.")
    round = fields.IntegerField(source="assignment.round_id", allow_null=True)
    reason = fields.CharField(source="assignment.reason", help_text="Why the context was handed out.")
    blind = fields.BooleanField(source="assignment.blind")
    practice = fields.BooleanField(help_text="Training or a hidden check, which is no part of the corpus.")
    skip_reason = fields.CharField()
    active_seconds = fields.FloatField()
    revision = RevisionSerializer(allow_null=True, help_text="The latest. A draft is for its author only.")


class WorkFilterSerializer(serializers.AnnotationFilterSerializer):
    person = fields.CharField(max_length=150, required=False, help_text="A member's name.")
    number = id_field(source="context", required=False, help_text="A context's.")
    round = id_field(source="assignment__round", required=False)
    practice = fields.BooleanField(required=False)


class PhraseSerializer(Serializer):
    phrase = fields.CharField(max_length=200)


class LineSerializer(Serializer):
    number = fields.IntegerField(source="context.pk")
    id = fields.CharField(source="context.key")
    before = fields.CharField()
    words = fields.CharField()
    after = fields.CharField()
    people = fields.ListField(child=fields.CharField())


class ReadingSerializer(Serializer):
    label = fields.CharField(help_text="Blank where it is unmarked.")  # type: ignore[assignment]
    whole = fields.BooleanField(help_text="Whether the phrase is the whole span.")
    lines = LineSerializer(many=True)


class ConcordanceSerializer(Serializer):
    readings = ReadingSerializer(many=True)
    more = fields.BooleanField(help_text=f"Whether it is in over {search.MAX_CONCORDANCE_CONTEXTS} marked contexts.")


class VariedPhraseSerializer(PhraseSerializer):
    labels = fields.DictField(child=fields.IntegerField(), help_text="How often it has each.")


def search_contexts(project: Project, given: dict[str, Any]) -> QuerySet[Context]:
    """In import order. `given` is what SearchSerializer takes."""
    given = {name: value for name, value in given.items() if value}
    exactly = {column: given.pop(name) for name, column in (("id", "key"), ("source", "source__name")) if name in given}
    scope = given.pop("scope", BLIND)
    if key := given.pop("evidence", ""):
        reports = project.reports.filter(scope=scope_named(project, scope).key)
        if not (figure := (reports.values_list("evidence", flat=True).first() or {}).get(key)):
            raise InputError(f"The agreement report has no figure with the evidence {quoted(key)}. Read it again.")
        exactly["pk__in"] = figure["contexts"]
    if (label := given.get("label")) and label not in (*project.scheme.label, *project.scheme.relations):
        raise InputError(f"The scheme has no label or link {quoted(label)}.")
    if "person" in given:
        given["person"] = member_named(project, given["person"]).user_id
    return search.search(project, search.SearchFilters(**given)).filter(**exactly).select_related("source")


@paginated(serializers.ContextSummarySerializer, SearchSerializer, OpenApiParameter("split", enum=Split.values))
@api_view(["GET"])
def contexts(request: Request, slug: str) -> Response:
    """Search the contexts, in import order."""
    found = search_contexts(project_for(request.user, slug, Role.ADJUDICATOR), query_filters(request, SearchSerializer))
    if (split := request.query_params.get("split")) is not None:
        found = found.filter(split=split) if split in Split.values else found.none()
    return paginate(found.defer("sentences", "tokens"), request, serializers.ContextSummarySerializer)


@extend_schema(responses=serializers.ContextWorkSerializer)
@api_view(["GET"])
def context(request: Request, number: int) -> Response:
    """A context with everyone's submitted work, and its gold."""
    found = context_for(request.user, number)
    annotations = serializers.SubmissionSerializer(submissions_of(found), many=True).data
    return Response(
        {"context": context_state(found), "annotations": annotations, "gold": found.gold and found.gold.markup}
    )


@paginated(WorkSerializer, WorkFilterSerializer)
@api_view(["GET"])
def work(request: Request, slug: str) -> Response:
    """Everyone's annotations, oldest first, each with its latest revision."""
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    given = query_filters(request, WorkFilterSerializer)
    if "person" in given:
        given["user"] = member_named(project, given.pop("person")).user_id
    found = project.annotations.filter(**given).select_related("user", "context", "assignment", "revision__scheme")
    unread = (
        "draft",
        "suggestion",
        "withheld",
        "context__sentences",
        "context__tokens",
        "revision__scheme__definition",
    )
    return paginate(found.defer(*unread).order_by("pk"), request, WorkSerializer)


@paginated(RevisionSerializer)
@api_view(["GET"])
def revisions(request: Request, slug: str, id: int) -> Response:
    """Every submitted revision of anyone's annotation, oldest first."""
    found = get_object_or_404(project_for(request.user, slug, Role.ADJUDICATOR).annotations, pk=id)
    history = found.revisions.select_related("scheme").defer("scheme__definition").order_by("pk")
    return paginate(history, request, RevisionSerializer)


@extend_schema(parameters=[PhraseSerializer], responses=ConcordanceSerializer)
@api_view(["GET"])
def concordance(request: Request, slug: str) -> Response:
    """Each occurrence of a phrase in the marked contexts, by how it is labelled."""
    project = project_for(request.user, slug, Role.ADJUDICATOR)
    phrase = query_filters(request, PhraseSerializer)["phrase"]
    groups, more = search.concordance(project, phrase, project.contexts.order_by("pk"))
    readings = [{"label": label, "whole": whole, "lines": lines} for (label, whole), lines in groups.items()]
    return Response(ConcordanceSerializer({"readings": readings, "more": more}).data)


@extend_schema(responses=VariedPhraseSerializer(many=True))
@api_view(["GET"])
def varied_phrases(request: Request, slug: str) -> Response:
    """The commonest phrases that have more than one label."""
    found = search.varied_phrases(project_for(request.user, slug, Role.ADJUDICATOR))
    return Response([{"phrase": phrase, "labels": dict(labels)} for phrase, labels in found])
