"""One's own account and tokens, and the administrator's view of everyone's."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import fields
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotator.access import administrator, signed_in
from annotator.actions import accounts as actions
from annotator.actions.password_resets import ResetLink, make_reset_link
from annotator.api.paging import paginate, paginated, query_filters
from annotator.api.serializers import validated_strictly
from annotator.models import Role, User
from annotator.queries.users import listed_accounts


class PlaceSerializer(Serializer):
    project = fields.CharField(source="project.slug")
    role = fields.ChoiceField(Role.values)


class AccountSerializer(Serializer):
    id = fields.IntegerField()
    name = fields.CharField(source="username")
    administrator = fields.BooleanField(source="is_superuser")
    active = fields.BooleanField(source="is_active")
    has_password = fields.BooleanField(source="has_usable_password", help_text="Not if only known from imported work.")
    last_signed_in = fields.DateTimeField(source="last_login", allow_null=True)
    projects = PlaceSerializer(source="memberships", many=True)


class AccountChangeSerializer(Serializer):
    active = fields.BooleanField(required=False)
    administrator = fields.BooleanField(required=False)


class AccountFilterSerializer(Serializer):
    name = fields.CharField(required=False, allow_blank=True, max_length=150, help_text="A part of it.")
    active = fields.BooleanField(source="is_active", required=False)
    administrator = fields.BooleanField(source="is_superuser", required=False)


class TokenSerializer(Serializer):
    id = fields.IntegerField(read_only=True)
    name = fields.CharField(max_length=100, help_text="What it is for.")
    created = fields.DateTimeField(read_only=True)
    last_used = fields.DateTimeField(read_only=True, allow_null=True, help_text="Up to ten minutes behind.")


class NewTokenSerializer(TokenSerializer):
    token = fields.CharField(read_only=True)


class ResetLinkSerializer(Serializer):
    url = fields.URLField()
    expires = fields.DateTimeField()


def link_response(request: Request, link: ResetLink) -> Response:
    return Response({"url": request.build_absolute_uri(link.path), "expires": link.expires}, 201)


@extend_schema(responses=AccountSerializer)
@api_view(["GET"])
def own_account(request: Request) -> Response:
    """Who you are, and your role in each project."""
    return Response(AccountSerializer(listed_accounts().get(pk=signed_in(request.user).pk)).data)


@paginated(TokenSerializer)
@extend_schema(methods=["POST"], request=TokenSerializer, responses={201: NewTokenSerializer})
@api_view(["GET", "POST"])
def tokens(request: Request) -> Response:
    """Your API tokens.
    POST: Make a token. It is shown just this once.
    """
    user = signed_in(request.user)
    if request.method == "GET":
        return paginate(user.tokens.order_by("pk"), request, TokenSerializer)
    secret = actions.issue_token(user, validated_strictly(TokenSerializer, request.data)["name"])
    return Response(
        {**TokenSerializer(user.tokens.get(digest=actions.token_digest(secret))).data, "token": secret}, 201
    )


@extend_schema(responses={204: None})
@api_view(["DELETE"])
def token(request: Request, id: int) -> Response:
    """Revoke one of your tokens."""
    user = signed_in(request.user)
    actions.revoke_token(user, get_object_or_404(user.tokens, pk=id).pk)
    return Response(status=204)


@paginated(AccountSerializer, AccountFilterSerializer)
@api_view(["GET"])
def accounts(request: Request) -> Response:
    """Everyone's accounts, for an administrator."""
    administrator(request.user)
    given = query_filters(request, AccountFilterSerializer)
    return paginate(listed_accounts(given.pop("name", "")).filter(**given), request, AccountSerializer)


@extend_schema(request=AccountChangeSerializer, responses=AccountSerializer)
@api_view(["GET", "PATCH"])
def account(request: Request, id: int) -> Response:
    """One account, for an administrator.
    PATCH: Deactivate or reactivate it, or make it an administrator. Deactivating ends its sign-ins and tokens.
    """
    author = administrator(request.user)
    if request.method == "PATCH":
        actions.update_account(
            get_object_or_404(User, pk=id), author, **validated_strictly(AccountChangeSerializer, request.data)
        )
    return Response(AccountSerializer(get_object_or_404(listed_accounts(), pk=id)).data)


@extend_schema(request=None, responses={201: ResetLinkSerializer})
@api_view(["POST"])
def reset_link(request: Request, id: int) -> Response:
    """Make a link that sets anyone's password once, for an administrator."""
    author = administrator(request.user)
    return link_response(request, make_reset_link(get_object_or_404(User, pk=id), author))
