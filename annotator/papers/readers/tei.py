"""TEI, as GROBID writes it."""

from xml.etree.ElementTree import Element

from annotator.corpus.formats.records import InputFile
from annotator.papers.readers import xml_tree
from annotator.papers.readers.body import Body
from annotator.papers.readers.normalize import raised
from annotator.papers.readers.xml_body import Dialect, Walk

_LEFT_OUT = {
    "figure": "captions",
    "table": "tables and figure text",
    "note": "footnotes",
    "formula": "formulas",
    "biblStruct": "references",
    "fw": "running heads",
}
_DECLARATIONS = ("acknowledgement", "funding", "availability", "conflict", "contribution")


def _left_out(element: Element) -> str:
    kind = element.get("type")
    if element.tag == "div" and kind in _DECLARATIONS:
        return "acknowledgements and declarations"
    if element.tag == "bibl" and element.find("title") is not None:
        return "references"
    return _LEFT_OUT.get("table" if (element.tag, kind) == ("figure", "table") else element.tag, "")


def _spelling(element: Element) -> str | None:
    if element.get("rend") in ("sup", "superscript") or (element.tag, element.get("type")) == ("ref", "foot"):
        return raised("".join(element.itertext()))
    if element.tag == "lb":
        return "" if element.get("break") == "no" else " "
    return None


_TEI = Dialect(
    sections=frozenset({"div", "div1", "div2", "div3"}),
    headings=frozenset({"head"}),
    blocks=frozenset({"p", "ab", "list", "item", "head"}),
    left_out=_left_out,
    spelling=_spelling,
)


def read(file: InputFile) -> Body:
    root, body = xml_tree.only(xml_tree.parse(file.path), "TEI"), Body()
    # GROBID can mark sentences, and then puts no space between them.
    for sentence in root.iter("s"):
        sentence.tail = f" {sentence.tail or ''}"
    walk = Walk(body, _TEI)
    body.title = walk.line(root.find("teiHeader/fileDesc/titleStmt/title"))
    for abstract in root.iterfind("teiHeader/profileDesc/abstract"):
        if xml_tree.words(abstract):
            walk.read(abstract, "Abstract")
    if not xml_tree.words(root.find("text/body")):
        body.warnings.append("The file has no body, only an abstract.")
    for part in (*root.iterfind("text/body"), *root.iterfind("text/back")):
        walk.read(part)
    return body
