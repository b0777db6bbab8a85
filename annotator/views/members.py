"""Members and invitations."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotator.access import project_for, signed_in
from annotator.actions import members
from annotator.actions.cached_counts import cached_count
from annotator.actions.password_resets import make_reset_link, resettable_by
from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted
from annotator.models import Role
from annotator.queries.overview import rounds_in_order
from annotator.queries.users import open_invitations
from annotator.views.forms import posted_id

_INVITATION_DAYS = (1, 7, 14, 30, 90)


def _role(request: HttpRequest) -> Role:
    if request.POST.get("role") not in Role.values:
        raise InputError("Choose a role.")
    return Role(request.POST["role"])


def people(request: HttpRequest, slug: str) -> HttpResponse:
    """Posting to it makes a reset link, which is shown just once."""
    project, author = project_for(request.user, slug, Role.LEAD), signed_in(request.user)
    parts = {
        "project": project,
        "members": project.members.select_related("user").order_by("-active", "user__username"),
        "resettable": set(resettable_by(author).filter(memberships__project=project).values_list("pk", flat=True)),
        "invitations": [
            (one, request.build_absolute_uri(reverse("join", args=[one.code]))) for one in open_invitations(project)
        ],
        "roles": Role.choices,
        "lives": _INVITATION_DAYS,
        "usual_life": members.INVITATION_LIFE.days,
        "is_local": request.get_host().rpartition(":")[0] in ("127.0.0.1", "localhost", "[::1]"),
    }
    if request.method == "POST":
        member = get_object_or_404(project.members, pk=posted_id(request, "member"))
        parts["reset"] = make_reset_link(member.user, author, project)
    return render(request, "projects/people.html", parts)


@require_POST
def invite(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    days = posted_id(request, "days") if "days" in request.POST else members.INVITATION_LIFE.days
    members.invite(project, _role(request), signed_in(request.user), days)
    return redirect("people", slug)


@require_POST
def withdraw_invitation(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.LEAD)
    members.withdraw_invitation(project, get_object_or_404(project.invitations, pk=posted_id(request, "invitation")).pk)
    return redirect("people", slug)


@require_POST
def update_member(request: HttpRequest, slug: str) -> HttpResponse:
    member = get_object_or_404(project_for(request.user, slug, Role.LEAD).members, pk=posted_id(request, "member"))
    members.update_member(member, role=_role(request), active="remove" not in request.POST)
    if member.active:
        messages.success(request, f"{member.user.username} has the role of {member.role}.")
    else:
        messages.success(request, f"{member.user.username} has left. Their submitted work stays.")
        for progress in rounds_in_order(member.project, cached_count):
            if progress.unplaced:
                unplaced = counted(progress.unplaced, "planned annotation")
                messages.warning(
                    request, f"{progress.round.name} now has nobody for {unplaced}. The Plan says what to do."
                )
    return redirect("projects") if member.user == request.user else redirect("people", slug)
