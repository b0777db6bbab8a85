"""Tells a file's format from its content."""

from typing import get_args

from annotator.corpus.errors import InputError
from annotator.corpus.formats import bio, doccano, hf, inline, jsonl, jsonlines, spert
from annotator.corpus.formats.choices import Choices
from annotator.corpus.formats.json_objects import Object, objects
from annotator.corpus.formats.label_studio.tasks import is_task
from annotator.corpus.formats.records import InputFile, Split
from annotator.corpus.formats.tables import delimited
from annotator.corpus.formats.tables.reader import WORKBOOK_SUFFIXES
from annotator.corpus.wording import listed
from annotator.word_problems.formats import cogcomp, mawps, tagged

TABLE = "table"
WORD_PROBLEM_FORMATS = ("mawps", "cogcomp", "irrel")
FORMATS = (
    "inline",
    "bio",
    "brat",
    "jsonl",
    "text",
    "doccano",
    "label-studio",
    "jsonlines",
    "hf",
    "spert",
    *WORD_PROBLEM_FORMATS,
    TABLE,
)
ALIASES = {"conll": "bio", "csv": TABLE, "tsv": TABLE, "xlsx": TABLE}

BIO_SUFFIXES = (".bio", ".iob", ".iob2", ".conll")
JSON_SUFFIXES = (".jsonl", ".json", ".jsonlines", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")
_NOT_PROSE = {".xml", ".nxml", ".html", ".htm", ".rtf", ".conf"}
_NOT_TEXT = {".pdf", ".doc", ".docx", ".odt", ".ods", ".xls", ".gz", ".tgz"}


def format_of(file: InputFile, named: str, is_collection: bool, choices: Choices) -> str:
    """`is_collection` says that the file's folder has .ann files."""
    if named == "jsonl" and _json_format(file, choices) == TABLE:
        return TABLE
    if named:
        return ALIASES.get(named, named)
    suffix = file.path.suffix.lower()
    if suffix == ".txt" and file.sibling(".ann").path.is_file():
        return "brat"
    if suffix in WORKBOOK_SUFFIXES:
        return TABLE
    if suffix not in _NOT_TEXT:
        content = file.head()
        if suffix in JSON_SUFFIXES or jsonl.recognises(content):
            return _json_format(file, choices)
        if suffix in _TABLE_SUFFIXES and not choices.column and mawps.recognises(content):
            return "mawps"
        if suffix not in _TABLE_SUFFIXES and tagged.has_tags(content):
            return "irrel"
        if suffix in _TABLE_SUFFIXES and delimited.has_texts(content):
            return TABLE
        if bio.recognises(content):
            return "bio"
        if inline.recognises(content) or any(map(inline.has_marks, file.each_line())):
            return "inline"
        if suffix == ".txt" and any(map(tagged.has_tags, file.each_line())):
            return "irrel"
        if suffix == ".txt" and is_collection:
            return "brat"
        if suffix not in _NOT_PROSE:
            return "bio" if suffix in BIO_SUFFIXES else TABLE if suffix in _TABLE_SUFFIXES or choices.column else "text"
    advice = "; save it as xlsx or CSV" if suffix in (".xls", ".ods") else ""
    raise InputError(f"this is in none of the formats that can be imported: {listed(FORMATS)}{advice}", file.name)


def _json_format(file: InputFile, choices: Choices) -> str:
    """That of the first object with marks, however far down it is."""
    is_ours, has_span_lists = not (choices.column or choices.id_column or choices.ignore_ids), False
    for _, values in objects(file):
        if (format := _marked_format(values)) and not (format == "cogcomp" and choices.column):
            return format
        is_ours &= values.keys() <= jsonl.KEYS and values.get("split", "") in get_args(Split)
        has_span_lists |= bool(doccano.span_keys(values))
    return "jsonl" if is_ours else "doccano" if has_span_lists else TABLE


def _marked_format(values: Object) -> str:
    if isinstance(values.get("markup"), dict):
        return "jsonl"
    if jsonlines.is_line(values):
        return "jsonlines"
    if spert.is_document(values) or spert.is_types(values):
        return "spert"
    if cogcomp.is_problem(values):
        return "cogcomp"
    if is_task(values):
        return "label-studio"
    if any(values[key] for key in doccano.span_keys(values)):
        return "doccano"
    return "hf" if hf.is_row(values) else ""
