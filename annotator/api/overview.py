"""What the lead's overview shows: progress, pace, people and their questions."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import fields
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator.access import project_for, signed_in
from annotator.actions import annotating
from annotator.actions.agreement import refresh_report
from annotator.api.fields import id_field
from annotator.api.paging import paginate, paginated, query_filters
from annotator.api.serializers import JobSerializer, validated_strictly
from annotator.models import Project, Question, Role, Round
from annotator.queries.adjudication import backlog
from annotator.queries.agreement import BLIND, scope_named
from annotator.queries.overview import PersonProgress, sizes
from annotator.queries.overview import overview as overview_of
from annotator.queries.users import member_named


class RoundProgressSerializer(Serializer):
    id = fields.IntegerField(source="round.pk")
    name = fields.CharField(source="round.name")
    kind = fields.ChoiceField(Round.Kind.values, source="round.kind")
    is_open = fields.BooleanField(source="round.is_open")
    contexts = fields.IntegerField()
    done = fields.IntegerField(help_text="Annotations.")
    left = fields.IntegerField(help_text="Those that are open, or can be handed out to the round's people.")
    unplaced = fields.IntegerField(help_text="Planned annotations that none of the round's people can take.")


class TrainingResultSerializer(Serializer):
    round = fields.IntegerField()
    score = fields.FloatField(allow_null=True)
    waived = fields.BooleanField()
    passed = fields.BooleanField()


class PersonSerializer(Serializer):
    id = fields.IntegerField(source="member.user_id")
    name = fields.CharField(source="member.user.username")
    active = fields.BooleanField(source="member.active")
    submitted = fields.IntegerField(source="counts.submitted", default=0)
    skipped = fields.IntegerField(source="counts.skipped", default=0)
    unsure = fields.IntegerField(source="counts.unsure", default=0)
    seconds_each = fields.FloatField(source="counts.seconds", allow_null=True, help_text="Active time in the editor.")
    per_day = fields.FloatField(help_text="Over the past week.")
    last_active = fields.DateTimeField(source="counts.last", allow_null=True)
    agreement = fields.DictField(allow_null=True, help_text="Cohen's kappa with everyone else, on the first layer.")
    checks = fields.IntegerField(source="counts.checks", default=0, help_text="Hidden gold contexts marked.")
    checks_f1 = fields.FloatField(allow_null=True)
    training = TrainingResultSerializer(many=True)

    def to_representation(self, person: PersonProgress) -> dict[str, Any]:
        training = [
            {"round": result.round_id, "score": result.score, "waived": result.waived, "passed": passed}
            for result, passed in person.training
        ]
        return super().to_representation(vars(person) | {"training": training})


class OverviewSerializer(Serializer):
    contexts = fields.IntegerField()
    gold = fields.IntegerField(help_text="Contexts that have it.")
    awaiting = fields.IntegerField(help_text="Contexts with several annotations and no gold, and no more to come.")
    incomplete = fields.IntegerField(help_text="Contexts with several annotations and no gold, and more to come.")
    outdated = fields.IntegerField(help_text="Contexts whose work has changed since their gold.")
    pending = fields.IntegerField(help_text="Contexts with changed decisions that are not yet in their gold.")
    left = fields.IntegerField(source="overview.left", help_text="Annotations to go.")
    per_day = fields.FloatField(source="overview.per_day")
    finish = fields.DateTimeField(source="overview.finish", allow_null=True)
    rounds = RoundProgressSerializer(source="overview.rounds", many=True)
    people = PersonSerializer(source="overview.people", many=True)
    job = JobSerializer(allow_null=True, help_text="Set while the agreement figures are behind the work.")


class AskedSerializer(Serializer):
    id = fields.IntegerField(read_only=True)
    person = fields.CharField(source="annotation.user.username", read_only=True)
    number = fields.IntegerField(source="annotation.context_id", read_only=True, help_text="The context's.")
    context_id = fields.CharField(source="annotation.context.key", read_only=True)
    quote = fields.CharField(read_only=True)
    text = fields.CharField(read_only=True)
    asked = fields.DateTimeField(read_only=True)
    answer = fields.CharField(max_length=5000)
    answered_by = fields.CharField(source="answered_by.username", read_only=True, allow_null=True)


class QuestionFilterSerializer(Serializer):
    answered = fields.BooleanField(required=False)
    person = fields.CharField(max_length=150, required=False, help_text="The name of who asked.")
    number = id_field(source="annotation__context", required=False, help_text="A context's.")


@extend_schema(responses=OverviewSerializer)
@api_view(["GET"])
def overview(request: Request, slug: str) -> Response:
    """Progress, pace, and how each person is doing."""
    project = project_for(request.user, slug, Role.LEAD)
    report, job = refresh_report(scope_named(project, BLIND))
    parts = {
        **sizes(project),
        **backlog(project),
        "overview": overview_of(project, report.figures if report else None),
        "job": job,
    }
    return Response(OverviewSerializer(parts).data)


def _questions(project: Project) -> QuerySet[Question]:
    asked = Question.objects.filter(annotation__project=project).order_by("pk")
    return asked.select_related("annotation__user", "annotation__context", "answered_by")


@paginated(AskedSerializer, QuestionFilterSerializer)
@api_view(["GET"])
def questions(request: Request, slug: str) -> Response:
    """Annotators' questions, oldest first."""
    project = project_for(request.user, slug, Role.LEAD)
    given, found = query_filters(request, QuestionFilterSerializer), _questions(project)
    if "answered" in given:
        found = found.exclude(answer="") if given.pop("answered") else found.filter(answer="")
    if "person" in given:
        found = found.filter(annotation__user=member_named(project, given.pop("person")).user_id)
    return paginate(found.filter(**given), request, AskedSerializer)


@extend_schema(request=AskedSerializer, responses=AskedSerializer)
@api_view(["PUT"])
def answer(request: Request, slug: str, id: int) -> Response:
    """Answer a question, or change the answer."""
    question = get_object_or_404(_questions(project_for(request.user, slug, Role.LEAD)), pk=id)
    annotating.answer(question, validated_strictly(AskedSerializer, request.data)["answer"], signed_in(request.user))
    return Response(AskedSerializer(question).data)
