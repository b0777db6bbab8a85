"""Reading and writing corpora, in the formats of docs/formats.md."""

import tempfile
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from annotator.corpus.errors import InputError
from annotator.corpus.formats import reading, writing
from annotator.corpus.formats.annotator_folders import idle_owners
from annotator.corpus.formats.choices import AnswerNeeded, Choices, some
from annotator.corpus.formats.flatten import CORPUS_CODES
from annotator.corpus.formats.infer_scheme import NoLabels
from annotator.corpus.formats.records import Record
from annotator.corpus.formats.registry import FORMATS, export_formats, import_formats
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import listed
from annotator.schemes import DEFAULT_SCHEME, built_in
from annotator.schemes.lookup import AUTO, scheme_from_files
from rubricator.contexts import Context, Corpus, SchemeChoice, as_contexts, given_scheme, grouped_by_id, scheme_for
from rubricator.errors import DataLossWarning, ImportQuestion
from rubricator.options import ReadOptions, StrPath, as_path, as_paths, checked_options, require_choice


@dataclass(frozen=True)
class WriteReport:
    path: Path
    format: str
    contexts: int
    # What the format could not hold, with how often, such as {"links": 12}.
    losses: dict[str, int]


def read(path: StrPath | Iterable[StrPath], *, scheme: SchemeChoice = "", **options: Unpack[ReadOptions]) -> Corpus:
    """Reads a file, a folder or a zip, or a list of them. The format is recognised from the content.

    `scheme` is a built-in one's name, a file or a Scheme. By default it is found from the files. The other options
    are those of `rubricator import`. A context comes once for each person who marked it.
    """
    given = checked_options(options, ReadOptions)
    format, annotator, split = (given.pop(name, "") for name in ("format", "annotator", "split"))
    choices = Choices(mapping=given.pop("map", {}), **given)
    if format:
        require_choice("format", format, import_formats())
    if annotator and choices.by_annotator:
        raise InputError("With by_annotator=True the files say whose marks they are, so leave annotator= out.")
    paths = as_paths(path)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            intake = reading.gather(paths, format, Path(scratch), choices)
            found = _scheme_to_read_with(intake, scheme)
            records = list(intake.records(found or built_in(DEFAULT_SCHEME)))
    except AnswerNeeded as error:
        raise ImportQuestion(str(error), error.question) from None
    except InputError:
        _refuse_papers(paths)
        raise
    except OSError as error:
        raise InputError(f"this can't be read: {error.strerror}", str(error.filename or "")) from error

    records = [
        replace(record, annotator=annotator or record.annotator, split=split or record.split)
        for record in _without_idle_work(records, intake)
    ]
    notes = intake.ledger.lines()
    if intake.passed_over:
        notes.append(f"Passed over {some(intake.passed_over)}.")
    if left_out := intake.ledger.left_out:
        warnings.warn(f"Left out {listed(left_out)}. The result's notes say where.", DataLossWarning, stacklevel=2)
    return Corpus((Context.from_record(record, found and intake.fitted_scheme) for record in records), notes)


def _refuse_papers(paths: Sequence[Path]) -> None:
    # Imported here, so that `import rubricator` doesn't load the PDF library.
    from annotator.papers.readers.reading import are_papers

    if are_papers(paths):
        raise InputError(
            "These are papers, whose contexts are chosen in a project. "
            "Import them with `rubricator import` or a client's import_files()."
        ) from None


def _scheme_to_read_with(intake: reading.CorpusReader, choice: SchemeChoice) -> Scheme | None:
    """Returns None for files without labels, which fit any scheme."""
    if choice not in ("", AUTO):
        return given_scheme(choice)
    usual = built_in(DEFAULT_SCHEME)
    try:
        found = scheme_from_files(intake, usual)
    except NoLabels:
        return None
    # The problem-solving corpus abbreviates its BIO tags. Only "auto" takes the abbreviations for labels.
    is_abbreviated = len(found.labels) > 1 and found.label.keys() <= CORPUS_CODES.keys()
    return usual if is_abbreviated and not choice else found


def _without_idle_work(records: Sequence[Record], intake: reading.CorpusReader) -> list[Record]:
    busy = {record.annotator for record in records if record.markup and not record.markup.is_empty}
    if idle := idle_owners(intake.owners.values(), busy):
        intake.ledger.remark(f"The files of {some(sorted(idle))} have no marks, so their contexts are unmarked.")
    return [replace(record, markup=None) if record.annotator in idle else record for record in records]


def write(
    contexts: Iterable[Context],
    path: StrPath,
    format: str = "",
    *,
    scheme: SchemeChoice = "",
    by_annotator: bool = False,
) -> WriteReport:
    """Writes a file, or for brat a folder, and warns of what the format can't hold. jsonl holds everything.

    `format` may be left out where the path's suffix is its name. `by_annotator` keeps each person's marks apart.
    """
    out, contexts = as_path(path), as_contexts(contexts)
    format = export_format(format, out)
    if not contexts:
        raise InputError("There are no contexts to write.")
    chosen = scheme_for(contexts, scheme)
    groups = grouped_by_id(contexts, chosen)
    if len(groups) < len(contexts) and not (by_annotator or FORMATS[format].holds_annotators):
        raise InputError(f"A {format} export can't hold several people's marks on a context. Pass by_annotator=True.")
    records = (context.to_record() for group in groups for context in group)
    _, losses = writing.write(records, chosen, format, out, by_annotator=by_annotator)
    writing.count_unmarked(losses, format, sum(context.markup is None for context in contexts))
    if losses:
        warnings.warn(f"{format} could not hold {listed(losses.lines())}.", DataLossWarning, stacklevel=2)
    return WriteReport(out, format, len(groups), dict(losses))


def export_format(format: str, out: Path) -> str:
    suffix = out.suffix.lower().removeprefix(".")
    if not format and suffix not in export_formats():
        formats = listed(map(repr, export_formats()), "or")
        raise InputError(f"its suffix names no format. Pass format={formats}", str(out))
    require_choice("format", format or suffix, export_formats())
    return format or suffix
