"""A scheme's names as brat allows them: ASCII letters, digits, _ and -. Any other character is written as _x00F6_."""

import re
from collections import Counter
from collections.abc import Collection

from annotator.corpus.formats.flatten import spelled
from annotator.corpus.scheme import Scheme

_ESCAPE = re.compile(r"_x([0-9A-F]{4}|[1-9A-F][0-9A-F]{4}|10[0-9A-F]{4})_")
_NUMBERED_ESCAPE = re.compile(rf"({_ESCAPE.pattern})[0-9]+$")
_RESERVED = ("SEPARATOR", "SPAN_DEFAULT", "ARC_DEFAULT", "ATTRIBUTE_DEFAULT", "ENTITY-NESTING")


def unescaped(word: str) -> str:
    return _ESCAPE.sub(lambda found: _character(int(found[1], 16)) or found[0], word)


def unescaped_role(word: str) -> str:
    """Digits after an escape number a repeat, since a name's own last digits would be escaped too."""
    return unescaped(_NUMBERED_ESCAPE.sub(r"\1", word))


def _character(code: int) -> str:
    return "" if code == 0 or 0xD800 <= code <= 0xDFFF else chr(code)


def _escaped(name: str, also: str = r"[0-9]\Z") -> str:
    """Always with an escape in it, and never with a digit at its end."""
    word = re.sub(rf"[^A-Za-z0-9-]|^-|{also}", lambda found: f"_x{ord(found[0]):04X}_", name)
    return word if word != name else _escaped(name, r".\Z")


def _words(names: Collection[str], *, may_be_any_letters: bool = False) -> dict[str, str]:
    """A space or a punctuation mark becomes a plain _, as in other formats, unless that would confuse two names."""
    uses = Counter(spelled(name).casefold() for name in names)

    def is_plain(name: str) -> bool:
        word = spelled(name)
        is_allowed = (may_be_any_letters or name.isascii()) and word not in _RESERVED and not word.startswith("-")
        return is_allowed and not _ESCAPE.search(word) and (word == name or uses[word.casefold()] == 1)

    return {name: spelled(name) if is_plain(name) else _escaped(name) for name in names}


class BratNames:
    def __init__(self, scheme: Scheme) -> None:
        self.label, self.link = _words(scheme.label), _words(scheme.link)
        self.attribute = _words([attribute.name for attribute in scheme.attributes])
        self.value = {one.name: _words(one.values, may_be_any_letters=True) for one in scheme.attributes}
        # The roles that have needed a second word for their repeats, which the configuration must then declare.
        self.repeated: dict[str, str] = {}

    def escaped(self) -> list[str]:
        tables = (self.label, self.link, self.attribute, *self.value.values())
        return [name for table in tables for name, word in table.items() if _ESCAPE.search(word)]

    def role(self, name: str, number: int) -> str:
        """A role's name at its `number`th use in one event. brat writes repeats as Theme2, Theme3 and so on."""
        word = self.link[name]
        if number == 1:
            return word
        could_be_another = any(re.fullmatch(rf"{word}\d+", other, re.IGNORECASE) for other in self.link.values())
        if word[-1].isdigit() or could_be_another or _ESCAPE.search(word):
            word = _escaped(name, r".\Z")
        if word != self.link[name]:
            self.repeated[name], number = word, number - 1
        return f"{word}{number if number > 1 else ''}"
