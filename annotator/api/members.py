"""Members and invitations."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import fields
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator.access import project_for, signed_in
from annotator.actions import members as actions
from annotator.actions.password_resets import make_reset_link
from annotator.api.accounts import ResetLinkSerializer, link_response
from annotator.api.fields import LARGEST_ID
from annotator.api.paging import paginate, paginated, query_filters
from annotator.api.serializers import InvitationSerializer, validated, validated_strictly
from annotator.models import Membership, Role
from annotator.queries.users import open_invitations


class MemberFilterSerializer(Serializer):
    role = fields.ChoiceField(Role.values, required=False)
    active = fields.BooleanField(required=False, help_text="False for someone who has left.")


class MemberSerializer(MemberFilterSerializer):
    id = fields.IntegerField(source="user_id", read_only=True, help_text="That of their account.")
    name = fields.CharField(source="user.username", read_only=True)
    has_password = fields.BooleanField(source="user.has_usable_password", read_only=True)
    joined = fields.DateTimeField(read_only=True)


def _member(request: Request, slug: str, id: int) -> Membership:
    members = project_for(request.user, slug, Role.LEAD).members.select_related("user")
    # Django handles an oversized integer in a lookup by primary key, but not in one by a foreign key.
    return get_object_or_404(members, user__id=min(id, LARGEST_ID))


@paginated(MemberSerializer, MemberFilterSerializer)
@api_view(["GET"])
def members(request: Request, slug: str) -> Response:
    """The project's members, in the order in which they joined."""
    everyone = project_for(request.user, slug, Role.LEAD).members.select_related("user").order_by("pk")
    return paginate(everyone.filter(**query_filters(request, MemberFilterSerializer)), request, MemberSerializer)


@extend_schema(request=MemberSerializer, responses=MemberSerializer)
@api_view(["GET", "PATCH"])
def member(request: Request, slug: str, id: int) -> Response:
    """One member.
    PATCH: Change a role, remove someone or bring them back. Submitted work stays, and open contexts go to others.
    """
    found = _member(request, slug, id)
    if request.method == "PATCH":
        given = validated_strictly(MemberSerializer, request.data)
        actions.update_member(found, role=Role(given.get("role", found.role)), active=given.get("active", found.active))
    return Response(MemberSerializer(found).data)


@extend_schema(request=None, responses={201: ResetLinkSerializer})
@api_view(["POST"])
def reset_link(request: Request, slug: str, id: int) -> Response:
    """Make a link that sets a member's password once. They must be no administrator, and only in projects you lead."""
    found = _member(request, slug, id)
    return link_response(request, make_reset_link(found.user, signed_in(request.user), found.project))


@paginated(InvitationSerializer)
@extend_schema(methods=["POST"], request=InvitationSerializer, responses={201: InvitationSerializer})
@api_view(["GET", "POST"])
def invitations(request: Request, slug: str) -> Response:
    """The open invitations, newest first.
    POST: Make a link with which anyone can join the project, until it expires.
    """
    project = project_for(request.user, slug, Role.LEAD)
    if request.method == "GET":
        return paginate(open_invitations(project), request, InvitationSerializer)
    given = validated(InvitationSerializer, request.data)
    made = actions.invite(project, Role(given["role"]), signed_in(request.user), given["days"])
    return Response(InvitationSerializer(made, context={"request": request}).data, 201)


@extend_schema(responses={204: None})
@api_view(["DELETE"])
def invitation(request: Request, slug: str, id: int) -> Response:
    """Withdraw an invitation. Those who have joined by it stay."""
    project = project_for(request.user, slug, Role.LEAD)
    actions.withdraw_invitation(project, get_object_or_404(project.invitations, pk=id).pk)
    return Response(status=204)
