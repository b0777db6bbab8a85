"""Plain text. A context is the whole file, or else a paragraph or a line, whose neighbours are the text around it."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import PurePosixPath

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import ASK, CONTEXT_UNITS, FILE, LINE, PARAGRAPH, AnswerNeeded, ask
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, InputFile, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.scheme import Scheme
from annotator.corpus.segmentation import segment
from annotator.corpus.wording import counted, quoted

UNIT_TITLES = {FILE: "The whole file", PARAGRAPH: "Each paragraph", LINE: "Each line"}
_AROUND_CHARACTERS = 1500
_LINES_OF_A_LIST = 3


def usual_unit(scheme: Scheme) -> str:
    """An essay is one context, since feedback compares it as a whole with the ideal essay."""
    return FILE if scheme.ideal else PARAGRAPH


def context_id(file: str, unit: str, position: int = 1) -> str:
    """A whole file gets the id that a brat import would give it, so that marks made in brat attach to it later."""
    if unit == FILE:
        return PurePosixPath(file).with_suffix("").as_posix()
    return f"{file}#line-{position}" if unit == LINE else f"{file}#{position}"


def _parts(file: InputFile, unit: str) -> Iterator[tuple[int, str]]:
    """Yields the text of each context, after the number of the line on which it starts."""
    if unit == FILE:
        yield from [(1, content)] if (content := file.unix_text().strip()) else []
        return
    rows = enumerate((line.strip() for line in file.each_line()), 1)
    for block in (block for filled, block in groupby(rows, key=lambda row: bool(row[1])) if filled):
        if unit == LINE:
            yield from block
        else:
            numbers, lines = zip(*block, strict=True)
            yield numbers[0], "\n".join(lines)


def read(file: InputFile, scheme: Scheme, unit: str = PARAGRAPH) -> Iterator[Record]:
    parts = chain(_parts(file, unit), [(0, "")])
    before, (line, content) = "", next(parts)
    for position, (next_line, after) in enumerate(parts, 1):
        if len(content) > MAX_CONTEXT_CHARACTERS:
            cause = f"this {unit} has over {MAX_CONTEXT_CHARACTERS:,} characters, which is too long for a context"
            raise InputError(f"{cause}; divide it, or make contexts of smaller parts", file.name, line)
        id = context_id(file.name, unit, position)
        yield Record(
            id,
            id if unit == FILE else file.name,
            segment(content, lines_end_sentences=unit == FILE),
            before=before[-_AROUND_CHARACTERS:],
            after=after[:_AROUND_CHARACTERS],
            file=file.name,
            line=line,
        )
        before, line, content = content, next_line, after


def may_be_a_list(file: InputFile) -> bool:
    """Whether it is several lines with no blank one between them, as a file with a text on each line is."""
    paragraphs = _parts(file, PARAGRAPH)
    _, first = next(paragraphs, (0, ""))
    return first.count("\n") + 1 >= _LINES_OF_A_LIST and next(paragraphs, None) is None


def which_unit(doubtful: InputFile, files: Sequence[InputFile]) -> AnswerNeeded:
    answers, previews = {}, {}
    for unit in CONTEXT_UNITS:
        count = sum(1 for file in files for _ in _parts(file, unit))
        answers[unit] = f"{UNIT_TITLES[unit]}, which makes {counted(count, 'context')} such as"
        previews[unit] = quoted(" ".join(next(_parts(doubtful, unit))[1].split()), 160)
    cause = "this has no blank line, so it may be one text or a text on each line"
    return ask("context_per", answers, cause, doubtful.name, previews=previews)


def _read_as_chosen(file: InputFile, scheme: Scheme, ledger: ImportLog) -> Iterator[Record]:
    """Unless a unit is chosen, a file is cut as it was before, so that importing it again adds nothing."""
    chosen, earlier = ledger.choices.context_per, ledger.earlier_units.get(file.name)
    unit = chosen if chosen in CONTEXT_UNITS else earlier or usual_unit(scheme)
    if chosen not in CONTEXT_UNITS and not earlier and unit == PARAGRAPH and may_be_a_list(file):
        if chosen == ASK:
            raise which_unit(file, ledger.plain_texts)
        ledger.warn("whole the files with no blank line, though each line could be a context", file.name, 1)
    if earlier not in (None, unit):
        ledger.warn(f"the contexts that an earlier import made of each {earlier}", file.name, 1)
    ledger.remark(f"Made a context of each {unit} of plain text.")
    records = read(file, scheme, unit)
    if first := next(records, None):
        yield first
        yield from records
    else:
        ledger.passed_over.append(f"{file.name} (empty)")


FORMAT = Format(
    suffixes=(".txt",),
    any_suffix=True,
    read=_read_as_chosen,
    has_id_column=False,
    survey=lambda file, sketch, ledger: None,
)
