"""A context's frozen text. Offsets are code points, end exclusive."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from msgspec import Raw, json

Range = tuple[int, int]
_START, _END = itemgetter(0), itemgetter(1)


@dataclass(frozen=True)
class Text:
    content: str
    sentences: Sequence[Range]
    tokens: Sequence[Range]

    @classmethod
    def from_words(cls, sentences: Iterable[Sequence[str]]) -> "Text":
        """Lay tokens out with a space between them and a sentence a line."""
        lines: list[str] = []
        bounds: list[Range] = []
        tokens: list[Range] = []
        offset = 0
        for words in sentences:
            start = offset
            for word in words:
                tokens.append((offset, offset + len(word)))
                offset += len(word) + 1
            bounds.append((start, offset - 1))
            lines.append(" ".join(words))
        return cls("\n".join(lines), tuple(bounds), tuple(tokens))

    @cached_property
    def words(self) -> list[str]:
        content = self.content
        return [content[start:end] for start, end in self.tokens]

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return [start for start, _ in self.sentences]

    def tokens_in(self, start: int, end: int) -> range:
        """The indices of the tokens that the stretch touches."""
        return range(bisect_right(self.tokens, start, key=_END), bisect_left(self.tokens, end, key=_START))

    def sentence_at(self, offset: int) -> int:
        return (bisect_right(self._sentence_starts, offset) or 1) - 1

    def sentence_tokens(self, sentence: int) -> range:
        return self.tokens_in(*self.sentences[sentence])

    @cached_property
    def tokens_by_sentence(self) -> list[range]:
        return [self.tokens_in(start, end) for start, end in self.sentences]

    def sentence_words(self) -> list[list[str]]:
        return [self.words[held.start : held.stop] for held in self.tokens_by_sentence]

    @property
    def offsets_as_json(self) -> tuple[Raw, Raw]:
        """The sentences' and the tokens' offsets. Only released programs use this."""
        return Raw(json.encode(self.sentences)), Raw(json.encode(self.tokens))

    def stretch(self, first: int, stop: int) -> "Text":
        """These sentences as a text of their own."""
        start, end = self.sentences[first][0], self.sentences[stop - 1][1]
        held = self.tokens_in(start, end)
        return Text(
            self.content[start:end],
            tuple((left - start, right - start) for left, right in self.sentences[first:stop]),
            tuple((left - start, right - start) for left, right in self.tokens[held.start : held.stop]),
        )

    def quote(self, fragments: Iterable[Range]) -> str:
        return " … ".join([self.content[start:end] for start, end in fragments])

    def fault(self) -> str | None:
        """Why these offsets can't describe this text, if they can't."""
        length = len(self.content)
        for name, ranges in (("sentence", self.sentences), ("token", self.tokens)):
            reached = 0
            for start, end in ranges:
                if not reached <= start < end <= length:
                    return f"the {name} at {start}–{end} is empty, out of order or outside the text"
                reached = end
        if not self.tokens:
            return "it has no words"
        inside = 0
        for (start, end), held in zip(self.sentences, self.tokens_by_sentence, strict=True):
            if not held or self.tokens[held[0]][0] < start or self.tokens[held[-1]][1] > end:
                return f"the sentence at {start}–{end} holds no token or cuts one"
            inside += len(held)
        return None if inside == len(self.tokens) else "a token lies outside every sentence"
