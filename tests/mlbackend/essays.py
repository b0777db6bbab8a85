"""A small, regular corpus whose spans nest, cross and share their words, with two types of directed link."""

import random

from annotator.corpus.scheme import Label, LinkType, Scheme
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example
from tests.helpers import markup

THINGS = {"HEAT": ["heat", "warmth"], "WIND": ["wind", "gales"], "ALGAE": ["algae", "plankton"]}
LABELS = (*THINGS, "CHANGE", "PLACE", "LIFE")
ESSAY_SCHEME = Scheme(
    "essays",
    tuple(map(Label, LABELS)),
    overlap=True,
    links=(LinkType("causes", LABELS, LABELS), LinkType("prevents", LABELS, LABELS)),
)
# The type of each connective's link, and whether it runs in reading order.
CONNECTIVES = {"causes": ("causes", True), "follows": ("causes", False), "stops": ("prevents", True)}


def essay(chance, sentences=1):
    """In “rising heat offshore”, CHANGE holds the thing and crosses PLACE. ALGAE is always LIFE as well."""
    lines, spans, links = [], [], []
    for _ in range(sentences):
        at, (one, other) = sum(map(len, lines)), chance.sample(list(THINGS), 2)
        connective = chance.choice(list(CONNECTIVES))
        lines.append(["rising", chance.choice(THINGS[one]), "offshore", connective, chance.choice(THINGS[other]), "."])
        type, forward = CONNECTIVES[connective]
        links.append((type, *(len(spans), len(spans) + 1)[:: 1 if forward else -1]))
        things = [(one, at + 1, at + 1), (other, at + 4, at + 4)]
        spans += [*things, ("CHANGE", at, at + 1), ("PLACE", at + 1, at + 2)]
        spans += [("LIFE", first, last) for label, first, last in things if label == "ALGAE"]
    text = Text.from_words(lines)
    stretches = ((label, text.tokens[first][0], text.tokens[last][1]) for label, first, last in spans)
    return Example(text, markup(*stretches, links=links))


def essays(count, seed=0, sentences=1):
    chance = random.Random(seed)
    return [essay(chance, sentences) for _ in range(count)]
