"""Members and invitations."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotator.access import project_for, signed_in
from annotator.actions import people as actions
from annotator.corpus.errors import InputError
from annotator.models import Role
from annotator.views.forms import number


def _role(request: HttpRequest) -> Role:
    if request.POST.get("role") not in Role.values:
        raise InputError("Choose a role.")
    return Role(request.POST["role"])


def people(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    open_invitations = project.invitations.filter(expires__gt=timezone.now()).order_by("-pk")
    parts = {
        "project": project,
        "members": project.members.select_related("user").order_by("-active", "user__username"),
        "invitations": [
            (one, request.build_absolute_uri(reverse("join", args=[one.code]))) for one in open_invitations
        ],
        "roles": Role.choices,
        "is_local": request.get_host().rpartition(":")[0] in ("127.0.0.1", "localhost", "[::1]"),
    }
    return render(request, "projects/people.html", parts)


@require_POST
def invite(request: HttpRequest, slug: str) -> HttpResponse:
    actions.invite(project_for(request.user, slug, Role.LEAD), _role(request), signed_in(request.user))
    return redirect("people", slug)


@require_POST
def withdraw_invitation(request: HttpRequest, slug: str) -> HttpResponse:
    actions.withdraw_invitation(project_for(request.user, slug, Role.LEAD), number(request, "invitation"))
    return redirect("people", slug)


@require_POST
def update_member(request: HttpRequest, slug: str) -> HttpResponse:
    member = get_object_or_404(project_for(request.user, slug, Role.LEAD).members, pk=number(request, "member"))
    actions.update_member(member, role=_role(request), active="remove" not in request.POST)
    if member.active:
        messages.success(request, f"{member.user.username} has the role of {member.role}.")
    else:
        messages.success(
            request,
            f"{member.user.username} has left. Their submitted work stays, and their open contexts go to others.",
        )
    return redirect("projects") if member.user == request.user else redirect("people", slug)
