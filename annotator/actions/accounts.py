import hashlib
import secrets
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import count

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone
from filelock import FileLock

from annotator import audit
from annotator.actions.assignments import member_changed
from annotator.corpus.errors import InputError
from annotator.corpus.wording import quoted
from annotator.models import ApiToken, Invitation, Membership, Project, Role, User
from annotator.queries.submissions import GOLD, MODEL
from annotator.queries.users import find_account

_LAST_USE_WITHIN = timedelta(minutes=10)


def needs_first_account() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def clean_name(name: str) -> str:
    name = User.normalize_username(" ".join(name.split()))
    if not name or len(name) > 150 or not name.isprintable():
        raise InputError("A name must have from 1 to 150 printable characters.")
    if name.lower() in (GOLD, MODEL):
        raise InputError(f"{quoted(name)} has a meaning of its own in exports. Choose another name.")
    return name


def create_account(name: str, password: str | None, *, administrator: bool = False) -> User:
    """Without a password, this makes an imported user, who can't sign in."""
    name = clean_name(name)
    taken = InputError(f"Someone is called {quoted(name)} already. Choose another name.")
    if find_account(name):
        raise taken
    user = User(
        username=name, password=make_password(password), is_superuser=administrator, is_imported=password is None
    )
    try:
        with transaction.atomic():
            user.save()
            audit.record(None, "account.created", name, actor=name if password else None)
    except IntegrityError:
        raise taken from None
    return user


def accounts_for_archive(names: Sequence[str]) -> Iterator[tuple[User, bool]]:
    """Yields a distinct account for each name, and whether it is new.

    Earlier releases let in both Émile and émile. They are two people, so the second becomes “émile (2)”.
    """
    seen = set()
    for name in names:
        # No release allowed names that differ only in ASCII case, so such an archive is damaged.
        if (spelling := clean_name(name).encode().lower()) in seen:
            raise InputError(f"Two people in the archive would both be {quoted(name)} here.")
        seen.add(spelling)
    exact = {user.username: user for name in names if (user := find_account(name)) and user.username == name}
    taken = set(exact.values())
    for name in names:
        if name in exact:
            yield exact[name], False
            continue
        spellings = (f"{name[:140]} ({number})" if number > 1 else name for number in count(1))
        free = next(one for one in spellings if find_account(one) not in taken)
        user = (found := find_account(free)) or create_account(free, None)
        taken.add(user)
        yield user, found is None


def create_first_account(name: str, password: str) -> User:
    with FileLock(settings.HOME / "first-account.lock"):
        if not needs_first_account():
            raise InputError("The first account has been made already. Sign in, or ask for an invitation.")
        # The command line may have imported work under this name already.
        if imported := find_account(clean_name(name), User.objects.filter(is_imported=True)):
            imported.set_password(password)
            imported.is_superuser = True
            with transaction.atomic():
                imported.save()
                audit.record(None, "account.claimed", imported.username, actor=imported.username)
            return imported
        return create_account(name, password, administrator=True)


@transaction.atomic
def change_password(user: User, password: str) -> None:
    """Django ends their other sessions. Their API tokens stay valid."""
    user.set_password(password)
    user.save(update_fields=["password", "is_imported"])
    audit.record(None, "password.changed", user.username)


@transaction.atomic
def update_account(user: User, author: User, *, active: bool | None = None, administrator: bool | None = None) -> None:
    """Activates, deactivates, promotes or demotes an account. Its work and memberships stay."""
    # Lock the administrators' rows, or two could demote each other at once and leave none.
    locked = User.objects.select_for_update(no_key=True)
    if author not in locked.filter(is_superuser=True, is_active=True).order_by("pk"):
        raise InputError("You are no longer an administrator.")
    if user == author and False in (active, administrator):
        raise InputError("Only another administrator can do this to your account.")
    user.refresh_from_db(from_queryset=locked)
    if (active is False and user.is_active) or (administrator is False and user.is_superuser):
        _withdraw_invitations_seen_by(user)
    if administrator is not None and administrator != user.is_superuser:
        user.is_superuser = administrator
        audit.record(None, "administrator.added" if administrator else "administrator.removed", user.username)
    comes_or_goes = active not in (None, user.is_active)
    if comes_or_goes:
        user.is_active = bool(active)
        audit.record(None, "account.reactivated" if active else "account.deactivated", user.username)
        revoke_credentials(user)
    user.save(update_fields=["is_active", "is_superuser"])
    for member in user.memberships.filter(active=True) if comes_or_goes else ():
        member_changed(member)


def allow_replacement(project: Project) -> None:
    """Call it before deleting a project. Only leads may create one, so its leads could otherwise never start again."""
    leads = Membership.objects.filter(role=Role.LEAD, active=True).values("user")
    here = User.objects.filter(pk__in=leads.filter(project=project), is_superuser=False)
    here.exclude(pk__in=leads.exclude(project=project)).update(may_replace_project=True)


def revoke_credentials(user: User, *, actor: str | None = None) -> None:
    """Ends their sessions, and revokes their API tokens and reset links."""
    for token in user.tokens.order_by("pk"):
        _revoke(token, actor)
    User.objects.filter(pk=user.pk).update(generation=F("generation") + 1)
    user.refresh_from_db(fields=["generation"])


def _withdraw_invitations_seen_by(user: User) -> None:
    """They could use these links to regain a role. Links for annotators stay, since a class may be using one."""
    seen = Invitation.objects.filter(expires__gt=timezone.now()).exclude(role=Role.ANNOTATOR)
    if not user.is_superuser:
        seen = seen.filter(project__in=user.memberships.filter(role=Role.LEAD, active=True).values("project"))
    for invitation in seen.select_related("project"):
        audit.record(invitation.project, "invitation.withdrawn", f"{invitation.role}, known to {user.username}")
        invitation.delete()


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@transaction.atomic
def issue_token(user: User, name: str) -> str:
    """Only a hash is stored, so the token can be shown just this once."""
    if not user.is_active:
        raise InputError(f"The account of {user.username} is deactivated.")
    if not 1 <= len(name) <= 100:
        raise InputError("What a token is for must have from 1 to 100 characters.")
    token = secrets.token_urlsafe(32)
    ApiToken.objects.create(user=user, name=name, digest=token_digest(token))
    audit.record(None, "token.made", f"{name}, for {user.username}")
    return token


@transaction.atomic
def revoke_token(user: User, id: int) -> None:
    if token := user.tokens.filter(pk=id).first():
        _revoke(token)


def _revoke(token: ApiToken, actor: str | None = None) -> None:
    token.delete()
    audit.record(None, "token.revoked", f"{token.name}, for {token.user.username}", actor=actor)


def update_last_used(token: ApiToken) -> None:
    now = timezone.now()
    if not token.last_used or now - token.last_used > _LAST_USE_WITHIN:
        ApiToken.objects.filter(pk=token.pk).update(last_used=now)
