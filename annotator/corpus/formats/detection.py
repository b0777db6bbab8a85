"""Detects a file's format from its name and content, by asking each entry of `FORMATS`."""

from annotator.corpus.errors import InputError
from annotator.corpus.formats import jsonl, registry
from annotator.corpus.formats.choices import Choices
from annotator.corpus.formats.json_objects import JSON_SUFFIXES, objects
from annotator.corpus.formats.records import InputFile
from annotator.corpus.formats.registry import Format, Sample, import_formats
from annotator.corpus.wording import listed

# What no format claims is read as a table if it is JSON or the user names a column, and as plain text otherwise.
TABLE, TEXT = "table", "text"
_NOT_PROSE = {".xml", ".nxml", ".html", ".htm", ".rtf", ".conf"}
_NOT_TEXT = {".pdf", ".doc", ".docx", ".odt", ".ods", ".xls", ".gz", ".tgz"}


def format_of(file: InputFile, named: str, is_collection: bool, choices: Choices) -> str:
    """`named` is the format that the user gave, if any. `is_collection` says that the file's folder has .ann files."""
    # People also say "jsonl" of any file with an object on each line.
    if named == "jsonl" and _json_format(file, choices) == TABLE:
        return TABLE
    if named:
        return registry.FORMATS[named].read_as or named
    formats, suffix = _in_detection_order(), file.path.suffix.lower()
    if found := next((name for name, format in formats if format.recognises_path(file)), None):
        return found
    if suffix in _NOT_TEXT:
        raise _no_format(file)
    sample = Sample(file, suffix, file.head(), is_collection)
    if suffix in JSON_SUFFIXES or jsonl.recognises(sample.head):
        return _json_format(file, choices)
    for name, format in formats:
        if not (format.has_fixed_columns and choices.column) and format.recognises_text(sample):
            return name
    if found := next((name for name, format in formats if format.is_fallback_for(sample)), None):
        return found
    if suffix in _NOT_PROSE:
        raise _no_format(file)
    return TABLE if choices.column else TEXT


def _in_detection_order() -> list[tuple[str, Format]]:
    return sorted(registry.FORMATS.items(), key=lambda entry: entry[1].detection_order)


def _json_format(file: InputFile, choices: Choices) -> str:
    """The first object that has marks decides, however far down the file it is."""
    formats = _in_detection_order()
    for _, values in objects(file):
        found = next((name for name, format in formats if format.recognises_json(values)), None)
        if found and not (registry.FORMATS[found].has_fixed_columns and choices.column):
            return found
    for name, format in formats:
        if format.is_json_fallback_for((values for _, values in objects(file)), choices):
            return name
    return TABLE


def _no_format(file: InputFile) -> InputError:
    names = listed(name for name in import_formats() if not registry.FORMATS[name].read_as)
    advice = "; save it as xlsx or CSV" if file.path.suffix.lower() in (".xls", ".ods") else ""
    return InputError(f"this is in none of the formats that can be imported: {names}{advice}", file.name)
