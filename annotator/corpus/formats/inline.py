r"""The problem-solving corpus's format: an id, then a sentence a line, with marks like //lack//S* and \\a cure\\."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TextIO, cast

from annotator.corpus.errors import InputError
from annotator.corpus.formats.flatten import CORPUS_CODES, WORD, cut_tokens, flatten
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.markup import Markup, MarkupBuilder, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import Side, attach_by_side, relations, roles_lost_to_sides, sides
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import listed, quoted

SIGNAL, SOLUTION, SOLVED_BY = "SIGNAL", "SOLUTION", "solved-by"
_CODE_OF = {meaning: code for code, meaning in CORPUS_CODES.items()}
_LABELS = {label for label, _ in CORPUS_CODES.values()}

# The corpus's instructions print a space before the asterisks, and its files have none.
_STARS = r"(?: ?(?P<stars>\*+(?: ?, ?\*+)*)(?![\w*]))?"
# The slashes of a URL are no delimiter, unless a code in capitals follows and ends the word.
_DELIMITER = re.compile(r"(?<![A-Za-z]:)//|//(?=(?:S|[RHC][LR])(?:[\s*]|$))|\\\\")
_CLOSERS = {
    "//": re.compile(r"//(?P<code>S|[RHC][LR])(?![a-z0-9])" + _STARS, re.IGNORECASE),
    "\\\\": re.compile(r"\\\\" + _STARS),
}
_LIKE_A_CODE = re.compile(r"[A-Z]+\b|\W")
_ANY_MARK = re.compile(r"\S//(?:S|[RHC][LR])(?![\w./-])|(?:^|\s)\\\\[^\s\\][^\\\n]*\\\\(?:[\s*]|$)", re.MULTILINE)
_CORPUS_ID = re.compile(r"\s*(?:\S+\s+[A-Za-z]-|\S*\d\S*\s+[SA][_ ]?)\d+\s*")
_ONE_SLASH = re.compile(r"(?:^|\s)/\w[^/]*/(?:S|[RHC][LR])(?=[\s*]|$)")


@dataclass(frozen=True)
class _Mark:
    code: str
    stretch: Range
    stars: tuple[int, ...]
    line: int


def has_marks(content: str) -> bool:
    return bool(_ANY_MARK.search(content))


def recognises(content: str) -> bool:
    """An unmarked file counts only if every context has an id like the corpus's. `read` refuses a title line."""
    if has_marks(content):
        return True
    has_id = [bool(_CORPUS_ID.fullmatch(block[0][1])) for block in _blocks_of(content[:100_000].splitlines())]
    return bool(has_id) and (all(has_id) or (len(has_id) > 2 and all(has_id[1:-1])))


def read(file: InputFile, scheme: Scheme, ledger: ImportLog | None = None) -> Iterator[Record]:
    ledger = ledger or ImportLog()
    for block in _blocks(file.each_line(), by_id=any(map(_CORPUS_ID.fullmatch, file.each_line()))):
        yield _read_context(block, file.name, scheme, ledger)


def _blocks_of(lines: list[str]) -> list[list[tuple[int, str]]]:
    return list(_blocks(lines, by_id=any(map(_CORPUS_ID.fullmatch, lines))))


def _blocks(lines: Iterable[str], by_id: bool) -> Iterator[list[tuple[int, str]]]:
    """Numbered lines by context. Where ids have the corpus's form they, and not blank lines, start a context."""
    block: list[tuple[int, str]] = []
    after_blank = True
    for number, line in enumerate(lines, 1):
        if not line.strip():
            after_blank = True
            continue
        is_parted = after_blank and not (by_id and (line.rstrip()[-1] in ".?!:" or has_marks(line)))
        if block and (is_parted or _CORPUS_ID.fullmatch(line)):
            yield block
            block = []
        block.append((number, line))
        after_blank = False
    if block:
        yield block


def _read_context(block: list[tuple[int, str]], file: str, scheme: Scheme, ledger: ImportLog) -> Record:
    (first, heading), *rows = block
    id = " ".join(heading.split())
    if _ANY_MARK.search(heading) or (len(id.split()) > 3 and id[-1] in ".?!"):
        raise InputError("a context must start with a line that holds its id, and this is a sentence", file, first)
    if not rows:
        raise InputError(f"{quoted(id)} reads as a context's id, but no sentence follows it", file, first)
    lines: list[str] = []
    sentences: list[Range] = []
    marks: list[_Mark] = []
    offset = 0
    for number, row in rows:
        line = _strip_marks(row.strip(), offset, marks, file, number)
        lines.append(line)
        sentences.append((offset, offset + len(line)))
        offset += len(line) + 1
    content = "\n".join(lines)
    text = Text(content, tuple(sentences), tuple(map(re.Match.span, WORD.finditer(content))))
    cuts = {edge for mark in marks for edge in mark.stretch}
    if any(0 < cut < len(content) and not (content[cut - 1].isspace() or content[cut].isspace()) for cut in cuts):
        text = cut_tokens(text, cuts)
    return Record(id, id.split()[0], text, _markup(marks, text, scheme, file, ledger), file=file, line=first)


def _strip_marks(row: str, offset: int, marks: list[_Mark], file: str, number: int) -> str:
    """The row without its delimiters. Its marks are added to `marks`, at their offsets in the context."""
    plain, position = "", 0
    opened: dict[str, int] = {}
    while found := _DELIMITER.search(row, position):
        delimiter = found[0]
        plain += row[position : found.start()]
        position = found.end()
        before, after = row[found.start() - 1 : found.start()].strip(), row[position : position + 1].strip()
        closer = _CLOSERS[delimiter].match(row, found.start())
        if delimiter in opened and closer:
            plain = plain.rstrip()
            stars = tuple(len(run) for run in re.findall(r"\*+", closer["stars"] or ""))
            code = closer.groupdict().get("code", "E+").upper()
            marks.append(
                _Mark(code, (offset + min(opened.pop(delimiter), len(plain)), offset + len(plain)), stars, number)
            )
            position = closer.end()
        elif delimiter in opened:
            is_text = not (before or after) or (before and after and not _LIKE_A_CODE.match(row, position))
            if not is_text:
                codes = listed([code for code in CORPUS_CODES if code != "E+"], "or")
                words = quoted(plain[opened[delimiter] :].strip())
                raise InputError(f"the mark {words} must end in // and a code: {codes}", file, number)
            plain += delimiter
        elif (after and not before.isalnum()) or _closes_next(row, position, delimiter):
            opened[delimiter] = len(plain)
            position = len(row) - len(row[position:].lstrip()) if not after else position
        elif before and closer and delimiter == "//":
            raise InputError(f"{quoted(closer[0])} closes a mark that was never opened", file, number)
        else:
            plain += delimiter
    plain += row[position:]
    if slip := _ONE_SLASH.search(plain):
        raise InputError(f"the mark {quoted(slip[0].strip())} needs two slashes at each end", file, number)
    for start in opened.values():
        raise InputError(f"the mark that starts at {quoted(plain[start:])} is not closed on its line", file, number)
    return plain


def _closes_next(row: str, position: int, delimiter: str) -> bool:
    """Whether the next `delimiter` after `position` closes a mark. If so, the delimiter just read must open it."""
    following = row.find(delimiter, position)
    return following > 0 and bool(row[following - 1].strip() and _CLOSERS[delimiter].match(row, following))


def _markup(marks: list[_Mark], text: Text, scheme: Scheme, file: str, ledger: ImportLog) -> Markup:
    builder = MarkupBuilder("imported")
    elements: list[tuple[Span, Side]] = []
    solutions: dict[int, Span] = {}
    signals: list[tuple[Span, _Mark]] = []
    for mark in sorted(marks, key=lambda mark: mark.stretch):
        label, side = CORPUS_CODES[mark.code]
        if label not in (scheme.element_roles if side else scheme.label):
            raise InputError(f"inline marks need the problem-solving scheme; this one has no {label}", file, mark.line)
        span = builder.span(label, mark.stretch)
        if label == SOLUTION:
            number = mark.stars[0] if mark.stars else len(solutions) + 1
            if number in solutions or len(mark.stars) > 1:
                raise InputError("each solution needs its own number of asterisks: *, then **", file, mark.line)
            solutions[number] = span
        elif label == SIGNAL:
            signals.append((span, mark))
        elif mark.stars:
            raise InputError(f"asterisks belong on the signal, not on a {label}", file, mark.line)
        else:
            elements.append((span, cast(Side, side)))
    attach_by_side(builder, elements, text, scheme)
    for signal, mark in signals:
        for number in mark.stars:
            if number not in solutions:
                cause = f"{quoted(text.quote(signal.fragments))} links to solution {'*' * number}, which isn't marked"
                ledger.bad_marks.reject(cause, file, mark.line)
                continue
            builder.link(SOLVED_BY, signal, solutions[number])
    return builder.build()


def suits(scheme: Scheme) -> bool:
    return set(scheme.label) >= _LABELS


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    if not suits(scheme):
        raise InputError("The inline format holds problem-solving markup only. Export as jsonl, brat or bio.")
    written = 0
    for record in records:
        markup, text = flatten(_expressible(record, scheme, losses), record.text, losses)
        lines = [" ".join(record.id.split()), *_write_sentences(markup, text, scheme, losses)]
        if not _reads_back(lines, text, scheme):
            losses.add("whole contexts whose own words would read as marks or ids")
            continue
        losses.add_split_and_metadata(record)
        losses.add("sources that aren't the first word of the id", record.source != lines[0].split()[0])
        out.write("\n".join(lines) + "\n\n")
        written += 1
    return written


def _expressible(record: Record, scheme: Scheme, losses: Losses) -> Markup:
    markup, text = record.markup or Markup(), record.text
    spans = tuple(
        span
        for span in markup.spans
        if span.label in _LABELS and text.sentence_at(span.start) == text.sentence_at(span.end - 1)
    )
    losses.add("spans with other labels or across sentences", len(markup.spans) - len(spans))
    return Markup(spans=spans, links=markup.links, answers=markup.answers)


def _write_sentences(markup: Markup, text: Text, scheme: Scheme, losses: Losses) -> list[str]:
    solutions = [span.id for span in markup.spans if span.label == SOLUTION]
    stars = {id: ["*" * number] for number, id in enumerate(solutions, 1) if len(solutions) > 1}
    spans = markup.spans_by_id()
    for link in relations(markup, scheme):
        if link.type == SOLVED_BY and link.target in solutions and spans[link.source].label == SIGNAL:
            stars.setdefault(link.source, []).append("*" * (solutions.index(link.target) + 1))
        else:
            losses.add("links other than from a signal to a solution")
    losses.add(
        "the place of elements that don't belong to the nearest signal", roles_lost_to_sides(markup, text, scheme)
    )

    words, side_of = list(text.words), sides(markup, scheme)
    for span in markup.spans:
        held = text.tokens_in(span.start, span.end)
        if span.label == SOLUTION:
            opener = closer = "\\\\"
        else:
            side = None if span.label == SIGNAL else side_of.get(span.id) or _side_without_anchor(span, markup, text)
            opener, closer = "//", "//" + _CODE_OF[span.label, side]
        words[held[0]] = opener + words[held[0]]
        words[held[-1]] += closer + ",".join(sorted(stars.get(span.id, [])))

    lines, respaced = [], False
    for sentence in range(len(text.sentences)):
        first, *rest = text.sentence_tokens(sentence)
        line = words[first]
        for token in rest:
            gap = text.content[text.tokens[token - 1][1] : text.tokens[token][0]]
            fits = bool(gap) and not gap.strip(" \t")
            respaced |= not fits
            line += (gap if fits else " ") + words[token]
        lines.append(line)
    losses.add("the spacing of contexts, since every token gets a space", respaced)
    return lines


def _side_without_anchor(span: Span, markup: Markup, text: Text) -> Side:
    """For an element in no statement: a side with no signal, so that reading it back attaches it to none."""
    opening = text.sentences[text.sentence_at(span.start)][0]
    taken = any(other.label == SIGNAL and opening <= other.start < span.start for other in markup.spans)
    return "RIGHT" if taken else "LEFT"


def _reads_back(lines: list[str], text: Text, scheme: Scheme) -> bool:
    """The format has no escapes, so words such as // can't always be written."""
    try:
        blocks = _blocks_of(["x S-0", "x", "", *lines])
        return len(blocks) == 2 and _read_context(blocks[1], "", scheme, ImportLog()).text.words == text.words
    except InputError:
        return False


FORMAT = Format(
    title="Inline",
    suffixes=(".txt",),
    any_suffix=True,
    in_release=suits,
    scheme="problem-solving",
    recognises_text=lambda sample: recognises(sample.head) or any(map(has_marks, sample.file.each_line())),
    detection_order=3,
    read=read,
    has_id_column=False,
    write=write,
    export_suffix=".txt",
)
