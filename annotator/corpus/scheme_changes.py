"""How two versions of a scheme differ."""

from msgspec.structs import replace

from annotator.corpus.scheme import Scheme


def _constraints(scheme: Scheme) -> object:
    """All that decides whether markup is valid, without the words, colours and keys."""
    return (
        scheme.overlap,
        scheme.gaps,
        [(label.name, label.place, label.extent, label.needs_anchor, label.retired) for label in scheme.labels],
        [replace(link, definition="", advice=(), examples=()) for link in scheme.links],
        scheme.attributes,
        [replace(field, question="") for field in scheme.fields],
    )


def may_affect_work(old: Scheme, new: Scheme) -> bool:
    return _constraints(old) != _constraints(new)


def _names(scheme: Scheme) -> set[tuple[str, ...]]:
    return {
        *(("label", name) for name in scheme.label),
        *(("link", name) for name in scheme.link),
        *(("attribute", one.name, value) for one in scheme.attributes for value in one.values or ("",)),
        *(("field", one.name, value) for one in scheme.fields for value in one.choices or ("",)),
    }


def removes_names(old: Scheme, new: Scheme) -> bool:
    return not _names(old) <= _names(new)
