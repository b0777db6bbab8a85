"""Adding, renaming and removing a label, in every part of a scheme that names it."""

from collections import Counter

from msgspec.structs import replace

from annotator.corpus.scheme import LABEL_KEYS, Focus, IdealLink, Label, Scheme

_PALETTE = (
    "#3b82d6", "#dc4a43", "#2f9e5b", "#d9a800", "#9159d6", "#14a3a3", "#e07b24", "#d452a0", "#7a8699",
    "#86a61f", "#5560d9", "#a8693c", "#1fa8d9", "#b5365f",
)  # fmt: skip


def new_label(scheme: Scheme, name: str) -> Label:
    """Gives it the least used colour, and a free key if there is one, preferably a letter of its name."""
    uses = Counter(label.colour for label in scheme.labels if not label.retired)
    taken = {label.key for label in scheme.labels}
    free = [key for key in LABEL_KEYS if key not in taken]
    key = next((letter for letter in [*name.lower(), *free] if letter in free), "")
    return Label(name, min(_PALETTE, key=uses.__getitem__), key)


def with_label(scheme: Scheme, label: Label) -> Scheme:
    """Adds the label, also to each link type and token layer that listed all the labels before."""
    everything = {one.name for one in scheme.labels if not one.retired}

    def is_full(names: tuple[str, ...]) -> bool:
        return everything <= set(names)

    def grown(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*names, label.name])) if is_full(names) else names

    links = [
        replace(link, sources=grown(link.sources), targets=grown(link.targets))
        if not link.role and is_full(link.sources) and is_full(link.targets)
        else link
        for link in scheme.links
    ]
    return replace(
        scheme,
        labels=tuple((scheme.label | {label.name: label}).values()),
        links=tuple(links),
        layers=tuple(replace(one, labels=grown(one.labels)) if one.items == "tokens" else one for one in scheme.layers),
    )


def renamed(scheme: Scheme, old: str, new: str) -> Scheme:
    """Renames a label. A blank `new` removes it, with the steps, patterns, examples and ideal links that need it."""

    def name(one: str) -> str:
        return new if one == old else one

    def names(some: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(filter(None, map(name, some)))

    def example(source: str) -> str:
        return source.replace(f"]({old})", f"]({new})") if new or f"]({old})" not in source else ""

    def examples(sources: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(filter(None, map(example, sources)))

    def links(ideal: tuple[IdealLink, ...]) -> tuple[IdealLink, ...]:
        changed = (replace(link, source=name(link.source), target=name(link.target)) for link in ideal)
        return tuple(link for link in changed if link.source and link.target)

    kinds = (scheme.focus.holds, scheme.focus.ends) if scheme.focus else ()
    sought = [replace(kind, labels=names(kind.labels)) for kind in kinds if names(kind.labels)]
    return replace(
        scheme,
        labels=tuple(
            replace(one, name=name(one.name), examples=examples(one.examples))
            for one in scheme.labels
            if name(one.name)
        ),
        links=tuple(
            replace(one, sources=names(one.sources), targets=names(one.targets), examples=examples(one.examples))
            for one in scheme.links
        ),
        attributes=tuple(replace(one, on=names(one.on)) for one in scheme.attributes),
        hints=tuple(replace(one, labels=names(one.labels)) for one in scheme.hints),
        steps=tuple(replace(one, label=name(one.label)) for one in scheme.steps if new or one.label != old),
        patterns=tuple(
            replace(one, parts={name(key): part for key, part in one.parts.items()}, example=example(one.example))
            for one in scheme.patterns
            if new or old not in one.parts
        ),
        layers=tuple(replace(one, labels=names(one.labels)) for one in scheme.layers),
        focus=Focus(*sought) if len(sought) == 2 else None,
        ideal=links(scheme.ideal),
        retired_ideal=links(scheme.retired_ideal),
    )


def retired(scheme: Scheme, name: str) -> Scheme:
    """Takes a label out of the rubric and frees its key, but keeps it defined so that earlier work can be read."""
    without = renamed(scheme, name, "")
    return replace(
        scheme,
        labels=tuple(without.label.get(one.name) or replace(one, retired=True, key="") for one in scheme.labels),
        links=tuple(replace(one, examples=without.link[one.name].examples) for one in scheme.links),
        steps=without.steps,
        ideal=without.ideal,
        retired_ideal=(*scheme.retired_ideal, *(link for link in scheme.ideal if name in (link.source, link.target))),
    )
