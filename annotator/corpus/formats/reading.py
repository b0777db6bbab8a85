"""From paths to checked records: reads each file in its format, and fits the marks to a scheme."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats import bio, doccano, hf, inline, jsonl, jsonlines, plain, spert
from annotator.corpus.formats.annotator_folders import Owner, owners
from annotator.corpus.formats.brat import infer_scheme as brat_survey
from annotator.corpus.formats.brat import reader as brat_reader
from annotator.corpus.formats.choices import ASK, CONTEXT_UNITS, PARAGRAPH, Choices, ask
from annotator.corpus.formats.detection import ALIASES, FORMATS, TABLE, WORD_PROBLEM_FORMATS, format_of
from annotator.corpus.formats.discovery import find
from annotator.corpus.formats.flatten import CORPUS_CODES
from annotator.corpus.formats.import_log import Ledger
from annotator.corpus.formats.infer_scheme import Sketch
from annotator.corpus.formats.label_studio import reader as label_studio
from annotator.corpus.formats.limits import check_limits, check_structure
from annotator.corpus.formats.name_mapping import ANNOTATOR, Decisions, Names
from annotator.corpus.formats.records import InputFile, Record
from annotator.corpus.formats.spool import Spool
from annotator.corpus.formats.tables import reader as tables
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import listed, quoted
from annotator.word_problems.formats import cogcomp, mawps, tagged

IMPORT_FORMATS = (*FORMATS, *ALIASES)

_READERS: dict[str, Callable[[InputFile, Scheme, Ledger], Iterator[Record]]] = {
    "inline": inline.read,
    "jsonl": jsonl.read,
    "bio": bio.read,
    "doccano": doccano.read,
    "label-studio": label_studio.read,
    "jsonlines": jsonlines.read,
    "hf": hf.read,
    "spert": spert.read,
    "mawps": mawps.read,
    "cogcomp": cogcomp.read,
    "irrel": tagged.read,
    TABLE: tables.read,
}
_WITHOUT_ID_COLUMNS = ("inline", "bio", "brat", "text", "irrel")
_NO_SCHEME = Scheme("none", ())
_CORPUS_TAGS = {f"{label}-{side}" if side else label for label, side in CORPUS_CODES.values()}


@dataclass
class Intake:
    """The files of one import, each with its format."""

    files: list[tuple[InputFile, str]] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    choices: Choices = field(default_factory=Choices)
    # By the file's path, where each annotator has a folder or a file.
    owners: dict[Path, Owner] = field(default_factory=dict)
    # By the name of a file of plain text: how an earlier import cut it into contexts.
    earlier_units: dict[str, str] = field(default_factory=dict)
    # These two are complete once `records` has run out. The scheme is the given one, with any names that were added.
    ledger: Ledger = field(default_factory=Ledger)
    fitted_scheme: Scheme = _NO_SCHEME

    def _of(self, format: str) -> list[InputFile]:
        return [file for file, its_format in self.files if its_format == format]

    @property
    def plain_texts(self) -> list[InputFile]:
        return self._of("text")

    @property
    def has_word_problems(self) -> bool:
        return any(format in WORD_PROBLEM_FORMATS for _, format in self.files)

    def scheme(self) -> Scheme | None:
        """The scheme that the files suggest. None for the problem-solving corpus's, which can hold only one."""
        if self._of("inline") or self.has_word_problems:
            return None
        sketch, ledger = Sketch(), Ledger(self.choices, collects=True)
        if texts := self._of("brat"):
            brat_survey.survey(texts, sketch)
        for file, format in self.files:
            if format == "spert":
                spert.survey(file, sketch)
            if format == "bio":
                bio.survey(file, sketch, ledger)
            elif format == "jsonl":
                jsonl.survey(file, sketch)
            elif format not in ("brat", "text", TABLE):
                sketch.overlap |= format != "hf"
                for record in _READERS[format](file, _NO_SCHEME, ledger):
                    check_limits(record)
                    sketch.observe(record.markup)
        if not sketch.labels:
            ledger.bad_marks.close()
        if sketch.labels.keys() <= _CORPUS_TAGS and any("-" in label for label in sketch.labels):
            return None
        return sketch.renamed(Decisions(self.choices).renamed).scheme()

    def records(self, scheme: Scheme) -> Iterator[Record]:
        """A context comes once for each person who marked it."""
        self.ledger = Ledger(self.choices, collects=True)
        names = Names(scheme, self.ledger)
        seen: dict[tuple[str, str], tuple[str, int | None]] = {}
        # Those that may have new names are checked once the scheme has them all.
        waiting: Spool[Record] = Spool()
        for record in self._read(scheme):
            check_limits(record)
            record = names.fit(self._signed(record, names.decisions))
            if names.added:
                waiting.append(record)
            else:
                check_structure(record, scheme)
            if first := seen.get((record.id, record.annotator)):
                raise self._repeated(record, *first)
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
        for file, format in self.files:
            if format == "text":
                yield from (self._claimed(record, file) for record in self._read_plain(file, scheme))
            elif format != "brat":
                yield from (self._claimed(record, file) for record in _READERS[format](file, scheme, self.ledger))
        for file, record in brat_reader.documents(self._of("brat"), scheme, self.ledger):
            if record.text.tokens or (record.markup and record.markup.spans):
                yield self._claimed(record, file)
            else:
                self.passed_over.append(f"{record.file} (empty)")

    def _read_plain(self, file: InputFile, scheme: Scheme) -> Iterator[Record]:
        """Unless a unit is chosen, a file is cut as it was before, so that importing it again adds nothing."""
        chosen, earlier = self.choices.context_per, self.earlier_units.get(file.name)
        unit = chosen if chosen in CONTEXT_UNITS else earlier or plain.usual_unit(scheme)
        if chosen not in CONTEXT_UNITS and not earlier and unit == PARAGRAPH and plain.may_be_a_list(file):
            if chosen == ASK:
                raise plain.which_unit(file, self.plain_texts)
            self.ledger.doubt("whole the files with no blank line, though each line could be a context", file.name, 1)
        if earlier not in (None, unit):
            self.ledger.doubt(f"the contexts that an earlier import made of each {earlier}", file.name, 1)
        self.ledger.remark(f"Made a context of each {unit} of plain text.")
        records = plain.read(file, scheme, unit)
        if first := next(records, None):
            yield first
            yield from records
        else:
            self.passed_over.append(f"{file.name} (empty)")

    def _claimed(self, record: Record, file: InputFile) -> Record:
        return self.owners[file.path].claim(record) if self.owners else record

    def _signed(self, record: Record, decisions: Decisions) -> Record:
        if not (record.annotator and (self.choices.mapping or self.choices.drop)):
            return record
        if name := decisions.renamed(ANNOTATOR, record.annotator):
            return replace(record, annotator=name)
        self.ledger.leave_out(f"the work of {quoted(record.annotator)}, as asked", record.file, record.line)
        return replace(record, markup=None)

    def _repeated(self, record: Record, file: str, line: int | None) -> InputError:
        place = f"{file}, line {line}" if line else file
        cause = f"the id {quoted(record.id)} is also that of a context in {place}"
        has_id_columns = any(format not in _WITHOUT_ID_COLUMNS for _, format in self.files)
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


def gather(paths: Sequence[Path], format: str, scratch: Path, choices: Choices | None = None) -> Intake:
    """Find the files under `paths`. Zip files are unpacked into `scratch`."""
    intake = Intake(choices=choices or Choices())
    found = find(paths, format, scratch, intake.passed_over)
    for one in found:
        file = replace(one.file, encoding=intake.choices.encoding)
        intake.files.append((file, format_of(file, format, one.is_collection, intake.choices)))
    if intake.choices.by_annotator:
        intake.owners = {one.file.path: owner for one, owner in zip(found, owners(found), strict=True)}
    return intake
