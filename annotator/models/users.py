import unicodedata
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


def fold_name(name: str) -> str:
    """A key that is equal for spellings that differ only in letter case, spacing or Unicode form.

    SQLite folds only ASCII, so this is done here. Stored keys depend on it: to change it, migrate them.
    """
    folded = unicodedata.normalize("NFKC", " ".join(name.split())).upper().casefold()
    # A Turkish İ folds to an i with a second dot.
    return unicodedata.normalize("NFKC", folded.replace("i\u0307", "i"))


class User(AbstractUser):
    """An account, or a name on imported work. The first account is the superuser."""

    username = models.CharField(
        "name", max_length=150, unique=True, error_messages={"unique": "Someone has this name already."}
    )
    # Null only where an earlier release allowed two accounts whose names fold alike.
    folded_name = models.TextField(null=True, unique=True, editable=False)  # noqa: DJ001
    # Known only from imported files. They can't sign in until someone claims the name by setting a password.
    is_imported = models.BooleanField(default=False, db_default=False)
    # Incrementing it invalidates their sessions and reset links for good. `is_active` only suspends them.
    generation = models.PositiveIntegerField(default=0, db_default=0)
    # It is part of each reset link's token, so that a new link invalidates the earlier ones.
    reset_links_made = models.PositiveIntegerField(default=0, db_default=0)
    # Lets them create a project though they lead none, after the only one that they led was deleted.
    may_replace_project = models.BooleanField(default=False, db_default=False)

    def save(self, *args: Any, **options: Any) -> None:
        if self._state.adding or self.folded_name is not None:
            self.folded_name = fold_name(self.username)
        super().save(*args, **options)

    def set_password(self, raw_password: str | None) -> None:
        super().set_password(raw_password)
        self.is_imported = self.is_imported and raw_password is None

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}{self.generation or ''}"


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)
    # Updated only every few minutes, so that most API requests write nothing.
    last_used = models.DateTimeField(null=True)


class SignInAttempt(models.Model):
    """A sign-in that failed or is still being checked. `login_throttle` counts these for its rate limits."""

    # A hash of the name, since people sometimes type their password into that field.
    name = models.CharField(max_length=64, db_index=True)
    # The client's IP address, or the cookie of a browser that has signed in under this name before.
    origin = models.CharField(max_length=64, db_index=True)
    known_browser = models.BooleanField()
    created = models.DateTimeField(default=timezone.now, db_index=True)
