"""A paper as plain text: typed, saved from a word processor, or taken out of a PDF with its pages."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import regex

from annotator.corpus.formats.records import InputFile
from annotator.papers.readers import conventions
from annotator.papers.readers.body import Body, check_length
from annotator.papers.readers.conventions import could_be_heading, ends_sentence, is_usual_heading
from annotator.papers.readers.normalize import cleaned

# No editor wraps lines as late as this, so a longer line is a paragraph.
_WRAPPED_UP_TO = 160
_MARKDOWN_HEADING = regex.compile(r"#{1,6} ")
_RULE = regex.compile(r"[-=_*]{3,}")


def read(file: InputFile) -> Body:
    content, body = "\n".join(file.lines()), Body()
    check_length(len(content))
    lines = _without_headers_and_footers(content.split("\f"), body)
    blocks = [list(block) for is_filled, block in groupby(lines, key=bool) if is_filled]
    passages = [passage for block in blocks for passage in _passages(block)]
    has_abstract = any(passage[0].lower().strip("#: ") == "abstract" for passage in passages[:15])
    left_out = ""
    for at, passage in enumerate(passages):
        following = passages[at + 1][0] if at + 1 < len(passages) else ""
        heading = _heading(passage, body.last_line, following, is_in_list=left_out == "references")
        if heading and at == 0 and not (is_usual_heading(heading) or conventions.is_numbered(heading)):
            body.title, left_out = heading, "front matter" if has_abstract else ""
        elif heading and (left_out != "front matter" or is_usual_heading(heading)):
            if not (left_out := conventions.kind_left_out(heading)):
                body.start_section(heading)
        elif left_out or conventions.is_caption(passage[0]):
            body.drop(left_out or "captions", " ".join(passage))
        else:
            goes_on = passage[0][0].islower() and not ends_sentence(body.last_line)
            for position, line in enumerate(passage):
                body.add(line, goes_on=goes_on or position > 0)
    return body


def _without_headers_and_footers(pages: list[str], body: Body) -> Iterator[str]:
    """Drop lines that recur at the top or bottom of the pages that form feeds separate."""
    sheets = [["" if _RULE.fullmatch(line) else line for line in map(cleaned, page.split("\n"))] for page in pages]
    edges = []
    for sheet in sheets:
        filled = [at for at, line in enumerate(sheet) if line]
        edges.append({*filled[:2], *filled[-2:]} if len(sheets) > 1 else set())
    repeats = Counter(
        shape
        for sheet, edge in zip(sheets, edges, strict=True)
        for shape in {conventions.without_digits(sheet[at]) for at in edge if not ends_sentence(sheet[at])}
    )
    for number, (sheet, edge) in enumerate(zip(sheets, edges, strict=True)):
        for at, line in enumerate(sheet):
            if at in edge and conventions.is_page_number(line):
                body.drop("page numbers", line)
            elif at in edge and repeats[conventions.without_digits(line)] > 1 and (number or at):
                body.drop("running heads", line)
            else:
                yield line


def _passages(block: list[str]) -> Iterator[list[str]]:
    """Split a block that has no blank lines into headings and paragraphs."""
    width = max(map(len, block))
    start = 0
    for at in range(1, len(block)):
        line, following = block[at - 1], block[at]
        is_short = len(line) < 0.6 * width
        is_alone = at - 1 == start and (_is_plainly_heading(line) or (is_short and could_be_heading(line)))
        is_over = ends_sentence(line) and (is_short or width > _WRAPPED_UP_TO or _is_plainly_heading(following))
        opens = _MARKDOWN_HEADING.match(following) or (is_usual_heading(following) and not ends_sentence(following))
        if opens or conventions.BULLET.match(following) or ((is_alone or is_over) and not following[0].islower()):
            yield block[start:at]
            start = at
    yield block[start:]


def _is_plainly_heading(line: str) -> bool:
    is_numbered = conventions.is_numbered(line) and len(line) < 60 and not ends_sentence(line)
    return is_numbered or is_usual_heading(line) or bool(_MARKDOWN_HEADING.match(line))


def _heading(passage: list[str], before: str, following: str, *, is_in_list: bool) -> str:
    line = passage[0]
    if len(passage) > 1:
        return ""
    if marked := _MARKDOWN_HEADING.match(line):
        return line[marked.end() :]
    if is_usual_heading(line):
        return line
    if is_in_list or not following or following[0].islower() or conventions.is_caption(line):
        return ""
    is_free = not before or ends_sentence(before) or conventions.is_numbered(line)
    return line if is_free and could_be_heading(line) and not ends_sentence(line) and line[-1] != ":" else ""
