"""Plain text. Each paragraph is a context, and its neighbours are the text around it."""

from collections.abc import Iterator
from itertools import groupby

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, InputFile, Record
from annotator.corpus.scheme import Scheme
from annotator.corpus.segmentation import segment

_AROUND_CHARACTERS = 1500


def read(file: InputFile, scheme: Scheme) -> Iterator[Record]:
    rows = enumerate((line.strip() for line in file.lines()), 1)
    blocks = [list(block) for filled, block in groupby(rows, key=lambda row: bool(row[1])) if filled]
    paragraphs = ["", *("\n".join(line for _, line in block) for block in blocks), ""]
    for position, block in enumerate(blocks, 1):
        if len(paragraphs[position]) > MAX_CONTEXT_CHARACTERS:
            cause = f"this paragraph has over {MAX_CONTEXT_CHARACTERS:,} characters; part it with blank lines"
            raise InputError(cause, file.name, block[0][0])
        yield Record(
            f"{file.name}#{position}",
            file.name,
            segment(paragraphs[position]),
            before=paragraphs[position - 1][-_AROUND_CHARACTERS:],
            after=paragraphs[position + 1][:_AROUND_CHARACTERS],
            file=file.name,
            line=block[0][0],
        )
