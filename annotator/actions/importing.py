"""Files into a project: read and check everything first, then store it in one transaction."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from annotator.actions.import_report import ImportReport, report_on
from annotator.actions.import_store import ImportStore, Incoming
from annotator.actions.people import annotator_named
from annotator.actions.planning import replan
from annotator.actions.projects import create_project
from annotator.actions.schemes import add_version
from annotator.corpus.errors import InputError
from annotator.corpus.formats import reading
from annotator.corpus.formats.brat.survey import configured_scheme
from annotator.corpus.formats.choices import Choices, some
from annotator.corpus.formats.records import GOLD, InputFile, Record, Split
from annotator.corpus.markup import as_accepted
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_changes import removes_names
from annotator.corpus.scheme_file import read_scheme
from annotator.corpus.validation import validate
from annotator.corpus.wording import listed, quoted
from annotator.jobs.runner import Work
from annotator.models import Gold, Project, User
from annotator.schemes import DEFAULT_SCHEME, built_in, built_in_names

AUTO = "auto"
MAX_ANNOTATORS = 1000


@dataclass(frozen=True)
class ImportOptions(Choices):
    format: str = ""
    scheme: str = ""
    annotator: str = ""
    gold: bool = False
    split: str = ""


def import_files(
    project: Project | str, paths: Sequence[Path], options: ImportOptions, work: Work, author: User | None = None
) -> ImportReport:
    """Given a name instead of a project, it creates the project."""
    if options.gold and options.annotator:
        raise InputError("Marks are either gold or one annotator's, not both.")
    if options.by_annotator and (options.gold or options.annotator):
        raise InputError("In an import by annotator the files say whose marks they are, so name no owner.")
    has_owner = bool(options.gold or options.annotator)
    work.progress("Reading", 0)
    with tempfile.TemporaryDirectory() as scratch:
        intake = reading.gather(paths, options.format, Path(scratch), options)
        records = []
        for record in intake.records(_scheme_for(project, options.scheme, intake)):
            work.progress("Reading", 0)
            records.append(replace(record, markup=as_accepted(record.markup)) if record.markup else record)
    scheme, incoming = intake.fitted_scheme, []
    for record in _as_one_persons(records) if has_owner else _vouched_for(records, intake):
        work.progress("Checking", 0)
        incoming.append(Incoming(record, validate(record.markup, record.text, scheme) if record.markup else []))

    work.progress("Storing", 0)
    with work.publishing():
        if isinstance(project, str):
            project = create_project(project, scheme, author)
        # Imports of one project take turns.
        latest = Project.objects.select_for_update().get(pk=project.pk)
        if scheme != project.scheme:
            if latest.scheme != project.scheme:
                raise InputError("The scheme was changed while the files were being read. Import them again.")
            add_version(project, scheme, author, "Built from imported files")
        store = ImportStore(project, cast(Split, options.split))
        store.add_contexts(incoming)
        _store_marks(store, options, author)
        replan(project)
    return report_on(project, incoming, store, intake, has_owner=has_owner)


def _as_one_persons(records: list[Record]) -> list[Record]:
    """Whoever the files name, the marks are to be gold or one annotator's. So a context can have but one markup."""
    chosen: dict[str, Record] = {}
    for record in records:
        first = chosen.setdefault(record.id, record)
        if first.markup is None:
            chosen[record.id] = record
        elif record.markup not in (None, first.markup):
            whose = listed(one.annotator or "someone unnamed" for one in (first, record))
            advice = "Name no annotator and no gold, and each keeps their own."
            raise record.error(f"context {quoted(record.id)} has different marks from {whose}. {advice}")
    return [replace(record, annotator="") if record.annotator else record for record in chosen.values()]


def _vouched_for(records: list[Record], intake: reading.Intake) -> list[Record]:
    """Nobody vouches that a file without a single mark was read, so it is work to do, not empty gold.

    Nor is a person's folder or file without one: doccano exports a file for every member, whatever they did.
    """
    marked = [record for record in records if record.markup and not record.markup.is_empty]
    files = {record.file for record in marked}
    idle = {owner.name for owner in intake.owners.values()} - {record.annotator for record in marked} - {GOLD}
    if idle:
        intake.ledger.remark(f"Stored no work for {some(sorted(idle))}, whose files have no marks.")
    return [
        replace(record, markup=None)
        if record.annotator in idle or not (record.annotator or record.file in files)
        else record
        for record in records
    ]


def _store_marks(store: ImportStore, options: ImportOptions, author: User | None) -> None:
    may_enrol = author is None or author.is_superuser
    if options.annotator:
        store.add_annotations(annotator_named(store.project, options.annotator, may_enrol=may_enrol))
        return
    if len(names := [name for name in store.owners if name not in ("", GOLD)]) > MAX_ANNOTATORS:
        raise InputError(
            f"An import may name {MAX_ANNOTATORS:,} annotators at most, and this one names {len(names):,}."
        )
    people: dict[User, str] = {}
    for name in names:
        user = annotator_named(store.project, name, may_enrol=may_enrol)
        if people.setdefault(user, name) != name:
            raise InputError(f"{quoted(people[user])} and {quoted(name)} would be one annotator. Rename or map one.")
        store.add_annotations(user, name)
    for owner in ("", GOLD):
        store.add_gold(author, may_replace=options.gold, owner=owner)


def _scheme_for(project: Project | str, choice: str, intake: reading.Intake) -> Scheme:
    existing = None if isinstance(project, str) else project
    if choice != AUTO:
        return named_scheme(existing, choice)
    if existing and _has_marks(existing):
        return existing.scheme
    found, usual = intake.scheme(), named_scheme(existing, "")
    # Files from a project like this one get its whole scheme, with the roles and rubric that they can't tell of.
    return usual if found is None or (found.links and not removes_names(found, usual)) else found


def named_scheme(project: Project | None, choice: str) -> Scheme:
    """A built-in scheme or a file's, for a new project. One that exists must not be given another."""
    if not choice:
        return project.scheme if project else built_in(DEFAULT_SCHEME)
    if choice in built_in_names():
        scheme = built_in(choice)
    elif (file := InputFile(Path(choice), choice)).path.is_file():
        scheme = configured_scheme(file) if file.path.suffix == ".conf" else read_scheme(file.read(), choice)
    else:
        raise InputError(f"{quoted(choice)} is neither a scheme file nor {listed([*built_in_names(), AUTO], 'or')}.")
    if project and scheme not in (project.scheme, project.schemes.earliest("number").definition):
        raise InputError(
            f"{project.name} has another scheme. Leave the scheme out, or change it on the project's Rubric page."
        )
    return project.scheme if project else scheme


def _has_marks(project: Project) -> bool:
    return project.annotations.exists() or Gold.objects.filter(context__project=project).exists()
