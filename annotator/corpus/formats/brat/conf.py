"""A scheme as brat's annotation.conf and visual.conf."""

from collections.abc import Iterable

from annotator.corpus.formats.flat import spelled
from annotator.corpus.scheme import LinkType, Scheme


def annotation_conf(scheme: Scheme) -> str:
    relations = [
        f"{spelled(link.name)}\tArg1:{_either(link.sources)}, Arg2:{_either(link.targets)}{_properties(link)}"
        for link in scheme.relations.values()
    ]
    if scheme.overlap:
        relations.append("<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>")
    events = [
        f"{spelled(label)}\t" + ", ".join(_argument(role) for role in scheme.roles.values() if label in role.sources)
        for label in scheme.label
        if label in scheme.anchors
    ]
    attributes = [
        f"{spelled(attribute.name)}\tArg:{_either(attribute.on)}"
        + (f", Value:{_either(attribute.values)}" if attribute.values else "")
        for attribute in scheme.attributes
    ]
    entities = [spelled(label) for label in scheme.label if label not in scheme.anchors]
    return _sections(entities=entities, relations=relations, events=events, attributes=attributes)


def visual_conf(scheme: Scheme) -> str:
    labels = [
        f"{spelled(label.name)} | {spelled(label.name)} | {spelled(label.tag)}" for label in scheme.labels if label.tag
    ]
    drawing = [f"{spelled(label.name)}\tbgColor:{label.colour}" for label in scheme.labels]
    return _sections(labels=labels, drawing=drawing)


def _either(names: Iterable[str]) -> str:
    return "|".join(map(spelled, names))


def _argument(role: LinkType) -> str:
    return f"{spelled(role.name)}{'?' if role.limit == 1 else '*'}:{_either(role.targets)}"


def _properties(link: LinkType) -> str:
    properties = [name for name in ("symmetric", "transitive") if getattr(link, name)]
    return f", <REL-TYPE>:{'-'.join(properties)}" if properties else ""


def _sections(**sections: list[str]) -> str:
    return "\n".join("".join(f"{line}\n" for line in [f"[{name}]", *lines]) for name, lines in sections.items())
