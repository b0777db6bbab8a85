"""How two versions of a scheme differ."""

from msgspec.structs import replace

from annotator.corpus.scheme import Scheme


def _constraints(scheme: Scheme) -> dict[str, object]:
    """The settings that decide whether markup is valid, by a readable name. Wording, colours and keys don't."""
    return {
        "overlapping spans": scheme.overlap,
        "gaps in spans": scheme.gaps,
        **{f"the label {one.name}": (one.place, one.extent, one.needs_anchor, one.retired) for one in scheme.labels},
        **{f"the link {one.name}": replace(one, definition="", advice=(), examples=()) for one in scheme.links},
        **{f"the attribute {one.name}": one for one in scheme.attributes},
        **{f"the field {one.name}": replace(one, question="") for one in scheme.fields},
    }


def may_affect_work(old: Scheme, new: Scheme) -> bool:
    # Compared in order, since a label that several roles can attach goes to the first.
    return list(_constraints(old).items()) != list(_constraints(new).items())


def changed_rules(old: Scheme, new: Scheme) -> list[str]:
    """The parts that changed in what people may mark, or in how their agreement is counted."""
    before, after = (_constraints(scheme) | {"the layers": scheme.layers} for scheme in (old, new))
    return [name for name in after | before if before.get(name) != after.get(name)]


def _names(scheme: Scheme) -> set[tuple[str, ...]]:
    return {
        *(("label", name) for name in scheme.label),
        *(("link", name) for name in scheme.link),
        *(("attribute", one.name, value) for one in scheme.attributes for value in one.values or ("",)),
        *(("field", one.name, value) for one in scheme.fields for value in one.choices or ("",)),
    }


def removes_names(old: Scheme, new: Scheme) -> bool:
    return not _names(old) <= _names(new)
