"""Reads files as records, each in its own format, and maps the names in their marks to a scheme's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats.annotator_folders import Owner, owners
from annotator.corpus.formats.choices import Choices, ask
from annotator.corpus.formats.detection import TEXT, format_of
from annotator.corpus.formats.discovery import Found, find
from annotator.corpus.formats.flatten import CORPUS_CODES
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.infer_scheme import NO_SCHEME, SchemeBuilder
from annotator.corpus.formats.limits import check_limits, check_structure
from annotator.corpus.formats.name_mapping import ANNOTATOR, NameChoices, NameMapper
from annotator.corpus.formats.records import InputFile, Record
from annotator.corpus.formats.registry import FORMATS, FolderIO
from annotator.corpus.formats.spool import Spool
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import listed, quoted

_CORPUS_TAGS = {f"{label}-{side}" if side else label for label, side in CORPUS_CODES.values()}


@dataclass
class CorpusReader:
    """The files of one import, each with its format. `gather` makes one."""

    files: list[tuple[InputFile, str]] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    choices: Choices = field(default_factory=Choices)
    # In an import by annotator: whose work each file is.
    owners: dict[Path, Owner] = field(default_factory=dict)
    # Passed on to `ImportLog`, which explains it.
    earlier_units: dict[str, str] = field(default_factory=dict)
    # These two are complete only after `records` has finished. The scheme is the given one plus any added names.
    ledger: ImportLog = field(default_factory=ImportLog)
    fitted_scheme: Scheme = NO_SCHEME

    def _of(self, format: str) -> list[InputFile]:
        return [file for file, its_format in self.files if its_format == format]

    @property
    def plain_texts(self) -> list[InputFile]:
        return self._of(TEXT)

    @property
    def has_word_problems(self) -> bool:
        return any(FORMATS[format].scheme == "word-problem" for _, format in self.files)

    def scheme(self) -> Scheme | None:
        """The scheme that the files suggest, or None if they assume a built-in one."""
        if any(FORMATS[name].scheme for _, name in self.files):
            return None
        sketch, ledger = SchemeBuilder(), ImportLog(self.choices, collects=True)
        for folder, files in self._folders():
            folder.survey(files, sketch)
        for file, name in self.files:
            format = FORMATS[name]
            if format.survey:
                format.survey(file, sketch, ledger)
            elif format.read:
                sketch.observe_all(format.read(file, NO_SCHEME, ledger))
        if not sketch.labels:
            ledger.bad_marks.close()
        if sketch.labels.keys() <= _CORPUS_TAGS and any("-" in label for label in sketch.labels):
            return None
        return sketch.renamed(NameChoices(self.choices).renamed).scheme()

    def records(self, scheme: Scheme) -> Iterator[Record]:
        """Yields a context once for each person who marked it."""
        self.ledger = ImportLog(
            self.choices,
            collects=True,
            passed_over=self.passed_over,
            plain_texts=self.plain_texts,
            earlier_units=self.earlier_units,
        )
        names = NameMapper(scheme, self.ledger)
        seen: dict[tuple[str, str], tuple[str, int | None]] = {}
        # A record that may use an added name is checked at the end, when the scheme is complete.
        waiting: Spool[Record] = Spool()
        for record in self._read(scheme):
            check_limits(record)
            record = names.fit(self._rename_annotator(record, names.decisions))
            if names.added:
                waiting.append(record)
            else:
                check_structure(record, scheme)
            if first := seen.get((record.id, record.annotator)):
                raise self._duplicate_id_error(record, *first)
            seen[record.id, record.annotator] = record.file, record.line
            yield record
        if not seen:
            only = f", only {listed(self.ledger.left_out)}" if self.ledger.left_out else ""
            raise InputError(f"there is no text to import{only}", listed(file.name for file, _ in self.files[:5]))
        self.ledger.bad_marks.close()
        self.fitted_scheme = names.close()
        for record in waiting:
            check_structure(record, self.fitted_scheme)

    def _read(self, scheme: Scheme) -> Iterator[Record]:
        for file, name in self.files:
            if read := FORMATS[name].read:
                yield from (self._with_owner(record, file) for record in read(file, scheme, self.ledger))
        for folder, files in self._folders():
            yield from (self._with_owner(record, file) for file, record in folder.read(files, scheme, self.ledger))

    def _folders(self) -> list[tuple[FolderIO, list[InputFile]]]:
        """The files that must be read together, by format."""
        names = dict.fromkeys(name for _, name in self.files)
        return [(folder, self._of(name)) for name in names if (folder := FORMATS[name].folder)]

    def _with_owner(self, record: Record, file: InputFile) -> Record:
        return self.owners[file.path].claim(record) if self.owners else record

    def _rename_annotator(self, record: Record, decisions: NameChoices) -> Record:
        if not (record.annotator and (self.choices.mapping or self.choices.drop)):
            return record
        if name := decisions.renamed(ANNOTATOR, record.annotator):
            return replace(record, annotator=name)
        self.ledger.leave_out(f"the work of {quoted(record.annotator)}, as asked", record.file, record.line)
        return replace(record, markup=None)

    def _duplicate_id_error(self, record: Record, file: str, line: int | None) -> InputError:
        place = f"{file}, line {line}" if line else file
        cause = f"the id {quoted(record.id)} is also that of a context in {place}"
        has_id_columns = any(FORMATS[format].has_id_column for _, format in self.files)
        by_position = "They are different texts: know each by its file and position, and keep its id as metadata"
        may_ignore = has_id_columns and not self.choices.ignore_ids
        if self.choices.by_annotator or record.annotator or (record.file == file and record.line != line):
            cause += "; each context needs an id of its own"
            if may_ignore:
                return ask("ignore_ids", {"true": by_position}, cause, record.file, record.line)
            return record.error(cause)
        answers = {"true": "Each file or folder is one person's work, and has their name"}
        cause += "; if these are different people's work, import them by annotator"
        instead = {"ignore_ids": by_position} if may_ignore else {}
        return ask("by_annotator", answers, cause, record.file, record.line, instead=instead)


def gather(paths: Sequence[Path], format: str, scratch: Path, choices: Choices | None = None) -> CorpusReader:
    """Finds the files under `paths` and recognises their formats. Zip files are unpacked into `scratch`."""
    passed_over: list[str] = []
    return recognise(find(paths, format, scratch, passed_over), format, choices or Choices(), passed_over)


def recognise(found: Sequence[Found], format: str, choices: Choices, passed_over: list[str]) -> CorpusReader:
    """Decides each file's format, unless `format` names it. In an import by annotator, it also finds each owner."""
    intake = CorpusReader(passed_over=passed_over, choices=choices)
    for one in found:
        file = replace(one.file, encoding=choices.encoding)
        intake.files.append((file, format_of(file, format, one.is_collection, choices)))
    if choices.by_annotator:
        intake.owners = {one.file.path: owner for one, owner in zip(found, owners(found), strict=True)}
    return intake
