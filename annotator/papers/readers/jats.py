"""JATS, as PubMed Central and publishers give it."""

from xml.etree.ElementTree import Element

from annotator.corpus.formats.records import InputFile
from annotator.papers.readers import xml_tree
from annotator.papers.readers.body import Body
from annotator.papers.readers.normalize import raised
from annotator.papers.readers.xml_body import Dialect, Walk

_LEFT_OUT = {
    **dict.fromkeys(("fig", "fig-group", "supplementary-material", "media", "caption"), "captions"),
    **dict.fromkeys(("table-wrap", "table-wrap-group", "table", "array", "code"), "tables and figure text"),
    **dict.fromkeys(("ack", "notes", "bio", "glossary"), "acknowledgements and declarations"),
    "fn": "footnotes",
    "disp-formula": "formulas",
    "ref": "references",
    "sub-article": "reviews and replies",
    "response": "reviews and replies",
}


def _spelling(element: Element) -> str | None:
    if element.tag == "object-id":
        return ""
    if element.tag == "sup" or (element.tag, element.get("ref-type")) == ("xref", "fn"):
        return raised("".join(element.itertext()))
    if element.tag == "inline-formula" and (math := element.find(".//math")) is not None:
        return "".join((part.text or "").strip() for part in math.iter() if not part.tag.startswith("annotation"))
    if element.tag == "tex-math":
        # PubMed Central wraps each formula in a whole LaTeX document.
        return (element.text or "").rpartition(r"\begin{document}")[2].partition(r"\end{document}")[0]
    return " " if element.tag == "break" else None


_JATS = Dialect(
    sections=frozenset({"sec", "app", "abstract", "ref-list", "fn-group"}),
    headings=frozenset({"label", "title"}),
    blocks=frozenset({"p", "list-item", "def-item", "disp-quote", "boxed-text", "statement", "verse-line"}),
    left_out=lambda element: _LEFT_OUT.get(element.tag, ""),
    spelling=_spelling,
)


def read(file: InputFile) -> Body:
    root, body = xml_tree.only(xml_tree.parse(file.path), "article"), Body()
    walk = Walk(body, _JATS)
    body.title = walk.line(root.find("front/article-meta/title-group/article-title"))
    abstracts = sorted(root.iterfind("front/article-meta/abstract"), key=lambda one: "abstract-type" in one.attrib)
    if abstracts:
        walk.read(abstracts[0], "Abstract")
    for other in abstracts[1:]:
        body.drop("further abstracts", xml_tree.words(other))
    if not xml_tree.words(root.find("body")):
        body.warnings.append("The file has no body, only an abstract.")
    for part in root:
        if part.tag in _LEFT_OUT:
            body.drop(_LEFT_OUT[part.tag], xml_tree.words(part))
        elif part.tag in ("body", "back", "floats-group"):
            walk.read(part)
    return body
