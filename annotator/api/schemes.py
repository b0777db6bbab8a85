"""The versions of a project's scheme."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import fields
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator.access import project_for, signed_in
from annotator.actions.schemes import change_scheme, impact_of
from annotator.api.paging import paginate, paginated
from annotator.api.serializers import (
    OwnSchemeSerializer,
    SchemeSummarySerializer,
    SchemeVersionSerializer,
    own_scheme,
    validated_strictly,
)
from annotator.corpus.errors import InputError
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_file import write_scheme
from annotator.models import Role


class SchemeChangeSerializer(OwnSchemeSerializer):
    note = fields.CharField(max_length=300, allow_blank=True, default="", help_text="What has changed.")
    based_on = fields.IntegerField(required=False, help_text="Refuse unless this is still the latest version.")
    accept_breaks = fields.BooleanField(default=False, help_text="Save even if earlier work breaks the new rules.")


class BreakSerializer(Serializer):
    number = fields.IntegerField(help_text="The context's.")
    id = fields.CharField()
    message = fields.CharField()


class ImpactSerializer(Serializer):
    unreadable = fields.IntegerField(help_text="Work that uses something which the scheme lacks. It stops the change.")
    breaking = fields.IntegerField(help_text="Work that would newly break a rule.")
    gold = fields.IntegerField(help_text="How much of that is gold.")
    flagged = fields.IntegerField(help_text="Contexts that a search for the flag `rule` would then find.")
    causes = fields.DictField(child=fields.IntegerField(), help_text="A count for each problem's code.")
    examples = BreakSerializer(many=True)


def _required(given: dict[str, Any]) -> Scheme:
    if not (scheme := own_scheme(given)):
        raise InputError("Give the scheme as `toml` or as `definition`.")
    return scheme


@paginated(SchemeSummarySerializer)
@extend_schema(methods=["POST"], request=SchemeChangeSerializer, responses={201: SchemeVersionSerializer})
@api_view(["GET", "POST"])
def schemes(request: Request, slug: str) -> Response:
    """The scheme's versions, newest first.
    POST: Save a new version, from `toml` or `definition`.
    """
    if request.method == "GET":
        versions = project_for(request.user, slug, Role.ANNOTATOR).schemes.defer("definition").select_related("author")
        return paginate(versions.order_by("-number"), request, SchemeSummarySerializer)
    project = project_for(request.user, slug, Role.LEAD)
    given, author = validated_strictly(SchemeChangeSerializer, request.data), signed_in(request.user)
    version = change_scheme(
        project,
        _required(given),
        author,
        given["note"],
        accept_breaks=given["accept_breaks"],
        based_on=given.get("based_on"),
    )
    return Response(SchemeVersionSerializer(version).data, 201)


@extend_schema(responses=SchemeVersionSerializer)
@api_view(["GET"])
def scheme(request: Request, slug: str, number: int) -> Response:
    """One version of the scheme. A setting that has its default value is left out."""
    version = get_object_or_404(project_for(request.user, slug, Role.ANNOTATOR).schemes, number=number)
    return Response(SchemeVersionSerializer(version).data)


@extend_schema(responses={(200, "application/toml"): OpenApiTypes.STR})
@api_view(["GET"])
def scheme_file(request: Request, slug: str, number: int) -> HttpResponse:
    """One version of the scheme, as TOML."""
    version = get_object_or_404(project_for(request.user, slug, Role.ANNOTATOR).schemes, number=number)
    return HttpResponse(write_scheme(version.definition), "application/toml")


@extend_schema(request=OwnSchemeSerializer, responses=ImpactSerializer)
@api_view(["POST"])
def impact(request: Request, slug: str) -> Response:
    """Check what a scheme would do to the stored work. Nothing is saved."""
    project = project_for(request.user, slug, Role.LEAD)
    found = impact_of(project, _required(validated_strictly(OwnSchemeSerializer, request.data)))
    examples = [{"number": context.pk, "id": context.key, "message": message} for context, message in found.examples]
    return Response(ImpactSerializer(vars(found) | {"examples": examples}).data)
