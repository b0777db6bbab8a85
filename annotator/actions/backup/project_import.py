"""Imports a project's archive as a new project."""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import DEFAULT_DB_ALIAS, DataError, IntegrityError
from django.db.models import Model

from annotator import audit
from annotator.actions.accounts import accounts_for_archive
from annotator.actions.backup import archive, databases, table_rows
from annotator.actions.backup.databases import SCRATCH, StagedArchive
from annotator.actions.backup.id_mapping import Converter, IdMap, has_own_ids, renumbered
from annotator.actions.backup.inventory import (
    file_column,
    inventories,
    is_app_disabled,
    path_to_project,
    project_tables,
    remove_path,
)
from annotator.actions.backup.project_export import contents
from annotator.actions.file_jobs import new_folder
from annotator.actions.long_writes import long_write, long_write_lock
from annotator.actions.overlap import recount_seats
from annotator.actions.projects import available_name
from annotator.actions.search_index import reindex
from annotator.corpus.errors import InputError
from annotator.corpus.wording import listed, quoted
from annotator.disk import removed_on_failure
from annotator.jobs.queue import enqueue
from annotator.jobs.runner import Attempt, Work
from annotator.models import Context, Job, Project, Round, SchemeVersion, User, bulk, write_lock


def require_administrator(user: User) -> User:
    if not user.is_superuser:
        raise PermissionDenied("Only the administrator can import a project, since it puts work in people's names.")
    return user


def start_import(upload: UploadedFile, name: str, author: User) -> Job:
    """Without a name, the project keeps the one that it had."""
    if (upload.size or 0) > settings.MAX_UPLOAD_BYTES:
        limit = f"An upload may have {settings.MAX_UPLOAD_BYTES // 2**20} MB at most"
        raise InputError(f"{limit}. `rubricator import-project` takes any size.")
    if name:
        available_name(name)
    with removed_on_failure(new_folder()) as folder:
        stored = default_storage.save(f"{folder}/project.zip", upload)
        return enqueue(None, "import-project", author, upload=stored, names=[upload.name or "upload"], name=name)


def run_import(attempt: Attempt) -> dict[str, Any]:
    job = attempt.job

    def note(project: Project, lines: list[str]) -> None:
        job.result = {"project": project.slug, "lines": lines}
        attempt.update(result=job.result)

    if "project" not in job.result:
        path = Path(default_storage.path(job.arguments["upload"]))
        import_project(path, attempt, job.arguments["name"], job.arguments["names"][0], note)
    elif stored := Project.objects.filter(slug=job.result["project"]).first():
        # Earlier releases committed the project before indexing it, so its search index may be incomplete.
        reindex(stored)
    remove_path(Path(default_storage.path(job.arguments["upload"])).parent)
    return job.result


def import_project(
    path: Path,
    work: Work,
    name: str = "",
    file_name: str = "",
    on_stored: Callable[[Project, list[str]], None] | None = None,
) -> tuple[Project, list[str]]:
    """Returns the project and a report. `on_stored` is called with both, inside the transaction."""
    with archive.reading(path, file_name or str(path), archive.PROJECT) as source:
        name = name or source.manifest.project
        # Taking the lock purges any hidden project that a killed import left, which frees its name.
        with long_write_lock(work):
            available_name(name)
        with databases.staged(source, work) as staged:
            _check(source)
            work.progress("Storing the project", 0)
            try:
                # The keys have been checked in the scratch database.
                with long_write(work, check_keys=False):
                    project, lines = _store(source, staged, name, work)
                    reindex(project)
                    audit.record(project, "project.imported", f"{Path(source.name).name}. {' '.join(lines)}")
                    if on_stored:
                        on_stored(project, lines)
            except (ValueError, DataError, IntegrityError) as error:
                raise source.damaged(str(error).strip()) from error
    return project, lines


def _check(source: archive.ArchiveReader) -> None:
    """The foreign keys are already checked, so if there is one project, every row belongs to it."""
    main_rounds = Round.objects.using(SCRATCH).filter(kind=Round.Kind.MAIN)
    if table_rows.every_row(Project, SCRATCH).count() != 1:
        raise source.damaged("it must hold exactly one project")
    if not SchemeVersion.objects.using(SCRATCH).exists() or not main_rounds.exists():
        raise source.damaged("its project has no scheme or no main round")
    for inventory in inventories():
        if inventory.check:
            inventory.check(SCRATCH)


def _store(source: archive.ArchiveReader, staged: StagedArchive, name: str, work: Work) -> tuple[Project, list[str]]:
    name, slug = available_name(name)
    people, notes = _match_people()
    ids: dict[type[Model], Converter] = {table: IdMap(table) for table in project_tables() if has_own_ids(table)}
    ids[User] = people.__getitem__
    id = ids[Project](table_rows.every_row(Project, SCRATCH).values_list("pk", flat=True).get())
    # Insert parents first, so that a purge can reach every row of a killed import from its project.
    tables = sorted(project_tables(), key=lambda table: 1 if (path := path_to_project(table)) is None else len(path))
    for done, table in enumerate(tables):
        changes: dict[str, Converter] = {"name": lambda _: name, "slug": lambda _: slug} if table is Project else {}
        if column := file_column(table):
            changes[column[0]] = partial(_move_in, staged, column[1], id, notes)
        theirs = renumbered(table, ids, changes)
        for batch in write_lock.batches(range(table_rows.every_row(table, SCRATCH).count())):
            work.progress("Storing the project", done / len(tables))
            table_rows.insert(table, islice(theirs, len(batch)), DEFAULT_DB_ALIAS)
    bulk.analyse(*project_tables())
    # An archive made during an import leaves out that import's assignments, but `taken` has counted them.
    for seated in write_lock.batches(
        list(Context.objects.filter(project=id, taken__gt=0).values_list("pk", flat=True))
    ):
        recount_seats(Context.objects.filter(pk__in=seated))
    archived = source.manifest.tables.items()
    if any(table.rows for label, table in archived if is_app_disabled(label.split(".")[0])):
        notes.append("Learning is off here, so its models and their settings are left out. The archive keeps them.")
    return Project.objects.get(pk=id), [f"Imported {quoted(name, 100)}, with {contents(source.manifest)}.", *notes]


def _match_people() -> tuple[dict[int, int], list[str]]:
    people: dict[int, int] = {}
    matched, made = list[str](), list[str]()
    names = dict(table_rows.every_row(User, SCRATCH).order_by("pk").values_list("pk", "username"))
    for (id, name), (user, is_new) in zip(names.items(), accounts_for_archive([*names.values()]), strict=True):
        (made if is_new else matched).append(name if name == user.username else f"{name} as {user.username}")
        people[id] = user.pk
    notes = [f"Matched by name to accounts here: {listed(matched)}."] if matched else []
    notes += [f"New here, and without a password until they are given one: {listed(made)}."] if made else []
    return people, notes


def _move_in(staged: StagedArchive, folder: str, project: int, notes: list[str], stored: str) -> str:
    """Moves a stored file from the old project's folder to the new one's. Returns its new name."""
    found = re.fullmatch(rf"{folder}/\d+/(\w+(/[^/]+)?)", stored)
    if not found or not archive.is_safe_path(stored):
        raise ValueError(f"the path {quoted(stored, 100)} points outside the project's folder")
    name = f"{folder}/{project}/{found[1]}"
    if (staged.files / stored).exists():
        staged.place(stored, name)
    else:
        notes.append(f"Missing from the archive: {stored}")
    return name
