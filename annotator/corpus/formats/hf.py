"""JSONL of tokens and tags, as Hugging Face's `datasets` loads and saves it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TextIO

from annotator.corpus.errors import InputError
from annotator.corpus.formats import text_rows
from annotator.corpus.formats.choices import ask, some_names
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.infer_scheme import NO_SCHEME
from annotator.corpus.formats.json_objects import JSON_SUFFIXES, Object, convert, objects, write_line
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.formats.tagging import Tagger, Token, chunks, tags_of
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text
from annotator.corpus.wording import counted, quoted

_LENGTHS = "sentence_lengths"


def _words_key(values: Object) -> str | None:
    keys = (text_rows.column_named(name, values) for name in ("tokens", "words"))
    return next((key for key in keys if key and isinstance(values[key], list)), None)


def _tag_keys(values: Object) -> list[str]:
    named = (key for key in values if key.lower().endswith(("tags", "labels", "ner")))
    return [key for key in named if isinstance(values[key], list)]


def is_row(values: Object) -> bool:
    key = _words_key(values)
    return bool(key and _tag_keys(values) and all(isinstance(word, str) for word in values[key]))


def _tags_key(values: Object, wanted: str, file: InputFile, line: int) -> str:
    keys = _tag_keys(values)
    if key := text_rows.column_named(wanted or (keys[0] if len(keys) == 1 else "ner_tags"), values):
        return key
    cause = f"there is no column {quoted(wanted)}" if wanted else "it isn't clear which column holds the tags"
    answers = {key: key for key in keys or values}
    raise ask("column", answers, f"{cause}; the columns are {some_names(values)}", file.name, line)


def read(file: InputFile, scheme: Scheme, ledger: ImportLog) -> Iterator[Record]:
    made, tagger = text_rows.RecordBuilder(file, ledger), Tagger(scheme, file.name, ledger)
    tag_names = ledger.choices.tag_names.replace(",", " ").split()
    for line, values in objects(file):
        words_key = _words_key(values) or "tokens"
        words = convert(values.get(words_key), list[str], "an object with a list of tokens", file, line)
        tags_key = _tags_key(values, ledger.choices.column, file, line)
        tags = convert(values[tags_key], list[str | int], "a list of tags", file, line)
        lengths = convert(values.get(_LENGTHS) or [len(words)], list[int], "a list of sentence lengths", file, line)
        if len(tags) != len(words):
            raise InputError(
                f"there are {counted(len(words), 'token')} but {counted(len(tags), 'tag')}", file.name, line
            )
        if not made.has_text("".join(words), line):
            continue
        if sum(lengths) != len(words) or min(lengths) < 1:
            raise InputError(f"{_LENGTHS} doesn't add up to the {counted(len(words), 'token')}", file.name, line)
        tokens = [
            Token.tagged(word, _named(tag, tag_names, file, line), line) for word, tag in zip(words, tags, strict=True)
        ]
        sentences = [tokens[first:stop] for first, stop in pairwise([0, *accumulate(lengths)])]
        text = Text.from_words([token.word for token in sentence] for sentence in sentences)
        id_key = text_rows.id_column(values, ledger.choices.id_column, file.name)
        others = text_rows.without(values, words_key, tags_key, id_key, _LENGTHS)
        record = made.record(text, values.get(id_key or ""), others, line)
        yield replace(record, markup=tagger.markup(chunks(sentences), text))


def _named(tag: str | int, names: list[str], file: InputFile, line: int) -> str:
    if isinstance(tag, str) and not tag.strip().isdecimal():
        return tag.strip()
    if len(str(tag)) < 10 and 0 <= int(tag) < len(names):
        return names[int(tag)]
    cause = f"the tag {tag} is a number; give the names of all the tags in their order, such as O,B-PER,I-PER"
    raise ask("tag_names", {}, cause, file.name, line)


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    """Every line has the same keys and types, since `datasets` takes them from the first."""
    written = 0
    for record in records:
        text, tags = tags_of(record, scheme, losses)
        sentences = text.sentence_words()
        losses.add("the spacing of contexts", Text.from_words(sentences).content != text.content)
        losses.add_split_and_metadata(replace(record, split=""))
        line = {"id": record.id, "tokens": text.words, "ner_tags": tags, _LENGTHS: [*map(len, sentences)]}
        out.write(write_line(line | {"source": record.source, "split": record.split}))
        written += 1
    return written


FORMAT = Format(
    title="Hugging Face datasets",
    suffixes=JSON_SUFFIXES,
    recognises_json=is_row,
    detection_order=2,
    read=read,
    survey=lambda file, sketch, ledger: sketch.observe_all(read(file, NO_SCHEME, ledger), overlap=False),
    write=write,
    export_suffix=".jsonl",
)
