"""The problem-solving corpus's .jsonlines: tokens by sentence, and each sentence's spans by first and last token."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

import msgspec

from annotator.corpus.errors import InputError
from annotator.corpus.formats import text_rows
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.json_objects import Object, convert, objects
from annotator.corpus.formats.records import InputFile, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.formats.tagging import Chunk, Tagger
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text
from annotator.corpus.wording import counted


class _Line(msgspec.Struct):
    sentences: list[list[str]]
    ners: list[list[tuple[int, int, str]]]
    doc_key: str | int | None = None


def is_line(values: Object) -> bool:
    return {"sentences", "ners"} <= values.keys()


def read(file: InputFile, scheme: Scheme, ledger: ImportLog) -> Iterator[Record]:
    made, tagger = text_rows.RecordBuilder(file, ledger), Tagger(scheme, file.name, ledger)
    for number, values in objects(file):
        line = convert(values, _Line, "a context as jsonlines has it", file, number)
        text = Text.from_words(filter(None, line.sentences))
        found = list(_chunks(line, file, number, ledger))
        if made.has_text(text.content, number):
            record = made.record(text, line.doc_key, text_rows.without(values, *_Line.__struct_fields__), number)
            yield replace(record, markup=tagger.markup(found, text))


def _chunks(line: _Line, file: InputFile, number: int, ledger: ImportLog) -> Iterator[Chunk]:
    if len(line.ners) != len(line.sentences):
        cause = f"ners must have a list for each of the {counted(len(line.sentences), 'sentence')}"
        raise InputError(cause, file.name, number)
    starts = accumulate(map(len, line.sentences), initial=0)
    for words, spans, start in zip(line.sentences, line.ners, starts, strict=False):
        for first, last, name in sorted(spans):
            if not 0 <= first <= last < len(words):
                cause = f"the span {first}–{last} doesn't fit its sentence of {counted(len(words), 'token')}"
                ledger.bad_marks.reject(cause, file.name, number)
                continue
            yield Chunk(name.strip(), start + first, start + last, number)


FORMAT = Format(suffixes=(".jsonlines", ".jsonl"), recognises_json=is_line, read=read)
