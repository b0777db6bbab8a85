"""A scheme as brat's annotation.conf and visual.conf."""

import re
from collections.abc import Iterable

from annotator.corpus.formats.brat.names import BratNames
from annotator.corpus.scheme import Attribute, LinkType, Scheme

# Characters that brat reads as a separator, a macro or a disabled type.
_UNSAFE_IN_A_LABEL = re.compile(r"[\s|<>!]+")


def annotation_conf(scheme: Scheme, names: BratNames | None = None) -> str:
    names = names or BratNames(scheme)
    relations = [_relation(link, names) for link in scheme.relations.values()]
    if scheme.overlap:
        relations.append("<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>")
    events = [
        f"{word}\t" + ", ".join(_argument(role, names) for role in scheme.roles.values() if label in role.sources)
        for label, word in names.label.items()
        if label in scheme.anchors
    ]
    entities = [word for label, word in names.label.items() if label not in scheme.anchors]
    attributes = [_attribute(attribute, names) for attribute in scheme.attributes]
    return _sections(entities=entities, relations=relations, events=events, attributes=attributes)


def visual_conf(scheme: Scheme, names: BratNames | None = None) -> str:
    """Its labels have brat show each name as the scheme spells it."""
    names = names or BratNames(scheme)
    shown = [(names.label[label.name], label.name, label.tag) for label in scheme.labels]
    shown += [
        (word, name, "") for name, word in (*names.link.items(), *names.repeated.items(), *names.attribute.items())
    ]
    labels = {}
    for word, name, tag in reversed(shown):
        if tag or name != word:
            forms = (_UNSAFE_IN_A_LABEL.sub(" ", form).strip() for form in (name, tag))
            labels[word] = " | ".join([word, next(forms) or word, *filter(None, forms)])
    drawing = [f"{names.label[label.name]}\tbgColor:{label.colour}" for label in scheme.labels]
    return _sections(labels=[*reversed(labels.values())], drawing=drawing)


def _either(words: Iterable[str]) -> str:
    return "|".join(words) or "<NONE>"


def _relation(link: LinkType, names: BratNames) -> str:
    sources, targets = (_either(names.label[label] for label in end) for end in (link.sources, link.targets))
    properties = "-".join(name for name in ("symmetric", "transitive") if getattr(link, name))
    return f"{names.link[link.name]}\tArg1:{sources}, Arg2:{targets}" + (
        f", <REL-TYPE>:{properties}" if properties else ""
    )


def _argument(role: LinkType, names: BratNames) -> str:
    word, targets = names.link[role.name], _either(names.label[label] for label in role.targets)
    first = f"{word}{'?' if role.limit == 1 or word[-1].isdigit() else '*'}:{targets}"
    return f"{first}, {names.repeated[role.name]}*:{targets}" if role.name in names.repeated else first


def _attribute(attribute: Attribute, names: BratNames) -> str:
    owners = _either(names.label.get(owner) or names.link[owner] for owner in attribute.on)
    values = f", Value:{_either(names.value[attribute.name].values())}" if attribute.values else ""
    return f"{names.attribute[attribute.name]}\tArg:{owners}{values}"


def _sections(**sections: list[str]) -> str:
    return "\n".join("".join(f"{line}\n" for line in [f"[{name}]", *lines]) for name, lines in sections.items())
