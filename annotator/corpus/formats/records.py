"""The types that all formats share: a record, an input file, and the losses of an export."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from annotator.corpus.errors import InputError
from annotator.corpus.formats.encodings import codec_named, refuse_to_garble, which_encoding
from annotator.corpus.markup import Markup
from annotator.corpus.suggestion_outcomes import ShownSuggestion
from annotator.corpus.text import Text

Split = Literal["", "train", "dev", "test"]

MAX_FILE_BYTES = 500 * 2**20
# The "chosen_as" metadata of a context that a person picked from its source. Models aren't scored on these.
SENT = "sent"
MAX_CONTEXT_CHARACTERS = 500_000
MAX_ID_CHARACTERS = 300
MAX_JSON_DEPTH = 100
MAX_FOLDER_DEPTH = 30
PIECE_CHARACTERS = 2**17

# No user can have these names, so `Record.annotator` uses them for gold and for a model's marks.
GOLD, MODEL = "gold", "model"


@dataclass(frozen=True)
class Record:
    """One context with its markup, which is None where nobody has looked at it."""

    id: str
    source: str
    text: Text
    markup: Markup | None = None
    split: Split = ""
    before: str = ""
    after: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    file: str = field(default="", compare=False)
    line: int | None = field(default=None, compare=False)
    # The author of the markup, or "" if none is named.
    annotator: str = ""
    # What a model had offered the author of the markup.
    suggestion: ShownSuggestion | None = None
    # Another id that an earlier import of the same file may have given it.
    alias: str = field(default="", compare=False)

    def error(self, cause: str) -> InputError:
        return InputError(cause, self.file, self.line)


@dataclass(frozen=True)
class InputFile:
    """A file, with the name it goes by: its path below the imported folder, or its own name."""

    path: Path
    name: str
    encoding: str = ""

    def pieces(self, *, as_unix: bool = True) -> Iterator[str]:
        """Yields the decoded text in chunks, so that a large file is never in memory at once."""
        if self.path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"a file may have {MAX_FILE_BYTES // 2**20} MB at most; split it", self.name)
        refuse_to_garble(self.path, self.encoding, self.name)
        line, codec = 1, codec_named(self.encoding)
        # A byte that doesn't decode becomes a lone surrogate, which shows the line that it is on.
        with self.path.open(encoding=codec, errors="surrogateescape", newline=None if as_unix else "") as file:
            try:
                # Codecs that name a byte order, such as utf-16-le, keep the mark.
                piece = file.read(PIECE_CHARACTERS).removeprefix("\ufeff")
                while piece:
                    if (at := _first_non_text(piece)) >= 0:
                        line += piece.count("\n", 0, at)
                        raise which_encoding(self.path, self.encoding, self.name, line, has_nul=piece[at] == "\0")
                    line += piece.count("\n")
                    yield piece
                    piece = file.read(PIECE_CHARACTERS)
            except UnicodeError as error:
                raise which_encoding(self.path, self.encoding, self.name, line) from error

    def head(self) -> str:
        """Enough of the text to tell its format by."""
        return next(self.pieces(), "")

    def read(self) -> str:
        return "".join(self.pieces(as_unix=False))

    def unix_text(self) -> str:
        return "".join(self.pieces())

    def each_line(self) -> Iterator[str]:
        unfinished: list[str] = []
        for piece in self.pieces():
            # str.splitlines would also break at separators that may stand inside a text.
            first, *others = piece.split("\n")
            unfinished.append(first)
            if others:
                yield "".join(unfinished)
                unfinished = [others.pop()]
                yield from others
        yield "".join(unfinished)

    def lines(self) -> list[str]:
        return list(self.each_line())

    def sibling(self, suffix: str) -> "InputFile":
        is_upper_case = not self.path.with_suffix(suffix).exists() and self.path.with_suffix(suffix.upper()).exists()
        suffix = suffix.upper() if is_upper_case else suffix
        return InputFile(self.path.with_suffix(suffix), Path(self.name).with_suffix(suffix).as_posix(), self.encoding)

    def folders(self, above: int = 0) -> list[Path]:
        """The folders from the file's own up to the imported one, and `above` more."""
        return list(self.path.resolve().parents)[: len(Path(self.name).parts) + above]


def _first_non_text(piece: str) -> int:
    """The place of a lone surrogate or NUL, or -1."""
    try:
        piece.encode()
    except UnicodeEncodeError as error:
        return error.start
    return piece.find("\0")


class Losses(Counter[str]):
    """What an export could not hold: a count for each kind of thing, such as "links"."""

    def add(self, what: str, count: int = 1) -> None:
        if count:
            self[what] += count

    def add_details(self, markup: Markup) -> None:
        """Counts what is lost by a format that holds only labels on words."""
        self.add("attributes", sum(len(mark.attributes) for marks in (markup.spans, markup.links) for mark in marks))
        self.add("notes", len(markup.notes()))
        self.add("outside references", sum(len(span.references) for span in markup.spans))
        self.add_provenance(markup)

    def add_provenance(self, markup: Markup) -> None:
        self.add("answers to fields", len(markup.answers))
        self.add("the origin of spans", sum(span.origin != "imported" for span in markup.spans))

    def add_split_and_metadata(self, record: Record) -> None:
        self.add("the split of contexts", bool(record.split))
        self.add(
            "the metadata and surrounding text of contexts", bool(record.metadata or record.before or record.after)
        )

    def lines(self) -> list[str]:
        return [f"{what} ({count:,})" for what, count in self.items()]
