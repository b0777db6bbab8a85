"""XML as a tree, read without fetching anything and within fixed limits."""

from html.entities import html5
from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from annotator.corpus.errors import InputError
from annotator.papers.paper import MAX_NESTING, MAX_PAPER_CHARACTERS

_MAX_ELEMENTS = 1_000_000
_MAX_ENTITY_CHARACTERS = 200
# The limit is higher than a paper's, since XML also holds references, tables and indentation.
_MAX_CHARACTERS = 10 * MAX_PAPER_CHARACTERS


def parse(path: Path) -> Element:
    """Parse the file, dropping namespace prefixes. Entities such as &alpha; are read as in HTML, as JATS has them."""
    reader = _Reader()
    try:
        reader.parser.Parse(path.read_bytes().lstrip(), True)
    except expat.ExpatError as error:
        cause = f"this XML is damaged, or not in the encoding that it declares ({expat.ErrorString(error.code)})"
        raise InputError(cause, line=error.lineno) from error
    except (LookupError, ValueError) as error:
        raise InputError(f"the encoding of this XML can't be read ({error}); save it as UTF-8") from error
    return reader.builder.close()


def words(element: Element | None) -> str:
    return "" if element is None else " ".join(" ".join(element.itertext()).split())


def only(root: Element, tag: str) -> Element:
    """Return the one paper in the file, which may be wrapped in a collection."""
    papers = [root] if root.tag == tag else root.findall(tag)
    if len(papers) != 1:
        raise InputError(f"this file holds {len(papers):,} papers; save each as a file of its own")
    return papers[0]


class _Reader:
    def __init__(self) -> None:
        self.builder = TreeBuilder()
        self._depth = self._elements = self._characters = 0
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        # This makes expat ask us about undeclared entities, with or without a DOCTYPE.
        parser.UseForeignDTD(True)
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE)
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler, parser.SkippedEntityHandler = self._declared, self._named
        parser.ExternalEntityRefHandler = self._outside

    def _refuse(self, cause: str) -> NoReturn:
        raise InputError(cause, line=self.parser.CurrentLineNumber)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self._elements += 1
        if self._depth > MAX_NESTING or self._elements > _MAX_ELEMENTS:
            self._refuse(f"XML may have {_MAX_ELEMENTS:,} elements, nested {MAX_NESTING} deep, at most")
        self._count(sum(map(len, attributes.values())))
        self.builder.start(tag.rpartition(":")[2], attributes)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        self.builder.end(tag.rpartition(":")[2])

    def _text(self, text: str) -> None:
        self._count(len(text))
        self.builder.data(text)

    def _count(self, characters: int) -> None:
        self._characters += characters
        if self._characters > _MAX_CHARACTERS:
            self._refuse(f"XML may have {_MAX_CHARACTERS:,} characters of text at most")

    def _declared(self, name: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
        if value and (len(value) > _MAX_ENTITY_CHARACTERS or "&" in value.replace("&#", "") or is_parameter):
            self._refuse(f"its entity {name} is long or built from others, which is not allowed; write the text out")

    def _named(self, name: str, is_parameter: bool) -> None:
        if not is_parameter:
            self._text(html5.get(f"{name};") or self._refuse(f"&{name}; is no known character; write it out"))

    def _outside(self, context: str | None, base: str | None, address: str | None, public: str | None) -> int:
        if context is not None:
            self._refuse(f"it takes text from {address}, and nothing outside the file is read; write the text out")
        # Treat an external DTD as empty, so that it is never fetched.
        return self.parser.ExternalEntityParserCreate(None).Parse(b"", True)
