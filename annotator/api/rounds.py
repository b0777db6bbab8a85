"""Rounds and overlap."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import fields
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator.access import project_for
from annotator.actions import planning
from annotator.api.fields import ShareField, id_field
from annotator.api.paging import paginate, paginated, query_filters
from annotator.api.serializers import validated_strictly
from annotator.corpus.errors import InputError
from annotator.corpus.wording import listed
from annotator.models import Project, Role, Round
from annotator.queries.users import member_named

_Kind = Round.Kind


def _number(name: str, help_text: str | None = None) -> fields.IntegerField:
    return fields.IntegerField(required=False, help_text=help_text, **planning.LIMITS[name])


class RoundSettingsSerializer(Serializer):
    name = fields.CharField(max_length=100, required=False)
    is_open = fields.BooleanField(required=False)
    people = fields.ListField(
        child=fields.CharField(max_length=150), max_length=1000, required=False, help_text="Names; none for everyone."
    )
    scheme_version = id_field(required=False, allow_null=True, help_text="null follows the latest.")
    size = _number("size", "For training and pilots.")
    pass_mark = ShareField(required=False, help_text="For training: exact span F1 against gold.")
    shared_percent = _number("shared_percent", "A random share, marked blind by several people.")
    shared_among = _number("shared_among")
    core_percent = _number("core_percent", "A further random share, which everyone marks.")
    check_percent = _number("check_percent", "How often a gold context is slipped in.")


class NewRoundSerializer(RoundSettingsSerializer):
    name = fields.CharField(max_length=100)
    kind = fields.ChoiceField([str(kind) for kind in planning.NEW_ROUNDS])


class RoundSerializer(RoundSettingsSerializer):
    id = fields.IntegerField()
    kind = fields.ChoiceField(_Kind.values)
    everyone = fields.BooleanField(help_text="Whether it is open to all members, and not only to `people`.")
    people = fields.SerializerMethodField()  # type: ignore[assignment]
    scheme_version = fields.IntegerField(source="scheme.number", allow_null=True)
    size = fields.IntegerField()

    def get_people(self, round: Round) -> list[str]:
        return sorted(person.username for person in round.people.all())


class RoundFilterSerializer(Serializer):
    kind = fields.ChoiceField(_Kind.values, required=False)
    is_open = fields.BooleanField(required=False)


class WaiverSerializer(Serializer):
    person = fields.CharField(max_length=150, help_text="A member's name.")


def _rounds(project: Project) -> QuerySet[Round]:
    return project.rounds.select_related("scheme").defer("scheme__definition").order_by("pk")


def _save(round: Round, given: dict[str, Any]) -> None:
    project = round.project
    if meaningless := sorted(given.keys() & planning.LIMITS.keys() - set(planning.SETTINGS[round.kind])):
        raise InputError(f"A {round.kind} round has no {listed(meaningless, 'or')}.")
    if "scheme_version" in given:
        number = given.pop("scheme_version")
        round.scheme = project.schemes.filter(number=number).first()
        if number and not round.scheme:
            raise InputError(f"The scheme has no version {number}.")
    people = list(round.people.all()) if round.pk else []
    if "people" in given:
        people = list({member_named(project, name).user for name in given.pop("people")})
    for name, value in given.items():
        setattr(round, name, value)
    planning.save_round(round, people)


@paginated(RoundSerializer, RoundFilterSerializer)
@extend_schema(methods=["POST"], request=NewRoundSerializer, responses={201: RoundSerializer})
@api_view(["GET", "POST"])
def rounds(request: Request, slug: str) -> Response:
    """The project's rounds, oldest first. Their progress is in the overview.
    POST: Add a training or pilot round. By default training has 5 contexts, and a pilot 20 that everyone marks.
    """
    project = project_for(request.user, slug, Role.LEAD)
    if request.method == "GET":
        chosen = _rounds(project).filter(**query_filters(request, RoundFilterSerializer))
        return paginate(chosen.prefetch_related("people"), request, RoundSerializer)
    given = validated_strictly(NewRoundSerializer, request.data)
    _save(new := planning.new_round(project, given["kind"]), given)
    return Response(RoundSerializer(new).data, 201)


@extend_schema(methods=["GET", "PATCH"], request=RoundSettingsSerializer, responses=RoundSerializer)
@extend_schema(methods=["DELETE"], responses={204: None})
@api_view(["GET", "PATCH", "DELETE"])
def round(request: Request, slug: str, id: int) -> Response:
    """One round.
    PATCH: Change, open or close it. Work that is done or under way stays. A closed pilot's other contexts go to Main.
    DELETE: Delete a training or pilot round in which nobody has worked.
    """
    found = get_object_or_404(_rounds(project_for(request.user, slug, Role.LEAD)), pk=id)
    if request.method == "DELETE":
        planning.delete_round(found)
        return Response(status=204)
    if request.method == "PATCH":
        _save(found, validated_strictly(RoundSettingsSerializer, request.data))
    return Response(RoundSerializer(found).data)


@extend_schema(request=WaiverSerializer, responses={204: None})
@api_view(["POST"])
def waive(request: Request, slug: str, id: int) -> Response:
    """Let someone through a training round, whatever their score."""
    found = get_object_or_404(project_for(request.user, slug, Role.LEAD).rounds, pk=id)
    person = member_named(found.project, validated_strictly(WaiverSerializer, request.data)["person"])
    planning.waive_training(found, person.user)
    return Response(status=204)
