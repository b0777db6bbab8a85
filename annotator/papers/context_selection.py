"""Which stretches of a paper become contexts."""

from dataclasses import dataclass

from annotator.corpus.cue_phrases import LIKELY, SentenceScorer, SentenceScores
from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, Record
from annotator.corpus.scheme import Focus
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import counted, listed, quoted
from annotator.papers.paper import Paper

FOCUS = "focus"
METHODS = (FOCUS, "paragraphs", "windows", "documents")
DEFAULT_WINDOW = 6
MAX_WINDOW = 100
_SENTENCES_AROUND = 5
_CHARACTERS_AROUND = 1500


def method_named(name: str, focus: Focus | None) -> str:
    """Resolve a method's name. The scheme's focus is the default, and can also be called by its own name."""
    if name in METHODS[1:]:
        return name
    if focus and name in ("", FOCUS, focus.name):
        return FOCUS
    if not name:
        return "paragraphs"
    choices = listed([*([focus.name] if focus else []), *METHODS[1:]], "or")
    cause = "The scheme has no [focus]" if name == FOCUS else f"Contexts can't be chosen by {quoted(name)}"
    raise InputError(f"{cause}. Choose {choices}.")


@dataclass(frozen=True)
class ContextSelector:
    method: str
    window: int = DEFAULT_WINDOW
    scorer: SentenceScorer | None = None
    # What the focus looks for and how, in words for the preview and the report.
    sought: str = ""

    def __post_init__(self) -> None:
        if not 1 <= self.window <= MAX_WINDOW:
            raise InputError(f"A window may have from 1 to {MAX_WINDOW} sentences.")

    def describe(self) -> str:
        windows = f"windows of {counted(self.window, 'sentence')}"
        kinds = {FOCUS: f"{windows} {self.sought}", "windows": windows, "documents": "whole papers"}
        return f"Contexts are {kinds.get(self.method, self.method)}."

    def choose(self, paper: Paper) -> list[Range]:
        """Return the contexts as ranges of sentences, in order and without overlap."""
        count = len(paper.text.sentences)
        if self.method == FOCUS and self.scorer:
            return focused_windows(self.scorer(paper.text), self.window)
        if self.method == "paragraphs":
            return list(paper.outline.paragraphs)
        size = count if self.method == "documents" else self.window
        return [(first, min(first + size, count)) for first in range(0, count, size)]


def focused_windows(scores: SentenceScores, size: int) -> list[Range]:
    """Choose windows of the focus. Of two that overlap, prefer the likelier ending, then the likelier contents."""
    size = min(size, len(scores))
    candidates = []
    for end in range(max(size, 1), len(scores) + 1):
        held = [holds for holds, _ in scores[end - size : end] if holds >= LIKELY]
        if held and scores[end - 1][1] >= LIKELY:
            candidates.append((-scores[end - 1][1], -sum(held), end))
    taken: set[int] = set()
    windows = []
    for *_, end in sorted(candidates):
        if taken.isdisjoint(range(end - size, end)):
            taken.update(range(end - size, end))
            windows.append((end - size, end))
    return sorted(windows)


def fits_a_context(text: Text, sentences: Range) -> bool:
    return text.sentences[sentences[1] - 1][1] - text.sentences[sentences[0]][0] <= MAX_CONTEXT_CHARACTERS


def context_id(source: str, sentences: Range) -> str:
    """The id depends only on the position, so the same sentences are one context whichever method chose them."""
    return f"{source}#s{sentences[0] + 1}-{sentences[1]}"


def record_of(paper: Paper, sentences: Range, method: str) -> Record:
    """Build a context's record. Its section and page are those of its start, or of its end for a focus window."""
    text, (first, stop) = paper.text, sentences
    start, end = text.sentences[first][0], text.sentences[stop - 1][1]
    before = max(text.sentences[max(first - _SENTENCES_AROUND, 0)][0], start - _CHARACTERS_AROUND)
    after = min(text.sentences[min(stop + _SENTENCES_AROUND, len(text.sentences)) - 1][1], end + _CHARACTERS_AROUND)
    place = stop - 1 if method == FOCUS else first
    metadata = {
        "title": paper.title,
        "section": "" if method == "documents" else paper.outline.section_at(place),
        "page": None if method == "documents" else paper.outline.page_at(place),
        "sentences": [first, stop],
        "characters": [start, end],
        "chosen_as": method,
    }
    return Record(
        context_id(paper.name, sentences),
        paper.name,
        text.stretch(first, stop),
        before=text.content[before:start].strip(),
        after=text.content[end:after].strip(),
        metadata=metadata,
        file=paper.name,
    )
