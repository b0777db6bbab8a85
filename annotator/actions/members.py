"""Who is in a project."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotator import audit
from annotator.actions.accounts import clean_name, create_account
from annotator.actions.assignments import member_changed
from annotator.actions.overlap import team_changed
from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted, quoted
from annotator.models import Invitation, Membership, Project, Role, User
from annotator.queries.users import find_account

INVITATION_LIFE = timedelta(days=14)
MAX_INVITATION_DAYS = 180


@transaction.atomic
def invite(project: Project, role: Role, author: User, days: int = INVITATION_LIFE.days) -> Invitation:
    if not 1 <= days <= MAX_INVITATION_DAYS:
        raise InputError(f"An invitation can last from 1 to {MAX_INVITATION_DAYS} days.")
    code, now = secrets.token_urlsafe(24), timezone.now()
    project.invitations.filter(expires__lt=now).delete()
    audit.record(project, "invitation.made", f"{role}, for {counted(days, 'day')}")
    return project.invitations.create(role=role, code=code, author=author, expires=now + timedelta(days=days))


@transaction.atomic
def withdraw_invitation(project: Project, id: int) -> None:
    if invitation := project.invitations.filter(pk=id).first():
        invitation.delete()
        audit.record(project, "invitation.withdrawn", invitation.role)


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    """Accepting never lowers a role, and doesn't bring back someone who was removed."""
    member, is_new = Membership.objects.get_or_create(
        project=invitation.project, user=user, defaults={"role": invitation.role}
    )
    if not member.active:
        raise InputError("You were removed from this project. Its lead can bring you back from the People page.")
    if is_new or not Role(member.role).includes(Role(invitation.role)):
        member.role = invitation.role
        member.save(update_fields=["role"])
        audit.record(invitation.project, "member.joined", f"{user.username}, as {member.role}", actor=user.username)
        team_changed(invitation.project)


@transaction.atomic
def join_as_newcomer(invitation: Invitation, name: str, password: str) -> User:
    user = create_account(name, password)
    accept_invitation(invitation, user)
    return user


def annotator_named(project: Project, name: str, *, may_enrol: bool) -> User:
    """Finds or creates the owner of imported work. Only with `may_enrol` may that be an account outside the project."""
    user = find_account(clean_name(name)) or create_account(name, None)
    if not may_enrol and not user.is_imported and not project.members.filter(user=user).exists():
        raise InputError(f"{quoted(name)} has an account but is not in this project. Invite them, or use another name.")
    if Membership.objects.get_or_create(project=project, user=user)[1]:
        audit.record(project, "member.imported", user.username)
    return user


@transaction.atomic
def update_member(member: Membership, *, role: Role, active: bool) -> None:
    """Changes a role, or removes or restores a member. A leaver's submitted work stays, and their open work is freed.

    Rounds keep a leaver's name, so that restoring them gives them their place again.
    """
    project = member.project
    # Lock the project, so that its last two leads can't both step down at once.
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    member.refresh_from_db(fields=["role", "active"])
    if (member.role, member.active) == (role, active):
        return
    if member.role == Role.LEAD and member.active:
        if not project.members.filter(role=Role.LEAD, active=True).exclude(pk=member.pk).exists():
            raise InputError("A project needs a lead. Make someone else one first.")
        # As a lead they saw every invitation link, and could use one to regain their role.
        kept = role if active else Role.ANNOTATOR
        for invitation in project.invitations.filter(role__in=[one for one in Role if not kept.includes(one)]):
            withdraw_invitation(project, invitation.pk)
    action = "member.changed" if active == member.active else "member.restored" if active else "member.removed"
    audit.record(project, action, f"{member.user.username}, as {role}")
    member.role, member.active = role, active
    member.save(update_fields=["role", "active"])
    member_changed(member)
