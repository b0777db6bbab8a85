"""Cascading deletes of many rows, in batches."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, connection, models
from django.db.models import Model, QuerySet

from annotator.actions.backup import archive, inventory
from annotator.actions.backup.inventory import (
    foreign_keys,
    inventories,
    is_app_disabled,
    path_to,
    rows_of,
    stored_names,
)
from annotator.actions.backup.table_rows import every_row, tables_of
from annotator.actions.overlap import recount_seats, replan
from annotator.models import Assignment, Context, HiddenRange, Project, Source, User, write_lock


def purge_hidden() -> None:
    """Deletes the hidden rows. Hold `long_write_lock` to call it. If it is killed, the next call finishes the work."""
    if not HiddenRange.objects.exists():
        return
    with write_lock.in_parts():
        projects = [Project(pk=id) for id in _hidden_ids(Project)]
        stored = [name for project in projects for name in files_of(project)]
        for project in projects:
            _delete_bulk(project)
        _delete_in_batches(Context, _hidden_ids(Context))
        unseated = _free_hidden_seats()
        for table in sorted(tables_of(apps), key=_depth, reverse=True):
            # A project's remaining rows go last and together, since we need them to find its files after a crash.
            if table not in (Project, User):
                rest = every_row(table, DEFAULT_DB_ALIAS)
                if (path := path_to(table, Project)) is not None:
                    rest = rest.exclude(**{"__".join([*path, "in"]): projects})
                _delete_in_batches(table, _hidden_ids(table, rest))
        for project in projects:
            delete_rows(Project, [project.pk])
        for user in User.objects.filter(pk__in=_hidden_ids(User)):
            _delete_if_unused(user)
        HiddenRange.objects.all().delete()
        for project in Project.objects.filter(pk__in=unseated):
            replan(project)
    remove_files(stored)


def _depth(table: type[Model]) -> int:
    return len(path_to(table, Project) or ())


def _hidden_ids(table: type[Model], among: QuerySet | None = None) -> list[int]:
    rows = every_row(table, DEFAULT_DB_ALIAS) if among is None else among
    ranges = HiddenRange.objects.filter(table=table._meta.db_table).values_list("first", "last")
    return [id for ends in ranges for id in rows.filter(pk__range=ends).values_list("pk", flat=True)]


def _free_hidden_seats() -> set[int]:
    """Frees the seats that an unfinished import took on existing contexts. Returns the ids of their projects."""
    projects = set()
    for batch in write_lock.batches(_hidden_ids(Assignment)):
        seats = list(every_row(Assignment, DEFAULT_DB_ALIAS).filter(pk__in=batch).values_list("project", "context"))
        delete_rows(Assignment, batch)
        recount_seats(Context.objects.filter(pk__in=[context for _, context in seats], taken__gt=0))
        projects |= {project for project, _ in seats}
    return projects


def _delete_if_unused(user: User) -> None:
    """A new account is visible even during its import, so someone may have claimed it or given it work."""
    if user.is_imported:
        with suppress(models.ProtectedError):
            user.delete()


def _delete_bulk(project: Project) -> None:
    _delete_from_disabled_app(Project, [project.pk])
    large = [apps.get_model(label) for one in inventories() for label in one.large]
    # Sources go last, since contexts and papers refer to them.
    tables: list[type[Model]] = [Context, *large, Source]
    for table in tables:
        _delete_in_batches(table, list(rows_of(project, table).order_by("pk").values_list("pk", flat=True)))


def _delete_in_batches(table: type[Model], ids: Sequence[int]) -> None:
    for batch in write_lock.batches(ids):
        delete_rows(table, batch)


def _owned_by(owner: type[Model]) -> list[type[Model]]:
    """The tables that cascade from `owner`, children first, since we find a child's rows through its parent."""
    paths = {table: path for table in tables_of(apps) if (path := path_to(table, owner)) is not None}
    return sorted(paths, key=lambda table: -len(paths[table]))


def _rows_under(owner: type[Model], ids: Sequence[int], table: type[Model]) -> QuerySet:
    return every_row(table, DEFAULT_DB_ALIAS).filter(**{"__".join([*(path_to(table, owner) or ["pk"]), "in"]): ids})


def delete_rows(owner: type[Model], ids: Sequence[int]) -> None:
    """Deletes these rows and their children, with one statement for each table. Django would load every row first."""
    owned = _owned_by(owner)
    if owner is Project:
        _delete_from_disabled_app(owner, ids)
    for table in tables_of(apps):
        for key in foreign_keys(table):
            if table not in owned and key.related_model in owned and key.remote_field.on_delete is models.SET_NULL:
                pointing = {f"{key.name}__in": _rows_under(owner, ids, key.target_field.model)}
                every_row(table, DEFAULT_DB_ALIAS).filter(**pointing).update(**{key.name: None})
    for table in owned:
        _rows_under(owner, ids, table)._raw_delete(DEFAULT_DB_ALIAS)


def _delete_from_disabled_app(owner: type[Model], ids: Sequence[int]) -> None:
    """With learning off, mlbackend's tables have no Django models, so we read their foreign keys from the database."""
    owned = {table._meta.db_table: table for table in _owned_by(owner)}
    known, quote = {table._meta.db_table for table in tables_of(apps)}, connection.ops.quote_name
    with connection.cursor() as cursor:
        for name in connection.introspection.table_names(cursor):
            if name not in known and is_app_disabled(name.split("_")[0]):
                for column, (_, target) in connection.introspection.get_relations(cursor, name).items():
                    if target in owned:
                        found, values = _rows_under(owner, ids, owned[target]).values("pk").query.sql_with_params()
                        cursor.execute(f"DELETE FROM {quote(name)} WHERE {quote(column)} IN ({found})", values)


def files_of(project: Project) -> list[str]:
    """The files that its rows name, and everything in its own folders: with learning off, no row names models/7."""
    root = Path(default_storage.path(""))
    named = {name for table in _owned_by(Project) for name in stored_names(rows_of(project, table))}
    return sorted(named | {path.relative_to(root).as_posix() for path in root.glob(f"*/{project.pk}/*")})


def remove_files(stored: list[str]) -> None:
    for name in filter(archive.is_safe_path, stored):
        inventory.remove_path(Path(default_storage.path(name)))
