"""The concepts and links of a scheme's ideal explanation, and the edits by which a lead draws it."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from annotator.corpus.errors import InputError
from annotator.corpus.scheme import MAX_IDEAL_LINKS, MAX_LABELS, IdealLink, Label, Scheme
from annotator.corpus.scheme_file import checked
from annotator.corpus.scheme_labels import new_label, renamed, retired, with_label
from annotator.corpus.wording import quoted

MAX_NAME, MAX_TAG, MAX_DEFINITION, MAX_EDITS = 100, 8, 2000, 500
Action = Literal["add", "change", "remove", "clear", "link", "unlink", "reverse"]
# Tells whether stored work has a span with this label.
InUse = Callable[[str], bool]


class Edit(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One edit to the ideal explanation. `other` is a concept's new name, or a link's target."""

    action: Action
    name: str = ""
    other: str = ""
    type: str = ""
    tag: str = ""
    definition: str = ""


def concepts(scheme: Scheme) -> dict[str, Label]:
    return {label.name: label for label in scheme.labels if not label.retired and not label.needs_anchor}


def directed_types(scheme: Scheme) -> list[str]:
    return [name for name, link in scheme.relations.items() if not link.symmetric]


def may_have_ideal(scheme: Scheme) -> bool:
    """A scheme with statements can't be given one, since its labels are parts of statements and not concepts."""
    return bool(scheme.ideal or (directed_types(scheme) and not scheme.roles))


def edited(scheme: Scheme, edit: Edit, in_use: InUse) -> Scheme:
    """Apply one edit. The result may be invalid, so pass it through `finished` before storing it."""
    if edit.action == "add":
        return _added(scheme, _fit_name(scheme, edit.name))
    if edit.action == "clear":
        for name in concepts(scheme):
            scheme = _removed(scheme, name, in_use)
        return scheme
    for name in (edit.name,) if edit.action in ("change", "remove") else (edit.name, edit.other):
        if name not in concepts(scheme):
            raise InputError(f"There is no concept {quoted(name)}." if name else "Choose a concept for each end.")
    if edit.action == "change":
        return _changed(scheme, edit, in_use)
    if edit.action == "remove":
        return _removed(scheme, edit.name, in_use)
    link = IdealLink(edit.type, edit.name, edit.other)
    if edit.action == "link":
        return _linked(scheme, link)
    if link not in scheme.ideal:
        raise InputError(f"There is no link from {quoted(link.source)} to {quoted(link.target)}.")
    scheme = replace(scheme, ideal=tuple(one for one in scheme.ideal if one != link))
    return _linked(scheme, IdealLink(link.type, link.target, link.source)) if edit.action == "reverse" else scheme


def finished(scheme: Scheme) -> Scheme:
    if not concepts(scheme):
        raise InputError("Add a concept before you save.")
    layers = tuple(layer for layer in scheme.layers if layer.labels or layer.items != "tokens")
    return checked(replace(scheme, layers=layers, hints=tuple(hint for hint in scheme.hints if hint.labels)))


def tidy(name: str) -> str:
    return " ".join(name.split())


def _fit_name(scheme: Scheme, name: str, instead_of: str = "") -> str:
    """Tidy and check a concept's name. Names that differ only in letter case clash, since importers ignore case."""
    name = tidy(name)
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise InputError(f"A concept's name must have from 1 to {MAX_NAME} printable characters.")
    for label in scheme.labels:
        if label.name.casefold() == name.casefold() and label.name != instead_of:
            if label.retired and not instead_of:
                return label.name
            raise InputError(f"There is a {'retired ' if label.retired else ''}concept {quoted(label.name)} already.")
    return name


def _short_name(scheme: Scheme, name: str) -> str:
    """Return the name's longest word that isn't already another concept's tag."""
    taken = {label.tag for label in scheme.labels}
    words = [word.upper()[:MAX_TAG] for word in sorted(re.findall(r"\w+", name) or [name], key=len, reverse=True)]
    numbered = (f"{words[0][: MAX_TAG - 3]}{number}" for number in count(2))
    return next((word for word in words if word not in taken), "") or next(tag for tag in numbered if tag not in taken)


def _added(scheme: Scheme, name: str) -> Scheme:
    """Add a concept. A retired concept of that name is restored with its links."""
    label = new_label(scheme, name)
    if name in scheme.label:
        return _relinked(with_label(scheme, replace(scheme.label[name], retired=False, key=label.key)))
    if len(scheme.labels) >= MAX_LABELS:
        raise InputError(f"A scheme may have {MAX_LABELS} concepts at most.")
    return with_label(scheme, replace(label, tag=_short_name(scheme, name)))


def _relinked(scheme: Scheme) -> Scheme:
    """Restore the retired links whose two concepts are both in use again."""
    live = concepts(scheme).keys()
    due = [link for link in scheme.retired_ideal if {link.source, link.target} <= live]
    for link in due:
        # Someone who edited the scheme's TOML may have added the link again, or removed its type.
        with suppress(InputError):
            scheme = _linked(scheme, link)
    return replace(scheme, retired_ideal=tuple(link for link in scheme.retired_ideal if link not in due))


def _changed(scheme: Scheme, edit: Edit, in_use: InUse) -> Scheme:
    name = edit.name if edit.other == edit.name else _fit_name(scheme, edit.other, instead_of=edit.name)
    if len(edit.tag) > MAX_TAG or not edit.tag.isprintable():
        raise InputError(f"A short name may have {MAX_TAG} printable characters at most.")
    if len(edit.definition) > max(MAX_DEFINITION, len(scheme.label[edit.name].definition)):
        raise InputError(f"A description may have {MAX_DEFINITION:,} characters at most.")
    if name != edit.name and in_use(edit.name):
        raise InputError(
            f"{quoted(edit.name)} can't be renamed: stored marks have that name, and they are never rewritten. "
            "You can change its short name and description, or retire it and add another concept."
        )
    scheme = renamed(scheme, edit.name, name)
    label = replace(scheme.label[name], tag=edit.tag, definition=edit.definition)
    return replace(scheme, labels=tuple((scheme.label | {name: label}).values()))


def _removed(scheme: Scheme, name: str, in_use: InUse) -> Scheme:
    return retired(scheme, name) if in_use(name) else renamed(scheme, name, "")


def _linked(scheme: Scheme, link: IdealLink) -> Scheme:
    """Add the link, and extend its type's sources and targets if they don't allow these two concepts."""
    if link.type not in directed_types(scheme):
        raise InputError(f"The scheme has no directed link type {quoted(link.type)}.")
    if link.source == link.target:
        raise InputError("A link joins two different concepts.")
    if link in scheme.ideal:
        raise InputError(f"{quoted(link.source)} leads to {quoted(link.target)} already.")
    if len(scheme.ideal) >= MAX_IDEAL_LINKS:
        raise InputError(f"An ideal explanation may have {MAX_IDEAL_LINKS} links at most.")
    if not (kind := scheme.link[link.type]).joins(link.source, link.target):
        sources, targets = dict.fromkeys([*kind.sources, link.source]), dict.fromkeys([*kind.targets, link.target])
        kind = replace(kind, sources=tuple(sources), targets=tuple(targets))
    return replace(scheme, links=tuple((scheme.link | {kind.name: kind}).values()), ideal=(*scheme.ideal, link))
