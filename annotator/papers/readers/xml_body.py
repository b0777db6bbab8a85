"""Walking the sections and paragraphs of an XML paper. TEI and JATS differ only in their `Dialect`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import regex

from annotator.papers.readers.body import Body
from annotator.papers.readers.conventions import ends_sentence, kind_left_out
from annotator.papers.readers.xml_tree import words

_SPACE_BEFORE_STOP = regex.compile(r" (?=[.,;](?: |$))")


@dataclass(frozen=True)
class Dialect:
    sections: frozenset[str]
    headings: frozenset[str]
    # Elements that start and end a paragraph. All others are part of a line.
    blocks: frozenset[str]
    # Gives the kind of an element that is left out, such as "footnotes".
    left_out: Callable[[Element], str]
    # Gives the text to use for an element in place of its content, or None.
    spelling: Callable[[Element], str | None]


class Walk:
    def __init__(self, body: Body, dialect: Dialect) -> None:
        self._body, self._dialect = body, dialect
        self._pending: list[str] = []

    def line(self, element: Element | None) -> str:
        return "" if element is None else " ".join("".join(self._pieces(element)).split())

    def read(self, element: Element, heading: str = "") -> None:
        """Add the element's text to the body. A given `heading` replaces the headings of its sections."""
        self._body.start_section(heading)
        self._children(element, heading, keeps_heading=bool(heading))
        self._flush()

    def _pieces(self, element: Element) -> Iterator[str]:
        yield element.text or ""
        for child in element:
            if kind := self._dialect.left_out(child):
                self._body.drop(kind, words(child))
            elif (spelling := self._dialect.spelling(child)) is not None:
                yield spelling
            else:
                yield from self._pieces(child)
            yield child.tail or ""

    def _children(self, element: Element, heading: str, *, keeps_heading: bool) -> None:
        dialect = self._dialect
        self._pending.append(element.text or "")
        has_left_section = False
        for child in element:
            if kind := dialect.left_out(child):
                self._body.drop(kind, words(child))
            elif (spelling := dialect.spelling(child)) is not None:
                self._pending.append(spelling)
            elif child.tag in dialect.sections:
                self._flush()
                has_left_section |= self._section(child, heading, keeps_heading=keeps_heading)
            elif child.tag in dialect.headings and element.tag in dialect.sections:
                pass
            elif child.tag in dialect.blocks:
                self._flush()
                if has_left_section:
                    self._body.start_section(heading)
                    has_left_section = False
                self._children(child, heading, keeps_heading=keeps_heading)
                self._flush()
            else:
                self._children(child, heading, keeps_heading=keeps_heading)
            self._pending.append(child.tail or "")

    def _section(self, section: Element, outer: str, *, keeps_heading: bool) -> bool:
        """Read a section, and return whether it had a heading of its own."""
        heads = [child for child in section if child.tag in self._dialect.headings]
        heading = " ".join(filter(None, (part for head in heads for part in (head.get("n"), self.line(head)))))
        if kind := kind_left_out(heading):
            for part in section:
                if part.tag not in self._dialect.headings:
                    self._body.drop(kind, words(part))
            return False
        is_new = bool(heading) and not keeps_heading
        if is_new:
            self._body.start_section(heading)
        self._children(section, heading if is_new else outer, keeps_heading=keeps_heading)
        self._flush()
        return is_new

    def _flush(self) -> None:
        text = _SPACE_BEFORE_STOP.sub("", " ".join("".join(self._pending).split()))
        self._pending.clear()
        # A formula or a figure may have cut a sentence in two.
        self._body.add(text, goes_on=text[:1].islower() and not ends_sentence(self._body.last_line))
