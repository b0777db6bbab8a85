"""Undoing what typesetting does to words: ligatures, superscripts and hyphens at the ends of lines."""

import unicodedata
from collections.abc import Iterable
from itertools import pairwise

import regex

_CHARACTERS = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_CHARACTERS |= {0x2010: "-", 0x2011: "-"}
# Invisible characters, and the colour codes in text that was copied from a terminal.
_INVISIBLE = regex.compile(r"\x1b\[[\d;]*m|[[\p{Cc}\p{Cs}\u200b\u2060\ufeff\ufffe\uffff]--\s]|\xad(?!\s*$)", regex.V1)
_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")

_WORD = regex.compile(r"[\p{L}\p{M}\d]+(?:-[\p{L}\p{M}\d]+)*")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}\d]+(?:-[\p{L}\p{M}\d]+)*(?=-$)")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}，。、；：]")
_RUNS_ON = regex.compile(r"(?r)(?:\S[–—/]|https?:)$")
# First words of compounds. They decide on a hyphen when the paper doesn't use the word elsewhere.
_OPENS_COMPOUND = regex.compile(
    r"low|high|well|ill|self|non|cross|long|short|large|small|fine|coarse|real|open|full|half|semi|so|best|left|right"
    r"|one|two|three|four|five|first|second|third|single|double|state|time|cost|hand|top|zero|few|rule"
)
_CLOSES_COMPOUND = regex.compile(
    r"based|driven|specific|level|like|free|aware|related|oriented|scale|term|art|dependent|induced|known|grained"
)
_ENDING = regex.compile(r"e[rds]s?|est|ly|ings?|ness|ments?|ity|i[sz](?:e[ds]?|ations?)|fold|l(?:e[ds]?|ing)|lights?")


def cleaned(text: str) -> str:
    """Collapse spaces and drop invisible characters. A final soft hyphen stays, to show how the next line joins."""
    text = " ".join(_INVISIBLE.sub("", text).translate(_CHARACTERS).split())
    return unicodedata.normalize("NFC", text)


def raised(text: str) -> str:
    """Write a number in superscript digits, so that 10³ doesn't turn into 103."""
    return text.translate(_RAISED) if regex.fullmatch(r"[-−–+\d, ]+", text) else text


class Dehyphenator:
    """Joins lines. How the paper spells a word elsewhere decides whether a hyphen at the end of a line stays."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words: set[str] = set()
        is_broken = False
        for line in lines:
            words = _WORD.findall(line.lower())[is_broken:]
            is_broken = line.endswith(("-", "\xad"))
            for word in words[: len(words) - is_broken]:
                parts = word.split("-")
                self._words.update(parts, map("-".join, pairwise(parts)))

    def endings(self, lines: list[str]) -> list[str]:
        """Return the lines with their endings adjusted, so that they can be concatenated."""
        return [*map(self._ending, lines, lines[1:]), lines[-1].rstrip("\xad ")]

    def _ending(self, line: str, following: str) -> str:
        if line.endswith("\xad"):
            return line[:-1]
        if line.endswith("-") and (left := _LAST_WORD.search(line[-100:])) and (right := _WORD.match(following)):
            return line[:-1] + self._hyphen(left[0], right[0])
        is_unspaced = _UNSPACED.match(line[-1]) and _UNSPACED.match(following)
        return line if is_unspaced or _RUNS_ON.search(line[-8:]) else line + " "

    def _hyphen(self, left_word: str, right_word: str) -> str:
        left, right = left_word.lower().rpartition("-")[2], right_word.lower().partition("-")[0]
        if f"{left}-{right}" in self._words:
            return "-"
        if left + right in self._words:
            return ""
        if right_word in ("and", "or"):
            return "- "
        changes_case = right_word[0].isupper() != left_word[-1].isupper()
        if changes_case or not (left + right).isalpha() or len(left) == 1:
            return "-"
        if _ENDING.fullmatch(right):
            return ""
        shortest = 2 if "-" in left_word + right_word else 4
        are_words = all(len(part) >= shortest and part in self._words for part in (left, right))
        opens = _OPENS_COMPOUND.fullmatch(left) and len(right) > 2 and (len(left) > 2 or right == "called")
        return "-" if are_words or opens or _CLOSES_COMPOUND.fullmatch(right) else ""
