"""Text encodings. We never guess one: a file that doesn't decode gets a question, with a preview of each answer."""

import codecs
import io
import mmap
import re
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import AnswerNeeded, ask
from annotator.corpus.wording import quoted

_USUAL = {
    "utf-8": "Unicode",
    "utf-16": "Unicode, as Notepad and Excel save it",
    "cp1252": "Western European, Windows",
    "mac-roman": "Western European, Mac",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
_BEYOND_ASCII = re.compile(rb"[\x00\x80-\xff]")
_BYTES_BEFORE, _BYTES_AFTER, _PREVIEW_CHARACTERS = 30, 160, 70
_PIECE_CHARACTERS = 2**20


def codec_named(name: str) -> str:
    """Python's codec for an encoding. The default is UTF-8, with or without a byte order mark."""
    try:
        codec = codecs.lookup(name or "utf-8").name
        io.TextIOWrapper(io.BytesIO(), codec)  # Refuses codecs such as zip, which don't give text.
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding {quoted(name)}. Usual ones are {', '.join(_USUAL)}.") from None
    return "utf-8-sig" if codec == "utf-8" else codec


def refuse_to_garble(path: Path, encoding: str, file: str) -> None:
    """Most encodings take any bytes, so a UTF-8 file among others would come in as “GrÃ¶ÃŸe” without an error."""
    if codec_named(encoding) != codec_named("utf-8") and _is_utf8_beyond_ascii(path):
        advice = "import it apart from the other files, with no encoding named"
        raise InputError(f"this is UTF-8 text, which {encoding} would garble; {advice}", file)


def _is_utf8_beyond_ascii(path: Path) -> bool:
    is_ascii = True
    with path.open(encoding="utf-8") as stream:
        try:
            while piece := stream.read(_PIECE_CHARACTERS):
                is_ascii &= piece.isascii()
        except UnicodeError:
            return False
    return not is_ascii


def which_encoding(path: Path, tried: str, file: str, line: int, *, has_nul: bool = False) -> AnswerNeeded:
    sample = _sample(path)
    previews = {name: preview for name in _USUAL if (preview := _preview(sample, name))}
    answers = {name: f"{_USUAL[name]} ({name})" for name in previews if codec_named(name) != codec_named(tried)}
    reason = " (it has NUL bytes)" if has_nul else ""
    cause = f"this is not {tried or 'UTF-8'} text{reason}; say which encoding it has, or save it as UTF-8"
    return ask("encoding", answers, cause, file, line, previews={name: previews[name] for name in answers})


def _sample(path: Path) -> bytes:
    """The bytes around the file's first non-ASCII byte."""
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        at = found.start() if (found := _BEYOND_ASCII.search(content)) else 0
        return content[max(content.rfind(b"\n", 0, at) + 1, at - _BYTES_BEFORE) : at + _BYTES_AFTER]


def _preview(sample: bytes, encoding: str) -> str:
    """Empty if the bytes can't be text in this encoding."""
    try:
        # An incremental decoder allows the sample to end inside a character.
        text = codecs.getincrementaldecoder(encoding)().decode(sample)
    except UnicodeError:
        return ""
    return "" if "\0" in text else " ".join(text.split())[:_PREVIEW_CHARACTERS]
