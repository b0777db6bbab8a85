"""Saving the edits to a project's ideal explanation, as one version of its scheme."""

from collections.abc import Sequence, Sized
from functools import cache

import msgspec
from django.db.models import TextField
from django.db.models.functions import Cast

from annotator.actions.schemes import SchemeConflict, change_scheme
from annotator.corpus.errors import InputError
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import counted, listed
from annotator.essays.ideal import Edit, concepts, edited, finished, may_have_ideal
from annotator.models import Gold, Mark, Project, Revision, SchemeVersion, User


def is_in_use(project: Project, label: str) -> bool:
    """Whether stored work uses the label. The search table lacks drafts and old revisions, so search their JSON too."""
    if label not in project.scheme.label:
        return False
    needle = f'"label":{msgspec.json.encode(label).decode()}'
    stored = [
        project.annotations.alias(json=Cast("draft", TextField())),
        Revision.objects.filter(annotation__project=project).alias(json=Cast("markup", TextField())),
        Gold.objects.filter(context__project=project).alias(json=Cast("markup", TextField())),
    ]
    indexed = Mark.objects.filter(context__project=project, name=label, is_link=False)
    return indexed.exists() or any(rows.filter(json__contains=needle).exists() for rows in stored)


def save_ideal(project: Project, edits: Sequence[Edit], based_on: int, author: User, note: str = "") -> SchemeVersion:
    """Save the edits as one version. A removed concept that work uses is retired, and that work is flagged."""
    old = scheme = project.scheme
    if not may_have_ideal(old):
        raise InputError("An ideal explanation needs a scheme with a directed link type, and without roles.")
    _require_latest(project, based_on)
    in_use = cache(lambda label: is_in_use(project, label))
    for edit in edits:
        scheme = edited(scheme, edit, in_use)
    scheme = finished(scheme)
    note = note or summary(old, scheme)
    return change_scheme(project, scheme, author, note, accept_breaks=True, based_on=based_on)


def _require_latest(project: Project, based_on: int) -> None:
    latest = project.schemes.values_list("number", flat=True).latest("number")
    if {latest, project.scheme_version.number} != {based_on}:
        raise SchemeConflict(f"Version {latest} was saved meanwhile, so nothing was saved.")


def summary(old: Scheme, new: Scheme) -> str:
    gone = concepts(old).keys() - concepts(new).keys()
    changes: list[tuple[Sized, str, str]] = [
        (concepts(new).keys() - concepts(old).keys(), "concept", "added"),
        (gone - new.label.keys(), "concept", "removed"),
        (gone & new.label.keys(), "concept", "retired"),
        (set(new.ideal) - set(old.ideal), "link", "added"),
        (set(old.ideal) - set(new.ideal), "link", "removed"),
    ]
    said = listed(f"{counted(len(parts), noun)} {verb}" for parts, noun, verb in changes if parts)
    return f"The ideal explanation: {said or 'new wording'}"
