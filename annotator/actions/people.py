"""Who is in a project."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotator.actions.accounts import clean_name, create_account
from annotator.actions.handout import give_up
from annotator.actions.planning import replan
from annotator.corpus.errors import InputError
from annotator.corpus.wording import quoted
from annotator.models import Assignment, Invitation, Membership, Project, Role, Round, User

INVITATION_LIFE = timedelta(days=14)


def invite(project: Project, role: Role, author: User) -> Invitation:
    code, expires = secrets.token_urlsafe(24), timezone.now() + INVITATION_LIFE
    return Invitation.objects.create(project=project, role=role, code=code, author=author, expires=expires)


def withdraw_invitation(project: Project, id: int) -> None:
    project.invitations.filter(pk=id).delete()


def accept_invitation(invitation: Invitation, user: User) -> None:
    """It never lowers a role, and doesn't bring back someone who was removed."""
    member, _ = Membership.objects.get_or_create(
        project=invitation.project, user=user, defaults={"role": invitation.role}
    )
    if not member.active:
        raise InputError("You were removed from this project. Its lead can bring you back from the People page.")
    if not Role(member.role).includes(Role(invitation.role)):
        member.role = invitation.role
        member.save()


@transaction.atomic
def join_as_newcomer(invitation: Invitation, name: str, password: str) -> User:
    user = create_account(name, password)
    accept_invitation(invitation, user)
    return user


def annotator_named(project: Project, name: str, *, may_enrol: bool) -> User:
    """Whose imported work is. Only the administrator may put work in the name of an account from outside."""
    user = User.objects.filter(username__iexact=clean_name(name)).first() or create_account(name, None)
    if not may_enrol and user.has_usable_password() and not project.members.filter(user=user).exists():
        raise InputError(f"{quoted(name)} has an account but is not in this project. Invite them, or use another name.")
    Membership.objects.get_or_create(project=project, user=user)
    return user


@transaction.atomic
def update_member(member: Membership, *, role: Role, active: bool) -> None:
    """A leaver's submitted work stays, and the contexts they still held go to others."""
    project = member.project
    stops_leading = member.role == Role.LEAD and member.active and (role != Role.LEAD or not active)
    if stops_leading and not project.members.filter(role=Role.LEAD, active=True).exclude(pk=member.pk).exists():
        raise InputError("A project needs a lead. Make someone else one first.")
    member.role, member.active = role, active
    member.save()
    if not active:
        give_up(project.assignments.filter(user=member.user_id, state=Assignment.State.OPEN))
        Round.people.through.objects.filter(round__project=project, user=member.user_id).delete()
        replan(project)
