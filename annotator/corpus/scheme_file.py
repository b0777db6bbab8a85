"""Schemes as TOML."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec

from annotator.corpus.decode_errors import explain_decode_error
from annotator.corpus.errors import InputError
from annotator.corpus.field_types import FIELD_TYPES
from annotator.corpus.scheme import LABEL_KEYS, Scheme
from annotator.corpus.validation import RULE_CODES
from annotator.corpus.wording import listed, quoted

MAX_SCHEME_CHARACTERS = 500_000


def read_scheme(toml: str, file: str = "") -> Scheme:
    if len(toml) > MAX_SCHEME_CHARACTERS:
        raise InputError(f"a scheme may have {MAX_SCHEME_CHARACTERS:,} characters at most", file)
    try:
        scheme = msgspec.convert(tomllib.loads(toml), Scheme)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"this is not a valid scheme: {explain_decode_error(error)}", file) from error
    except RecursionError as error:
        raise InputError("this is not a valid scheme: it is nested too deeply", file) from error
    return checked(scheme, file)


def write_scheme(scheme: Scheme) -> str:
    return msgspec.toml.encode(scheme).decode()


def checked(scheme: Scheme, file: str = "") -> Scheme:
    if faults := list(_faults(scheme)):
        raise InputError("this is not a valid scheme: " + "; ".join(faults), file)
    return scheme


def _faults(scheme: Scheme) -> Iterator[str]:
    if any("\0" in name for name in (*scheme.label, *scheme.link)):
        yield "a name can't hold the NUL character"
    for kind in ("labels", "links", "attributes", "fields", "hints", "layers"):
        yield from _repeats(f"two {kind} are named", (part.name for part in getattr(scheme, kind)))
    yield from _repeats("two labels have the key", (label.key for label in scheme.labels if label.key))
    attached = {label for role in scheme.roles.values() for label in role.targets}
    for label in scheme.labels:
        if label.key and label.key not in set(LABEL_KEYS):
            yield f"the key of {label.name} must be one of {listed(LABEL_KEYS, 'or')}"
        if label.needs_anchor and label.name not in attached:
            yield f"{label.name} needs an anchor, but no role leads to it"
    for link in scheme.links:
        yield from _unknown(f"link {link.name}", link.sources + link.targets, scheme.label)
        if link.role and link.symmetric:
            yield f"link {link.name} can't be both a role and symmetric"
    for attribute in scheme.attributes:
        yield from _unknown(f"attribute {attribute.name}", attribute.on, [*scheme.label, *scheme.link])
    yield from _field_faults(scheme)
    for hint in scheme.hints:
        yield from _unknown(f"hint {hint.name}", hint.labels, scheme.label)
    for number, step in enumerate(scheme.steps, 1):
        if step.label and step.link:
            yield f"step {number} must name either a label or a link, not both"
        yield from _unknown(f"step {number}", filter(None, [step.label]), scheme.label)
        yield from _unknown(f"step {number}", filter(None, [step.link]), scheme.link)
    for pattern in scheme.patterns:
        yield from _unknown(f"pattern {pattern.name}", pattern.parts, scheme.label)
    for layer in scheme.layers:
        yield from _unknown(f"layer {layer.name}", layer.labels, scheme.label)
        yield from _unknown(f"layer {layer.name}", layer.links, scheme.relations)
        yield from _unknown(f"layer {layer.name}", layer.fields, scheme.field)
        needed = {"tokens": "labels", "sentences": "labels", "answers": "fields"}.get(layer.items, "links")
        if not getattr(layer, needed):
            yield f"layer {layer.name} must list its {needed}"
    for sought in (scheme.focus.holds, scheme.focus.ends) if scheme.focus else ():
        yield from _unknown(f"the focus on {sought.name}", sought.labels, scheme.label)
        if not all(cue.strip("* ") for cue in sought.cues):
            yield f"a cue for {sought.name} is blank"
    yield from _unknown("rules", scheme.rules, RULE_CODES)
    yield from _ideal_faults(scheme)


def _field_faults(scheme: Scheme) -> Iterator[str]:
    for field in scheme.fields:
        if field.type not in FIELD_TYPES:
            yield f"field {field.name} has the type {quoted(field.type)}, but the types are {listed(FIELD_TYPES)}"
        if (field.type == "choice") != bool(field.choices):
            yield f'field {field.name} must have choices if, and only if, its type is "choice"'
        yield from field.field_type.scheme_faults(field, scheme)
        if field.labels:
            names = msgspec.structs.astuple(field.labels)
            yield from _unknown(f"field {field.name}", names, scheme.label)
            if not field.field_type.takes_labels or not scheme.overlap or len(set(names)) < len(names):
                types = listed((f'"{name}"' for name, one in FIELD_TYPES.items() if one.takes_labels), "or")
                yield f"the labels of field {field.name} must differ, and need the type {types} and overlap = true"


def _ideal_faults(scheme: Scheme) -> Iterator[str]:
    for link, count in Counter(scheme.ideal).items():
        owner, kind = f"the ideal link from {link.source} to {link.target}", scheme.link.get(link.type)
        ends = [link.source, link.target]
        if unknown := [*_unknown(owner, ends, scheme.label), *_unknown(owner, [link.type], scheme.link)]:
            yield from unknown
        elif not kind or kind.role or kind.symmetric:
            yield f"{owner} must have a type that is neither a role nor symmetric"
        elif link.source == link.target:
            yield f"{owner} must join two different labels"
        elif not kind.joins(*ends):
            yield f"{owner} has ends that {link.type} can't join"
        elif any(scheme.label[end].retired or scheme.label[end].needs_anchor for end in ends):
            yield f"{owner} has a label that is retired or needs an anchor"
        elif count > 1:
            yield f"{owner} is there twice"


def _repeats(message: str, names: Iterable[str]) -> Iterator[str]:
    return (f"{message} {name}" for name, count in Counter(names).items() if count > 1)


def _unknown(owner: str, names: Iterable[str], known: Iterable[str]) -> Iterator[str]:
    defined = set(known)
    return (f"{owner} names {name}, which the scheme doesn't define" for name in names if name not in defined)
