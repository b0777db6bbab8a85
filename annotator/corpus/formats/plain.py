"""Plain text. Each paragraph is a context, and its neighbours are the text around it."""

from collections.abc import Iterator
from itertools import chain, groupby

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, InputFile, Record
from annotator.corpus.scheme import Scheme
from annotator.corpus.segmentation import segment

_AROUND_CHARACTERS = 1500


def read(file: InputFile, scheme: Scheme) -> Iterator[Record]:
    rows = enumerate((line.strip() for line in file.each_line()), 1)
    blocks = (list(block) for filled, block in groupby(rows, key=lambda row: bool(row[1])) if filled)
    paragraphs = chain(((block[0][0], "\n".join(line for _, line in block)) for block in blocks), [(0, "")])
    before, (line, paragraph) = "", next(paragraphs)
    for position, (next_line, after) in enumerate(paragraphs, 1):
        if len(paragraph) > MAX_CONTEXT_CHARACTERS:
            cause = f"this paragraph has over {MAX_CONTEXT_CHARACTERS:,} characters; part it with blank lines"
            raise InputError(cause, file.name, line)
        yield Record(
            f"{file.name}#{position}",
            file.name,
            segment(paragraph),
            before=before[-_AROUND_CHARACTERS:],
            after=after[:_AROUND_CHARACTERS],
            file=file.name,
            line=line,
        )
        before, line, paragraph = paragraph, next_line, after
