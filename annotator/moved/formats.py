"""Released names for reading and writing files that the source no longer uses."""

from collections.abc import Iterable

from msgspec import json

from annotator.corpus.formats import registry
from annotator.corpus.formats.annotator_folders import folders_with_same_texts
from annotator.corpus.formats.records import Record
from annotator.corpus.text import Range, Text

IMPORT_FORMATS = tuple(registry.import_formats())
EXPORT_FORMATS = {name: registry.FORMATS[name].export_suffix for name in registry.export_formats()}
ALIASES = {name: format.read_as for name, format in registry.FORMATS.items() if format.read_as}
FORMATS = tuple(name for name in IMPORT_FORMATS if name not in ALIASES)
KEEPING_UNMARKED = tuple(name for name in EXPORT_FORMATS if registry.FORMATS[name].holds_unmarked)
WORD_PROBLEM_FORMATS = ("mawps", "cogcomp", "irrel")
RELEASE_FORMATS = ("jsonl", "bio", "brat", "inline")


class EncodedText(Text):
    def __init__(self, content: str, sentences: str, tokens: str) -> None:
        super().__init__(content, *(json.decode(ranges, type=tuple[Range, ...]) for ranges in (sentences, tokens)))

    def __eq__(self, other: object) -> bool:
        return Text(self.content, self.sentences, self.tokens) == other

    __hash__ = Text.__hash__


def lookalike_folders(records: Iterable[Record]) -> list[str]:
    return folders_with_same_texts((one.id, one.text.content) for one in records if one.markup and not one.annotator)
