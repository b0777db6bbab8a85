import unicodedata
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


def fold_name(name: str) -> str:
    """The same for spellings that differ only in letter case, spacing or Unicode form.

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
    # Null only for an account that an earlier release let in beside another of the same name.
    folded_name = models.TextField(null=True, unique=True, editable=False)  # noqa: DJ001
    # Known only from imported files. They can't sign in until someone claims the name by setting a password.
    is_imported = models.BooleanField(default=False, db_default=False)
    # Raising it ends their sign-ins and reset links for good. `is_active` only suspends them.
    generation = models.PositiveIntegerField(default=0, db_default=0)
    # Each password link ends those made before it.
    reset_links_made = models.PositiveIntegerField(default=0, db_default=0)
    # Set when the only project that they led is deleted, until they create another.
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
    # A few minutes behind at most, so that few requests write.
    last_used = models.DateTimeField(null=True)


class SignInAttempt(models.Model):
    """One that failed, or whose password is still being checked. It is kept for minutes."""

    # A digest, since people type their password into the wrong field.
    name = models.CharField(max_length=64, db_index=True)
    # The client's address, or the mark of a browser that has signed in under this name before.
    origin = models.CharField(max_length=64, db_index=True)
    known_browser = models.BooleanField()
    created = models.DateTimeField(default=timezone.now, db_index=True)
