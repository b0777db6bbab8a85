"""Infers a scheme from the labels, link types, attributes and fields that files use."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import msgspec
from msgspec.structs import replace

from annotator.corpus.errors import InputError
from annotator.corpus.formats.limits import check_limits
from annotator.corpus.formats.records import Record
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import MAX_LABELS, Attribute, Field, LinkType, Scheme
from annotator.corpus.scheme_file import checked
from annotator.corpus.scheme_labels import new_label, with_label
from annotator.corpus.wording import quoted


class NoLabels(InputError):
    """The files have no labels to build a scheme from."""


# Files are read with this while their own scheme is being inferred.
NO_SCHEME = Scheme("none", ())


class SchemeBuilder:
    def __init__(self) -> None:
        # Dicts stand in for sets here, to keep the order in which things were met.
        self.labels: dict[str, None] = {}
        self.fields: dict[str, None] = {}
        self.colours: dict[str, str] = {}
        self.overlap = self.gaps = False
        self._links: dict[str, LinkType] = {}
        self._owners: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._values: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def label(self, name: str) -> None:
        self.labels[name] = None

    def has_link(self, name: str) -> bool:
        return name in self._links

    def link(self, seen: LinkType) -> None:
        known = self._links.get(seen.name, seen)
        self._links[seen.name] = LinkType(
            seen.name,
            tuple(dict.fromkeys(known.sources + seen.sources)),
            tuple(dict.fromkeys(known.targets + seen.targets)),
            role=known.role,
            symmetric=not known.role and (known.symmetric or seen.symmetric),
            transitive=known.transitive or seen.transitive,
        )

    def attribute(self, name: str, owners: Iterable[str], values: Iterable[str]) -> None:
        self._owners[name] |= dict.fromkeys(owners)
        self._values[name] |= dict.fromkeys(values)

    def observe(self, markup: Markup | None, traits: Mapping[str, LinkType] = {}) -> None:
        """`traits` says of some link types that they are roles, symmetric or transitive."""
        if not markup:
            return
        label_of = {span.id: span.label for span in markup.spans}
        self.fields |= dict.fromkeys(markup.answers)
        for span in markup.spans:
            self.label(span.label)
        for link in markup.links:
            if link.source in label_of and link.target in label_of:
                kind = traits.get(link.type) or LinkType(link.type, (), ())
                self.link(replace(kind, sources=(label_of[link.source],), targets=(label_of[link.target],)))
        owners = [(span.label, span.attributes) for span in markup.spans]
        for owner, attributes in owners + [(link.type, link.attributes) for link in markup.links]:
            for name, value in attributes.items():
                self.attribute(name, [owner], [value] if isinstance(value, str) else [])

    def observe_all(self, records: Iterable[Record], *, overlap: bool = True) -> None:
        """`overlap` says that the records' format lets spans overlap."""
        self.overlap |= overlap
        for record in records:
            check_limits(record)
            self.observe(record.markup)

    def renamed(self, rename: Callable[[str, str], str]) -> "SchemeBuilder":
        """`rename` takes a kind, such as "label", and a name. It gives the new name, or "" to leave it out."""

        def each(kind: str, names: Iterable[str]) -> tuple[str, ...]:
            return tuple(filter(None, (rename(kind, name) for name in names)))

        other = SchemeBuilder()
        other.overlap, other.gaps = self.overlap, self.gaps
        other.labels = dict.fromkeys(each("label", self.labels))
        other.fields = dict.fromkeys(each("field", self.fields))
        other.colours = {rename("label", name): colour for name, colour in self.colours.items()}
        for link in self._links.values():
            if name := rename("link", link.name):
                other.link(
                    replace(link, name=name, sources=each("label", link.sources), targets=each("label", link.targets))
                )
        for attribute, owners in self._owners.items():
            if name := rename("attribute", attribute):
                on = [rename("link" if owner in self._links else "label", owner) for owner in owners]
                other.attribute(name, on, self._values[attribute])
        return other

    def scheme(self) -> Scheme:
        if not self.labels:
            raise NoLabels("No scheme can be built, since the files have no labels. Name a scheme instead.")
        return self.added_to(Scheme("auto", (), overlap=self.overlap, gaps=self.gaps))

    def added_to(self, scheme: Scheme) -> Scheme:
        """The scheme with the names that it lacks. What it has stays, but takes in new labels and values."""
        for name in [name for name in self.labels if name not in scheme.label][: MAX_LABELS + 1]:
            label = new_label(scheme, name)
            scheme = with_label(scheme, replace(label, colour=self.colours.get(name, label.colour)))
        links = (*scheme.links, *(link for name, link in self._links.items() if name not in scheme.link))
        known = {*scheme.label, *(link.name for link in links)}
        attributes = {attribute.name: attribute for attribute in scheme.attributes}
        for name, owners in self._owners.items():
            if name not in attributes:
                on = tuple(owner for owner in owners if owner in known)
                attributes[name] = Attribute(name, on, tuple(self._values[name]))
            elif values := attributes[name].values:
                attributes[name] = replace(
                    attributes[name], values=tuple(dict.fromkeys([*values, *self._values[name]]))
                )
        asked = {field.name for field in scheme.fields}
        fields = (*scheme.fields, *(Field(name) for name in self.fields if name not in asked))
        return _storable(replace(scheme, links=links, attributes=tuple(attributes.values()), fields=fields))


def _storable(scheme: Scheme) -> Scheme:
    """A scheme's limits are only checked when it is decoded, and one that is stored must decode."""
    try:
        return checked(msgspec.json.decode(msgspec.json.encode(scheme), type=Scheme))
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"The names in these files don't fit a scheme: {_excess(scheme)}.") from error


def _excess(scheme: Scheme) -> str:
    if len(scheme.labels) > MAX_LABELS:
        return f"it may have {MAX_LABELS} labels at most, and they would give it more. Map some together, or drop some"
    values = [value for attribute in scheme.attributes for value in (attribute.name, *attribute.values)]
    misfits = [name for name in (*scheme.label, *scheme.link, *scheme.field, *values) if not 0 < len(name) <= 100]
    example = f", unlike {quoted(misfits[0])}" if misfits else ""
    return f"it needs names of 1 to 100 characters{example}"
