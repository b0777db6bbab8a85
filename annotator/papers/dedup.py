"""Recognising a paper that is already there, under whatever name and in whatever format."""

import heapq
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence

import regex

from annotator.corpus.text import Text

_WORDS_IN_A_RUN = 4
_RUNS_KEPT = 200
_SHARED_BY_THE_SAME = 0.7
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{M}\d]+")


def fingerprint(text: Text) -> list[int]:
    """Return a MinHash sample of the text's word n-grams. Two readings of one paper share most of it."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text.content).casefold()) or [text.content]
    runs = (" ".join(words[at : at + _WORDS_IN_A_RUN]) for at in range(max(len(words) - _WORDS_IN_A_RUN + 1, 1)))
    return heapq.nsmallest(_RUNS_KEPT, {zlib.crc32(run.encode()) for run in runs})


class DuplicateIndex:
    """The fingerprints of the papers seen so far, for finding duplicates."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._sizes: list[int] = []
        self._holders: defaultdict[int, list[int]] = defaultdict(list)

    def add(self, name: str, hashes: Sequence[int]) -> None:
        for value in hashes:
            self._holders[value].append(len(self._names))
        self._names.append(name)
        self._sizes.append(len(hashes))

    def original_of(self, hashes: Sequence[int]) -> str:
        shared = Counter(paper for value in hashes for paper in self._holders.get(value, ()))
        for paper, count in shared.most_common(3):
            if count >= _SHARED_BY_THE_SAME * max(len(hashes), self._sizes[paper]):
                return self._names[paper]
        return ""
