"""Says which tables and stored files go into backups and into project archives."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from django.apps import apps
from django.apps.registry import Apps
from django.core.files.storage import default_storage
from django.db import models
from django.db.models import Model, QuerySet

from annotator.actions.backup.table_rows import every_row, tables_of
from annotator.extensions import plugins
from annotator.models import Project
from annotator.models.visibility import IsVisible

# The app that RUBRICATOR_LEARNING=off disables. Its tables stay in the database.
OPTIONAL_APP = "mlbackend"


@dataclass(frozen=True)
class Inventory:
    """An app's tables, each in one of the first three lists. A many-to-many table follows the model that has it."""

    # In backups and in a project's archive.
    carried: tuple[str, ...] = ()
    # In backups only: these belong to the installation, are secret, or can be computed again.
    left_behind: tuple[str, ...] = ()
    # In neither: these are temporary.
    passing: tuple[str, ...] = ()
    # For each table with stored files: the column that names them, and their top folder in storage.
    files: dict[str, tuple[str, str]] = field(default_factory=dict)
    # Columns that hold a row's id (or 0) without being foreign keys, each with the table that it refers to.
    hidden_ids: dict[str, str] = field(default_factory=dict)
    # The tables whose rows are counted on the page that confirms a deletion, each with its noun.
    nouns: dict[str, str] = field(default_factory=dict)
    # Raises InputError if the rows of an archive, in the database of this alias, can't be used.
    check: Callable[[str], None] | None = None
    # Tables with so many rows, or such large ones, that a project's must be deleted in batches.
    large: tuple[str, ...] = ()


def _of_annotator(names: str) -> tuple[str, ...]:
    return tuple(f"annotator.{name}" for name in names.split())


INVENTORY = Inventory(
    carried=_of_annotator(
        "Project SchemeVersion Membership Round Qualification Source Context Suggestion "
        "Assignment Annotation Revision Question Gold Deliberation Release AuditEntry"
    ),
    left_behind=(
        # A project's archive has only the names of its users, which `project_export` adds.
        *_of_annotator("User ApiToken Invitation Job Mark AgreementReport"),
        *("auth.Group", "auth.Permission", "contenttypes.ContentType"),
    ),
    # Sessions are left out because anyone who read a session's key in a backup could sign in with it.
    passing=("sessions.Session", *_of_annotator("AdjudicationLease HiddenRange Worker Summary SignInAttempt")),
    files={"annotator.Release": ("archive", "releases")},
    nouns={
        "annotator.Context": "context",
        "annotator.Annotation": "annotation",
        "annotator.Revision": "submitted revision",
        "annotator.Gold": "version of gold,versions of gold",
        "annotator.SchemeVersion": "version of the scheme,versions of the scheme",
        "annotator.Paper": "paper",
        "annotator.Release": "release",
    },
)


def inventories() -> list[Inventory]:
    return [plugin.tables for plugin in plugins() if plugin.tables]


def is_app_disabled(app: str) -> bool:
    return app == OPTIONAL_APP and not apps.is_installed(app)


def label_of(table: type[Model]) -> str:
    owner = table._meta.auto_created
    return (owner if isinstance(owner, type) else table)._meta.label


def backed_up(registry: Apps) -> list[type[Model]]:
    passing = {label for one in inventories() for label in one.passing}
    return [table for table in tables_of(registry) if label_of(table) not in passing]


def project_tables() -> list[type[Model]]:
    labels = {label for one in inventories() for label in one.carried}
    return [table for table in tables_of(apps) if label_of(table) in labels]


def file_column(table: type[Model]) -> tuple[str, str] | None:
    return next((one.files[table._meta.label] for one in inventories() if table._meta.label in one.files), None)


def stored_names(rows: QuerySet) -> Iterator[str]:
    """The files and folders in storage that these rows refer to."""
    if column := file_column(rows.model):
        yield from rows.values_list(column[0], flat=True)
    elif rows.model._meta.label == "annotator.Job":
        for arguments, result in rows.values_list("arguments", "result").iterator():
            names = (arguments.get("folder"), arguments.get("upload"), result.get("file"))
            yield from (name for name in names if isinstance(name, str))


def remove_path(path: Path) -> None:
    """Removes a file or folder from storage, and any parents that become empty, except the top folders."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
    with suppress(OSError):
        for parent in path.parents[: len(path.relative_to(default_storage.path("")).parts) - 2]:
            parent.rmdir()


def path_to_project(table: type[Model]) -> list[str] | None:
    return path_to(table, Project)


@cache
def path_to(table: type[Model], owner: type[Model]) -> list[str] | None:
    """The shortest chain of cascading foreign keys from `table` to `owner`, or None if there is none."""
    chains: list[tuple[type[Model], list[str]]] = [(table, [])]
    for reached, chain in chains:
        if reached._meta.label == owner._meta.label:
            return chain
        keys = [key for key in foreign_keys(reached) if key.remote_field.on_delete is models.CASCADE]
        for key in sorted(keys, key=lambda key: key.null):
            if all(key.target_field.model is not seen for seen, _ in chains):
                chains.append((key.target_field.model, [*chain, key.name]))
    return None


def foreign_keys(table: type[Model]) -> list[models.ForeignKey]:
    return [key for key in table._meta.concrete_fields if isinstance(key, models.ForeignKey)]


def rows_of(project: Project, table: type[Model], alias: str = "default") -> QuerySet:
    path = path_to_project(table)
    # The audit log refers to a project by a key that doesn't cascade, so it has no path.
    lookup = "project" if path is None else "__".join(path) or "pk"
    return every_row(table, alias).filter(**{lookup: project.pk})


def visible_rows(rows: QuerySet) -> QuerySet:
    """Leaves out the rows of an unfinished long write, and those of a project that is being deleted."""
    table: type[Model] = rows.model
    if isinstance(table._meta.pk, models.AutoField):
        rows = rows.filter(IsVisible("pk", table))
    path = path_to(table, Project)
    return rows.filter(IsVisible("__".join(path), Project)) if path else rows
