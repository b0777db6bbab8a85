from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """Someone known only from imported files has no usable password. The first account is the superuser."""

    username = models.CharField(
        "name", max_length=150, unique=True, error_messages={"unique": "Someone has this name already."}
    )


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)
