from django.db.models import Prefetch, QuerySet
from django.db.models.functions import Lower
from django.utils import timezone

from annotator.corpus.errors import InputError
from annotator.corpus.wording import quoted
from annotator.models import Invitation, Membership, Project, User


def listed_accounts(name: str = "") -> QuerySet[User]:
    """Those whose name has this in it, each with the projects that they are in."""
    current = Membership.objects.filter(active=True).select_related("project").order_by("project__name")
    found = User.objects.filter(username__icontains=name).order_by(Lower("username"), "pk")
    return found.prefetch_related(Prefetch("memberships", current))


def account_named(name: str) -> User:
    if not (user := User.objects.filter(username__iexact=User.normalize_username(" ".join(name.split()))).first()):
        raise InputError(f"Nobody is called {quoted(name)}.")
    return user


def member_named(project: Project, name: str) -> Membership:
    """Someone who has left is found too."""
    if not (member := project.members.select_related("user").filter(user__username__iexact=name).first()):
        raise InputError(f"{quoted(name)} is nobody in this project.")
    return member


def open_invitations(project: Project) -> QuerySet[Invitation]:
    return project.invitations.filter(expires__gt=timezone.now()).select_related("author").order_by("-pk")
