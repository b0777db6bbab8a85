import hashlib
import secrets

from django.conf import settings
from django.contrib.auth.hashers import make_password
from filelock import FileLock

from annotator.corpus.errors import InputError
from annotator.corpus.wording import quoted
from annotator.models import ApiToken, User
from annotator.queries.work import GOLD, MODEL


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
    """Without a password, the person is a name on imported work and can't sign in."""
    name = clean_name(name)
    if User.objects.filter(username__iexact=name).exists():
        raise InputError(f"Someone is called {quoted(name)} already. Choose another name.")
    return User.objects.create(username=name, password=make_password(password), is_superuser=administrator)


def create_first_account(name: str, password: str) -> User:
    with FileLock(settings.HOME / "first-account.lock"):
        if not needs_first_account():
            raise InputError("The first account has been made already. Sign in, or ask for an invitation.")
        # The command line may have imported work under this name already.
        if imported := User.objects.filter(username__iexact=clean_name(name), password__startswith="!").first():
            imported.password, imported.is_superuser = make_password(password), True
            imported.save()
            return imported
        return create_account(name, password, administrator=True)


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def issue_token(user: User, name: str) -> str:
    """Only a digest is kept, so the token can be shown just this once."""
    token = secrets.token_urlsafe(32)
    ApiToken.objects.create(user=user, name=name, digest=token_digest(token))
    return token


def revoke_token(user: User, id: int) -> None:
    user.tokens.filter(pk=id).delete()
