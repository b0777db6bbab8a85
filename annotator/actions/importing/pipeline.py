"""Imports files into a project. `import_files` is the whole pipeline, and its helpers follow in the order of use."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import msgspec

from annotator import audit
from annotator.actions.backup import archive
from annotator.actions.importing import matching
from annotator.actions.importing.report import ImportReport, report_on
from annotator.actions.importing.staging import Incoming, Staging, text_digest
from annotator.actions.importing.store import ImportStore, take_turn
from annotator.actions.long_writes import long_write
from annotator.actions.members import annotator_named
from annotator.actions.projects import create_project
from annotator.corpus.errors import InputError
from annotator.corpus.formats import discovery, plain, reading
from annotator.corpus.formats.annotator_folders import idle_owners
from annotator.corpus.formats.choices import ACCEPT, ADD, CONTEXT_UNITS, DROP, Choices, ask, some
from annotator.corpus.formats.encodings import codec_named
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.records import GOLD, InputFile, Record, Split
from annotator.corpus.formats.spool import Spool
from annotator.corpus.markup import as_accepted
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_changes import removes_names
from annotator.corpus.validation import errors
from annotator.corpus.wording import listed, quoted
from annotator.jobs.runner import Work
from annotator.models import Gold, Project, User
from annotator.schemes import DEFAULT_SCHEME, WORD_PROBLEMS, built_in
from annotator.schemes.lookup import AUTO, load_scheme, scheme_from_files

MAX_ANNOTATORS = 1000
_SCHEME_CHANGED = "The scheme was changed while the files were being read. Import them again."


@dataclass(frozen=True)
class ImportOptions(Choices):
    format: str = ""
    scheme: str = ""
    annotator: str = ""
    gold: bool = False
    split: str = ""

    @property
    def says_whose(self) -> bool:
        return bool(self.gold or self.annotator or self.by_annotator)

    def check(self) -> None:
        if self.gold and self.annotator:
            raise InputError("Marks are either gold or one annotator's, not both.")
        if self.by_annotator and (self.gold or self.annotator):
            raise InputError("In an import by annotator the files say whose marks they are, so name no owner.")
        if self.model_marks == DROP and self.says_whose:
            raise InputError("A model's marks that are left out are nobody's, so name no owner.")
        codec_named(self.encoding)


def import_files(
    project: Project | str, paths: Sequence[Path], options: ImportOptions, work: Work, author: User | None = None
) -> ImportReport:
    """Stores everything or nothing. Given a name instead of a project, it creates the project.

    Steps 1 to 5 write nothing, so they hold no lock, and may stop with an error or a question for the user.
    """
    options.check()
    _refuse_archives(paths)
    existing = project if isinstance(project, Project) else None
    has_owner = bool(options.gold or options.annotator)
    work.progress("Reading", 0)
    with tempfile.TemporaryDirectory() as scratch:
        # 1. Find the files, unpacking any zip.
        passed_over: list[str] = []
        found = discovery.find(paths, options.format, Path(scratch), passed_over)

        # 2. Recognise each file's format, and choose the scheme.
        intake = reading.recognise(found, options.format, options, passed_over)
        if existing:
            intake.earlier_units = _earlier_units(existing, intake.plain_texts)
        scheme = _choose_scheme(existing, options.scheme, intake)

        # 3. Read the records. They stream one at a time into step 4.
        records = _with_progress(intake.records(scheme), work)
        records = (_settle_model_marks(record, options, intake.ledger) for record in records)
        if options.add or options.unknown == ADD:
            # Any record may add a name to the scheme, so all must be read before the first is checked.
            records = iter(Spool(records))
            scheme = intake.fitted_scheme
        if has_owner:
            records = _one_markup_per_context(records)

        # 4. Check each record against the scheme's rules, and stage it on disk. A broken rule only flags the mark.
        checked = (Incoming(one, errors(one.markup, one.text, scheme) if one.markup else []) for one in records)
        staging = Staging(scheme, checked)
    if not has_owner:
        _leave_unmarked_files_unstarted(staging, intake)

    # 5. Match the records with the contexts that the project already has.
    new_metadata = matching.match(existing, staging, intake.ledger) if existing else {}

    # 6. Store. `long_write` lets other people save meanwhile, and shows them the new rows only at its end.
    work.progress("Storing", 0)
    with long_write(work):
        if isinstance(project, str):
            project = create_project(project, scheme, author)
        take_turn(project)
        store = ImportStore(project, cast(Split, options.split), work)
        with store.adding():
            store.add_contexts(staging)
            _store_marks(store, options, author)
            _store_scheme(store, scheme, author)
        if removes_names(scheme, project.schemes.latest("number").definition):
            raise InputError(_SCHEME_CHANGED)
        matching.store_metadata(new_metadata)

        # 7. Report.
        report = report_on(project, staging, store, intake, has_owner=has_owner)
        audit.record(project, "files.imported", f"{some([path.name for path in paths])}: {report.lines()[0]}")
    return report


def _refuse_archives(paths: Sequence[Path]) -> None:
    """A backup or a project's archive holds JSONL files, which would be mistaken for a corpus."""
    for path in filter(Path.is_file, paths):
        if advice := archive.NOT_A_CORPUS.get(archive.format_of(path)):
            raise InputError(advice, path.name)


def _earlier_units(project: Project, files: Sequence[InputFile]) -> dict[str, str]:
    """For each plain-text file that was imported before, whether a context was the file, a paragraph or a line."""
    firsts = {plain.context_id(file.name, unit): (file.name, unit) for file in files for unit in CONTEXT_UNITS}
    known = matching.known_ids(project, firsts)
    return dict(cut for id, cut in firsts.items() if id in known)


def _choose_scheme(project: Project | None, choice: str, intake: reading.CorpusReader) -> Scheme:
    if choice == AUTO and not (project and has_marks(project)):
        return scheme_from_files(intake, named_scheme(project, ""))
    if intake.has_word_problems and not (choice or project):
        return built_in(WORD_PROBLEMS)
    return named_scheme(project, "" if choice == AUTO else choice)


def named_scheme(project: Project | None, choice: str) -> Scheme:
    """`choice` is a built-in scheme's name or a file. For an existing project, it must be the project's own scheme."""
    if not choice:
        return project.scheme if project else built_in(DEFAULT_SCHEME)
    scheme = load_scheme(choice)
    if project and scheme not in (project.scheme, project.schemes.earliest("number").definition):
        raise InputError(
            f"{project.name} has another scheme. Leave the scheme out, or change it on the project's Rubric page."
        )
    return project.scheme if project else scheme


def has_marks(project: Project) -> bool:
    """Once a project has marks, its scheme can't be inferred from files."""
    return project.annotations.exists() or Gold.objects.filter(context__project=project).exists()


def _with_progress(records: Iterable[Record], work: Work) -> Iterator[Record]:
    for number, record in enumerate(records):
        work.progress(f"Reading ({number // 1000 * 1000:,} so far)" if number >= 1000 else "Reading", 0)
        yield record


def _settle_model_marks(record: Record, options: ImportOptions, ledger: ImportLog) -> Record:
    """A model's marks become a person's or gold only if someone says so."""
    if (accepted := record.markup and as_accepted(record.markup)) is record.markup:
        return record
    if options.model_marks == DROP:
        ledger.leave_out("the markup of contexts that a model marked, as asked", record.file, record.line)
        return replace(record, markup=None)
    if options.model_marks == ACCEPT or options.says_whose:
        ledger.remark("Stored a model's marks as accepted, as asked.")
        return replace(record, markup=accepted)
    owner = f"the work of {record.annotator}" if record.annotator else "gold"
    answers = {DROP: "Import the texts without these marks", ACCEPT: f"They have been checked: store them as {owner}"}
    cause = f"these marks are a model's, and become {owner} only if you say so"
    raise ask("model_marks", answers, cause, record.file, record.line)


def _one_markup_per_context(records: Iterable[Record]) -> Iterator[Record]:
    """For an import as gold or as one person's work. Drops the files' annotator names, and refuses differing marks."""
    # By id: the annotator and the digest of the first markup, or None if the context has only come unmarked.
    chosen: dict[str, tuple[str, str] | None] = {}
    for record in records:
        digest = text_digest(msgspec.json.encode(record.markup, order="deterministic").decode())
        if first := chosen.get(record.id):
            if record.markup and digest != first[1]:
                whose = listed(name or "someone unnamed" for name in (first[0], record.annotator))
                advice = "Name no annotator and no gold, and each keeps their own."
                raise record.error(f"context {quoted(record.id)} has different marks from {whose}. {advice}")
        elif record.markup or record.id not in chosen:
            chosen[record.id] = (record.annotator, digest) if record.markup else None
            yield replace(record, annotator="") if record.annotator else record


def _leave_unmarked_files_unstarted(staging: Staging, intake: reading.CorpusReader) -> None:
    """A file without any mark may never have been read, so it is imported as work to do and not as empty gold."""
    if idle := idle_owners(intake.owners.values(), staging.busy):
        intake.ledger.remark(f"Stored no work for {some(sorted(idle))}, whose files have no marks.")
    for outline in staging.outlines:
        if outline.annotator in idle or not (outline.annotator or outline.file in staging.marked_files):
            outline.has_markup = False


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


def _store_scheme(store: ImportStore, scheme: Scheme, author: User | None) -> None:
    """If the import inferred or extended the scheme, that becomes the project's next version."""
    if scheme != store.project.scheme:
        if Project.objects.select_for_update(no_key=True).get(pk=store.project.pk).scheme != store.project.scheme:
            raise InputError(_SCHEME_CHANGED)
        store.adopt_scheme(scheme, author)
