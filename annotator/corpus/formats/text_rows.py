"""What rows and JSON objects have in common: a text, perhaps an id, and other values that become metadata."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import AnswerNeeded, ask, some_names
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, InputFile, Losses, Record, Split
from annotator.corpus.segmentation import segment
from annotator.corpus.text import Text
from annotator.corpus.wording import quoted

TEXT_COLUMNS = ("text", "sentence", "content", "body", "abstract", "paragraph", "passage", "document")
# Where Label Studio serves a file that was uploaded to it. Its exports have this in place of the file's text.
_UPLOADED = re.compile(r"/(?:data/upload/\d+/|(?:data/local-files|storage-data/uploaded|tasks/\d+/\w+)/\?\w+=).*")


_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def column_named(name: str, columns: Collection[str]) -> str | None:
    return name if name in columns else next((one for one in columns if folded(one) == folded(name)), None)


def text_column(columns: Collection[str], wanted: str) -> str | None:
    """The column that was asked for, or else "text", or else the only one in TEXT_COLUMNS."""
    if wanted:
        return column_named(wanted, columns)
    usual = [column for column in columns if folded(column) in TEXT_COLUMNS]
    return column_named("text", columns) or (usual[0] if len(usual) == 1 else None)


def which_column(
    columns: Collection[str], wanted: str, file: str, line: int | None = None, others: Mapping[str, str] = {}
) -> AnswerNeeded:
    cause = f"there is no column {quoted(wanted)}" if wanted else "it isn't clear which column holds the text"
    answers = {column: column for column in columns} | dict(others)
    return ask("column", answers, f"{cause}; the columns are {some_names(columns)}", file, line)


def id_column(columns: Collection[str], wanted: str, file: str) -> str | None:
    found = column_named(wanted or "id", columns)
    if wanted and not found:
        cause = f"there is no column {quoted(wanted)} for the ids; the columns are {some_names(columns)}"
        raise ask("id_column", {column: column for column in columns}, cause, file)
    return found


def keys_of(objects: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for one in objects for key in one))


def segmented(content: str, file: str, line: int | None) -> Text:
    """Splits a text into sentences and tokens. It checks the length first, since splitting a huge text is slow."""
    if len(content) > MAX_CONTEXT_CHARACTERS:
        raise InputError(f"a context may have {MAX_CONTEXT_CHARACTERS:,} characters at most", file, line)
    try:
        content.encode()
    except UnicodeEncodeError as error:
        raise InputError("the text has half of a surrogate pair, which is no character", file, line) from error
    return segment(content)


def text_is_elsewhere(address: str, file: str, line: int) -> InputError:
    cause = f"the text is only the address of a file, {quoted(address, 80)}, and the export lacks that file's words"
    return InputError(f"{cause}; put each file's text in place of its address", file, line)


class RecordBuilder:
    """Makes the unmarked records of one file."""

    def __init__(self, file: InputFile, ledger: ImportLog) -> None:
        self.file, self.ledger = file, ledger
        self.position = 0

    def has_text(self, content: object, line: int) -> bool:
        """An entry without text is logged as left out."""
        if not isinstance(content, str | None):
            raise InputError(f"the text must be a string, and this is {quoted(str(content))}", self.file.name, line)
        if content and _UPLOADED.fullmatch(content):
            raise text_is_elsewhere(content, self.file.name, line)
        if not (found := bool(content and content.strip())):
            self.ledger.leave_out("entries without text", self.file.name, line)
        return found

    def record(self, text: Text, id: object, others: Mapping[str, Any], line: int, *, placed: bool = True) -> Record:
        """With `placed`, a value named "source" is the context's source, as in our exports, and not metadata."""
        self.position += 1
        if isinstance(id, float) and id.is_integer():
            id = int(id)
        if not isinstance(id, str | int | float | None):
            raise InputError("an id must be a string or a number", self.file.name, line)
        given = "" if id is None else str(id).strip()
        metadata = {key: value for key, value in others.items() if value not in (None, "", [], {})}
        source = metadata.pop("source") if placed and isinstance(metadata.get("source"), str) else ""
        split = self._take_split(metadata, line)
        if given and self.ledger.choices.ignore_ids:
            metadata, source, given = {"id": given} | metadata, "" if source == given else source, ""
        self.ledger.metadata_keys |= dict.fromkeys(metadata)
        name = self.file.name
        return Record(
            given or f"{name}#{self.position}", source or given or name, text, None, split,
            metadata=metadata, file=name, line=line,
        )  # fmt: skip

    def _take_split(self, metadata: dict[str, Any], line: int) -> Split:
        if not (key := column_named("split", metadata)):
            return ""
        if split := _SPLITS.get(folded(str(metadata[key])), ""):
            del metadata[key]
        else:
            self.ledger.warn("as metadata only the splits that aren't train, dev or test", self.file.name, line)
        return split


def without(values: Mapping[str, Any], *keys: str | None) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def extra_fields(record: Record, reserved: Collection[str], losses: Losses) -> dict[str, Any]:
    """The source, split and metadata, to be written beside a text by a format that has the `reserved` keys."""
    metadata = without(record.metadata, "source", "split", *reserved)
    losses.add("metadata under a name that the format uses", len(record.metadata) - len(metadata))
    losses.add("the surrounding text of contexts", bool(record.before or record.after))
    losses.add("the sentence and token boundaries of contexts")
    return {"source": record.source} | ({"split": record.split} if record.split else {}) | metadata
