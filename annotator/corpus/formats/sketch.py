"""Builds a scheme from what files are seen to hold."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import cycle

from annotator.corpus.errors import InputError
from annotator.corpus.scheme import LABEL_KEYS, Attribute, Field, Label, LinkType, Scheme
from annotator.corpus.scheme_file import checked

_PALETTE = ("#3b82d6", "#dc4a43", "#2f9e5b", "#d9a800", "#9159d6", "#14a3a3", "#e07b24", "#d452a0", "#7a8699")


class Sketch:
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

    def scheme(self) -> Scheme:
        if not self.labels:
            raise InputError("No scheme can be built, since the files have no labels. Name a scheme instead.")
        free = list(LABEL_KEYS)
        labels = []
        for name, colour in zip(self.labels, cycle(_PALETTE)):
            key = next((letter for letter in [*name.lower(), *free] if letter in free), "")
            free = [letter for letter in free if letter != key]
            labels.append(Label(name, self.colours.get(name, colour), key))
        known = {*self.labels, *self._links}
        attributes = tuple(
            Attribute(name, tuple(owner for owner in owners if owner in known), tuple(self._values[name]))
            for name, owners in self._owners.items()
        )
        links = tuple(self._links.values())
        return checked(
            Scheme(
                "auto",
                tuple(labels),
                overlap=self.overlap,
                gaps=self.gaps,
                links=links,
                attributes=attributes,
                fields=tuple(map(Field, self.fields)),
            )
        )
