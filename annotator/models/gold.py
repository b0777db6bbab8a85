from django.db import models
from django.utils import timezone

from annotator.models.annotations import Revision
from annotator.models.contexts import Context
from annotator.models.fields import DataField, MarkupField
from annotator.models.projects import SchemeVersion
from annotator.models.users import User
from annotator.models.visibility import Visible


class Gold(models.Model):
    """The settled markup of a context. Never changed: `Context.gold` points at the latest."""

    class Method(models.TextChoices):
        IMPORTED = "imported"
        UNANIMOUS = "unanimous"
        ADJUDICATED = "adjudicated"

    context = models.ForeignKey(Context, models.CASCADE, related_name="golds")
    markup = MarkupField()
    scheme = models.ForeignKey(SchemeVersion, models.RESTRICT, related_name="+")
    method = models.CharField(max_length=20, choices=Method)
    revisions = models.ManyToManyField(Revision, related_name="golds")
    # What was chosen at each disagreement, and why.
    decisions = DataField(default=dict)
    # A hash of what the adjudicator saw, by which we recognise a repeated request.
    fingerprint = models.CharField(max_length=32, blank=True, default="")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    objects = Visible["Gold"]()


class Deliberation(models.Model):
    """The decisions taken so far on a context that is being adjudicated."""

    context = models.OneToOneField(Context, models.CASCADE, primary_key=True, related_name="deliberation")
    decisions = DataField(default=dict)


class AdjudicationLease(models.Model):
    """Who is adjudicating a context, so that others are sent elsewhere. It locks nothing."""

    context = models.OneToOneField(Context, models.CASCADE, primary_key=True, related_name="adjudication_lease")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires = models.DateTimeField()
