"""How many sentences of GROBID's TEI come out of the same paper's PDF whole and in order.

python -m benchmarks.papers ../shared/data/articles
"""

import sys
import time
import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from pathlib import Path

import regex

from annotator.corpus.formats.records import InputFile
from annotator.papers.paper import Paper
from annotator.papers.readers.reading import read_paper


def letters(text: str) -> str:
    """Spacing and punctuation aside."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def letters_but_citations(text: str) -> str:
    """GROBID writes [10–14] as five citations and loses parts of others, so this sets brackets with numbers aside."""
    return letters(regex.sub(r"\[[\d,– -]+\]|\([^()]*\d{4}[^()]*\)", "", text))


def sentences_of(paper: Paper, first: int = 0, end: int | None = None) -> list[str]:
    return [paper.text.content[start:stop] for start, stop in paper.text.sentences[first:end]]


def first_section(tei: Paper) -> list[str]:
    starts = [start for start, heading in tei.outline.sections if heading != "Abstract"]
    return sentences_of(tei, *starts[:2])


def whole_and_in_order(sentences: list[str], pdf: Paper, form: Callable[[str], str] = letters) -> int:
    """The most of them that stand unbroken in the PDF's text, each after the one before."""
    text = form(pdf.text.content)
    ends: list[int] = []
    for sentence in filter(None, map(form, sentences)):
        places, at = [], text.find(sentence)
        while at >= 0:
            places.append(at)
            at = text.find(sentence, at + 1)
        for place in reversed(places):
            length = bisect_left(ends, place)
            ends[length : length + 1] = [place]
    return len(ends)


def main(folder: Path) -> None:
    for path in sorted(folder.glob("*.pdf")):
        started = time.process_time()
        pdf = read_paper(InputFile(path, path.name))
        seconds = time.process_time() - started
        tei = read_paper(InputFile(path.with_suffix(".tei.xml"), path.stem))
        figures = []
        for name, sentences in (("first section", first_section(tei)), ("whole body", sentences_of(tei))):
            found = whole_and_in_order(sentences, pdf)
            lenient = whole_and_in_order(sentences, pdf, letters_but_citations)
            share = f"{found}/{len(sentences)} ({found / len(sentences):.1%})"
            figures.append(f"{name} {share}, citations aside {lenient / len(sentences):.1%}")
        print(f"{path.stem}: {'; '.join(figures)}; read in {seconds:.1f} s of CPU")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
