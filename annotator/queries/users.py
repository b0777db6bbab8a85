from django.db.models import Prefetch, Q, QuerySet, TextField
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotator.corpus.errors import InputError
from annotator.corpus.wording import quoted
from annotator.models import Invitation, Membership, Project, User
from annotator.models.users import fold_name


def find_account(name: str, among: QuerySet[User] | None = None) -> User | None:
    """All look-ups by name use this. If two accounts differ only in case, the exact spelling wins."""
    name = User.normalize_username(" ".join(name.split()))
    found = (User.objects if among is None else among).filter(Q(username=name) | Q(folded_name=fold_name(name)))
    return min(found, key=lambda user: user.username != name, default=None)


def find_member(project: Project, name: str) -> Membership | None:
    """Someone who has left is found too."""
    user = find_account(name, User.objects.filter(memberships__project=project))
    return project.members.select_related("user").filter(user=user).first() if user else None


def listed_accounts(name: str = "") -> QuerySet[User]:
    """The accounts whose name contains `name`, with their active memberships prefetched."""
    current = Membership.objects.filter(active=True).select_related("project").order_by("project__name")
    found = User.objects.filter(Q(folded_name__contains=fold_name(name)) | Q(username__icontains=name))
    found = found.order_by(Coalesce("folded_name", "username", output_field=TextField()), "pk")
    return found.prefetch_related(Prefetch("memberships", current))


def account_named(name: str) -> User:
    if not (user := find_account(name)):
        raise InputError(f"Nobody is called {quoted(name)}.")
    return user


def member_named(project: Project, name: str) -> Membership:
    """Someone who has left is found too."""
    if not (member := find_member(project, name)):
        raise InputError(f"{quoted(name)} is nobody in this project.")
    return member


def open_invitations(project: Project) -> QuerySet[Invitation]:
    return project.invitations.filter(expires__gt=timezone.now()).select_related("author").order_by("-pk")
