"""The study's texts, the ways in which people mark them, and the rules that its lead switches on and off."""

from msgspec.structs import replace

from annotator.corpus.markup import Answer, MarkupBuilder
from annotator.corpus.scheme import Field, Label
from tests.helpers import SCHEME

RULES = ("a topic is required", "links stay in their sentence", "CONDITION is retired", "there is a label ASIDE")
WAYS = ("whole", "unlinked", "short root", "no condition", "empty")
_TOPIC = Field("topic")


def key_of(number):
    return f"paper{number} S-1"


def text_of(number):
    return f"The parser{number} fails on tweets .\nWe propose a new tagger{number} ."


def inline_of(number, way):
    """The same as `marks_of`, as a file has it. `way` is None for an unmarked text."""
    if way in (None, "empty"):
        return f"{key_of(number)}\n{text_of(number)}\n\n"
    root = f"The //parser{number}//RR" if way == "short root" else f"//The parser{number}//RR"
    signal = "//fails//S" if way == "unlinked" else "//fails//S*"
    condition = "on tweets" if way == "no condition" else "//on tweets//CL"
    return f"{key_of(number)}\n{root} {signal} {condition} .\nWe propose \\\\a new tagger{number}\\\\ .\n\n"


def marks_of(text, way, topic=""):
    builder = MarkupBuilder("drawn")

    def span(label, first, last):
        start = text.index(first)
        return builder.span(label, (start, text.index(last, start)))

    if way != "empty":
        signal = span("SIGNAL", "fails", " on")
        builder.link("Root", signal, span("ROOT", "parser" if way == "short root" else "The", " fails"))
        if way != "no condition":
            builder.link("Condition", signal, span("CONDITION", "on tweets", " ."))
        solution = span("SOLUTION", "a new", " .")
        if way != "unlinked":
            builder.link("solved-by", signal, solution)
    return replace(builder.build(), answers={"topic": Answer(topic)} if topic else {})


def scheme_with(rules, base=SCHEME):
    """`base` gives the examples that adjudicators have added."""
    required, narrowed, retired, has_aside = (rule in rules for rule in RULES)
    labels = [replace(one, retired=retired and one.name == "CONDITION") for one in base.labels if one.name != "ASIDE"]
    reach = "sentence" if narrowed else SCHEME.link["solved-by"].reach
    return replace(
        base,
        labels=(*labels, *([Label("ASIDE")] if has_aside else [])),
        links=tuple(replace(one, reach=reach) if one.name == "solved-by" else one for one in base.links),
        fields=(replace(_TOPIC, required=required),),
    )


def breaks_a_rule(markup, rules):
    """Worked out without the product's validation."""
    required, narrowed, retired, _ = (rule in rules for rule in RULES)
    return (
        (required and "topic" not in markup.answers)
        or (narrowed and any(link.type == "solved-by" for link in markup.links))
        or (retired and any(span.label == "CONDITION" for span in markup.spans))
    )


def as_read(markup, text):
    """What a reader sees of it: each span's label and words, and whether it is linked to a solution."""
    linked = {link.source for link in markup.links if link.type == "solved-by"}
    return sorted((span.label, text[span.start : span.end], span.id in linked) for span in markup.spans)
