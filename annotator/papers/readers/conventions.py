"""How papers word their headings and captions, for the formats that don't mark them."""

import regex

_NUMBER = r"(?:(?:\d{1,2}|[A-Z])(?:\.\d{1,2}){0,3}|[IVX]{1,5})[.)]?\s+"
_NUMBERED = regex.compile(r"(?:\d{1,2}(?:\.\d{1,2}){0,3}\.?|[A-Z](?:\.\d{1,2})+\.?|[IVX]{1,5}\.)\s+\p{Lu}")


def _heading(names: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?:{_NUMBER})?(?i:{names})[.:]?")


_REFERENCES = _heading(r"references(?: and notes| cited)?|reference list|bibliography|(?:literature|works) cited")
_BACK_MATTER = _heading(
    r"acknowledge?ments?|funding|competing interests?|conflicts? of interests?|declarations?(?: of [\w ]+)?"
    r"|authors?[’']?s? (?:contributions?|details|information)"
)
_USUAL = _heading(
    r"abstract|summary|introduction|background|related work|(?:materials? and )?methods?|methodology|experiments?"
    r"|evaluation|results(?: and discussion)?|discussion|limitations|conclusions?(?: and future work)?"
    r"|appendi(?:x|ces)(?: [A-Z\d]\b.{0,80})?"
)
_CAPTION = regex.compile(
    r"(?i:(?:supplementary )?(?:fig(?:ure)?|tab(?:le)?|algorithm|listing|scheme))\.? ?(?:[A-Z]?\d+(?:\.\d+)?|[IVX]+)"
    r"(?:$| ?[:|]|\.(?!\d)| [–—-] | \p{Lu})"
)
_SENTENCE_END = regex.compile(r"(?r)(?<!\b(?:al|e\.g|i\.e|cf|vs|Figs?))[.!?。！？][\"'”’)\]]*[⁰¹²³⁴-⁹⁻,*∗†‡]*$")

KEYWORDS = regex.compile(r"(?i)(?:key ?words?|index terms|ccs concepts)\s*[:—–.]")
ABSTRACT_OPENING = regex.compile(r"(?:Abstract|ABSTRACT)(?:\s*[:.—–-]\s*| (?=\p{Lu}))(?=\S)")
BULLET = regex.compile(r"[•◦▪‣●*–-] |[•◦▪‣●]")


def ends_sentence(line: str) -> bool:
    return bool(_SENTENCE_END.search(line[-30:]))


def is_caption(text: str) -> bool:
    return bool(_CAPTION.match(text))


def is_numbered(heading: str) -> bool:
    return bool(_NUMBERED.match(heading))


def kind_left_out(heading: str) -> str:
    """If this heading opens a section that is left out, return its kind, such as "references"."""
    if _REFERENCES.fullmatch(heading):
        return "references"
    return "acknowledgements and declarations" if _BACK_MATTER.fullmatch(heading) else ""


def is_usual_heading(line: str) -> bool:
    return not line[:1].islower() and bool(_USUAL.fullmatch(line) or kind_left_out(line))


def could_be_heading(line: str) -> bool:
    is_open = line.endswith((",", ";", "-", "。")) or "=" in line
    has_words = bool(regex.search(r"\p{L}{2}", line)) and line[0].isalnum() and not line[0].islower()
    return has_words and not is_open and len(line) <= 160 and len(line.split()) <= 20


def without_digits(line: str) -> str:
    """Strip the digits, so that a running head is the same on every page."""
    return regex.sub(r"[\d\s]+", "", line.lower())


def is_page_number(line: str) -> bool:
    return bool(regex.fullmatch(r"(?i)[-–— ]*(?:page )?(?:\d{1,5}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,5})?[-–— ]*", line))
