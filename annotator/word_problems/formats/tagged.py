"""Word problems with inline tags: <irrel_S> around an irrelevant sentence, and <irrel_N> around such a number."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from annotator.corpus.errors import InputError
from annotator.corpus.formats import text_rows
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.records import InputFile, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.formats.tables.reader import DELIMITED_SUFFIXES
from annotator.corpus.markup import Markup, MarkupBuilder
from annotator.corpus.scheme import ExpressionLabels, Scheme
from annotator.corpus.segmentation import trimmed
from annotator.corpus.text import Range, Text
from annotator.word_problems.arithmetic.numbers import Number, find_numbers
from annotator.word_problems.arithmetic.relevance import question_of
from annotator.word_problems.formats.equations import field_of, suits

_TAG = re.compile(r"<\s*(/?)\s*irrel[_ -]?([SN])\s*>", re.IGNORECASE)
_BULLET = re.compile(r"\A[-•*]\s+")
_REFERENCE = re.compile(r"\([^()?]+\)")

_Line = tuple[int, str]


def has_tags(line: str) -> bool:
    return bool(_TAG.search(line))


def read(file: InputFile, scheme: Scheme, ledger: ImportLog) -> Iterator[Record]:
    _, labels = field_of(scheme, file.name)
    made = text_rows.RecordBuilder(file, ledger)
    ledger.remark(
        "The question is taken to be the last sentence with a question mark, and an untagged number to be used."
    )
    for lines in _problems(file):
        line = lines[0][0]
        reference = lines.pop()[1][1:-1] if len(lines) > 1 and _REFERENCE.fullmatch(lines[-1][1]) else ""
        content, tagged = _untagged(lines, file)
        if made.has_text(content, line):
            text = text_rows.segmented(content, file.name, line)
            if content.count("?") > 1:
                ledger.warn("problems with several questions; a blank line parts problems", file.name, line)
            record = made.record(text, None, {"reference": reference}, line)
            yield replace(record, source=record.id, markup=_markup(text, tagged, labels, record, ledger))


def _problems(file: InputFile) -> Iterator[list[_Line]]:
    """A paragraph is a problem, unless each of its lines has a question of its own."""
    lines = enumerate((_BULLET.sub("", line.strip()).replace("\\$", "$") for line in file.each_line()), 1)
    for is_filled, group in groupby(lines, key=lambda line: line[1] not in ("", "-")):
        if is_filled:
            block = list(group)
            yield from ([line] for line in block) if all("?" in words for _, words in block) else [block]


def _untagged(lines: list[_Line], file: InputFile) -> tuple[str, dict[str, list[Range]]]:
    content = ""
    opened: dict[str, tuple[int, int]] = {}
    tagged: dict[str, list[Range]] = {"S": [], "N": []}
    for line, words in lines:
        *pieces, rest = _TAG.split(words)
        for before, slash, letter in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            content += before.lstrip() if content[-1:] in " " else before
            if (kind := letter.upper()) in opened:
                tagged[kind].append((opened.pop(kind)[0], len(content)))
            elif slash:
                raise InputError(f"</irrel_{kind}> closes a tag that was never opened", file.name, line)
            else:
                opened[kind] = len(content), line
        content = (content + (rest.lstrip() if content[-1:] in " " else rest)).rstrip() + " "
    for kind, (_, line) in opened.items():
        raise InputError(f"<irrel_{kind}> is opened and never closed; the same tag goes on both sides", file.name, line)
    return content.rstrip(), {kind: [trimmed(content, *place) for place in places] for kind, places in tagged.items()}


def _around(number: Number, places: list[Range]) -> set[Range]:
    """`places` are in order, and don't overlap."""
    first = bisect_right(places, number.start, key=itemgetter(1))
    return set(places[first : bisect_left(places, number.end, key=itemgetter(0))])


def _markup(
    text: Text, tagged: dict[str, list[Range]], labels: ExpressionLabels, record: Record, ledger: ImportLog
) -> Markup:
    if any(start >= end for places in tagged.values() for start, end in places):
        raise record.error("a pair of tags has no words between them")
    spare = {at for start, end in tagged["S"] for at in range(text.sentence_at(start), text.sentence_at(end - 1) + 1)}
    numbers = find_numbers(text.content)
    inside = {number for number in numbers if _around(number, tagged["S"])}
    if partly := spare & {text.sentence_at(number.start) for number in numbers if number not in inside}:
        ledger.warn(
            "only the numbers of an <irrel_S> that leaves others of its sentence out", record.file, record.line or 1
        )
        spare -= partly
    marks = {(text.sentences[at], labels.unused_sentence) for at in spare}
    marks |= {(text.sentences[at], labels.question) for at in {question_of(text)} - spare}
    wordy = set(tagged["N"])
    for number in numbers:
        wordy -= (around := _around(number, tagged["N"]))
        if around or text.sentence_at(number.start) not in spare:
            marks.add((number.place, labels.unused_number if around or number in inside else labels.used_number))
    builder = MarkupBuilder("imported")
    for place, label in sorted(marks | {(place, labels.unused_number) for place in wordy}):
        builder.span(label, place)
    return builder.build()


FORMAT = Format(
    suffixes=(".txt",),
    any_suffix=True,
    only_for=suits,
    scheme="word-problem",
    recognises_text=lambda sample: sample.suffix not in DELIMITED_SUFFIXES and has_tags(sample.head),
    is_fallback_for=lambda sample: sample.suffix == ".txt" and any(map(has_tags, sample.file.each_line())),
    read=read,
    has_id_column=False,
)
