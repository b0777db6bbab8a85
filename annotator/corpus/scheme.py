"""What may be marked, by which rules, and how agreement on it is counted. docs/schemes.md describes each setting."""

from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta, Struct

from annotator.corpus.field_types import FIELD_TYPES, TEXT, FieldType

Name = Annotated[str, Meta(min_length=1, max_length=100)]
Colour = Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}\Z")]
Place = Literal["anywhere", "last-sentence"]
LayerItems = Literal["tokens", "sentences", "link-sources", "link-pairs", "answers"]

# The editor keeps the other letters for its own commands.
LABEL_KEYS = "bcdehiopqrsuvwz"
MAX_LABELS = MAX_IDEAL_LINKS = 500


class Part(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Label(Part, frozen=True):
    name: Name
    colour: Colour = "#7a8699"
    key: str = ""
    tag: Annotated[str, Meta(max_length=8)] = ""
    definition: str = ""
    advice: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    place: Place = "anywhere"
    extent: Literal["free", "within-sentence", "whole-sentence"] = "free"
    needs_anchor: bool = False
    retired: bool = False


class LinkType(Part, frozen=True):
    name: Name
    sources: tuple[Name, ...]
    targets: tuple[Name, ...]
    role: bool = False
    symmetric: bool = False
    transitive: bool = False
    limit: Annotated[int, Meta(ge=1)] | None = None
    reach: Literal["context", "sentence"] = "context"
    definition: str = ""
    advice: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()

    def joins(self, source: str, target: str) -> bool:
        forward = source in self.sources and target in self.targets
        return forward or (self.symmetric and target in self.sources and source in self.targets)


class Attribute(Part, frozen=True):
    """A choice among `values` on a span or link, or a flag where there are none."""

    name: Name
    on: tuple[Name, ...]
    values: tuple[Name, ...] = ()


class ExpressionLabels(Part, frozen=True):
    """The labels that say what an expression answers, and which of the text it uses."""

    question: Name
    unused_sentence: Name
    used_number: Name
    unused_number: Name


class Field(Part, frozen=True):
    """A question answered once per context. Its `type` names an entry of FIELD_TYPES."""

    name: Name
    question: str = ""
    type: Name = "text"
    choices: tuple[Name, ...] = ()
    required: bool = False
    labels: ExpressionLabels | None = None

    @property
    def field_type(self) -> FieldType:
        """Falls back to text, so that a project still opens after the package with its type is uninstalled."""
        return FIELD_TYPES.get(self.type, TEXT)


class Hint(Part, frozen=True):
    name: Name
    labels: tuple[Name, ...]
    when: Literal["starts-with", "ends-with", "follows", "contains"]
    phrases: tuple[Name, ...]
    message: str
    rule: str = ""
    unless: tuple[Name, ...] = ()


class Step(Part, frozen=True):
    """A question of the guide. One that names no label and no link is about all the labels."""

    question: str
    label: str = ""
    link: str = ""
    each_sentence: bool = False


class Pattern(Part, frozen=True):
    """A typical kind of statement, with the part that each label plays in it."""

    name: str
    parts: dict[str, str] = {}
    example: str = ""


class Layer(Part, frozen=True):
    """One way of turning markup into items and categories for the agreement measures."""

    name: Name
    items: LayerItems = "tokens"
    labels: tuple[Name, ...] = ()
    links: tuple[Name, ...] = ()
    place: Place = "anywhere"
    sides: bool = False
    fields: tuple[Name, ...] = ()


class Kind(Part, frozen=True):
    """A kind of sentence: one with a span of these labels, or, until a model can tell, with one of these phrases."""

    name: Name
    labels: Annotated[tuple[Name, ...], Meta(min_length=1)]
    cues: Annotated[tuple[Name, ...], Meta(max_length=2000)] = ()


class Focus(Part, frozen=True):
    """The passages of a paper that are worth marking: those that hold one kind of sentence, and end in another."""

    holds: Kind
    ends: Kind

    @property
    def name(self) -> str:
        return f"{self.holds.name}-{self.ends.name}"


class IdealLink(Part, frozen=True):
    """A link that an ideal answer has, from a span with one label to a span with another."""

    type: Name
    source: Name
    target: Name


class Scheme(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, dict=True):
    name: Name
    labels: Annotated[tuple[Label, ...], Meta(min_length=1, max_length=MAX_LABELS)]
    title: str = ""
    description: str = ""
    overlap: bool = False
    gaps: bool = False
    links: tuple[LinkType, ...] = ()
    attributes: tuple[Attribute, ...] = ()
    fields: tuple[Field, ...] = ()
    rules: dict[str, str] = {}
    hints: tuple[Hint, ...] = ()
    steps: tuple[Step, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    layers: tuple[Layer, ...] = ()
    focus: Focus | None = None
    ideal: Annotated[tuple[IdealLink, ...], Meta(max_length=MAX_IDEAL_LINKS)] = ()
    # The ideal links of retired labels, kept so that restoring a label restores them.
    retired_ideal: tuple[IdealLink, ...] = ()

    @cached_property
    def label(self) -> dict[str, Label]:
        return {label.name: label for label in self.labels}

    @cached_property
    def link(self) -> dict[str, LinkType]:
        return {link.name: link for link in self.links}

    @cached_property
    def field(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def learnt_field(self) -> Field | None:
        """The one field that models answer: the first whose type has a learner."""
        return next((field for field in self.fields if field.field_type.learner), None)

    @cached_property
    def roles(self) -> dict[str, LinkType]:
        return {link.name: link for link in self.links if link.role}

    @cached_property
    def relations(self) -> dict[str, LinkType]:
        """The link types other than roles. Only these count in link scores and agreement."""
        return {link.name: link for link in self.links if not link.role}

    @cached_property
    def anchors(self) -> frozenset[str]:
        return frozenset(label for role in self.roles.values() for label in role.sources)

    @cached_property
    def element_roles(self) -> dict[str, LinkType]:
        """For each label that exists only as part of a statement, the role that attaches it."""
        return {
            label: role
            for role in reversed(self.roles.values())
            for label in role.targets
            if self.label[label].needs_anchor
        }

    @cached_property
    def agreement_layers(self) -> tuple[Layer, ...]:
        if self.layers:
            return self.layers
        spans = Layer("spans", labels=tuple(self.label))
        links = Layer("links", "link-pairs", links=tuple(self.relations))
        answers = Layer("answers", "answers", fields=tuple(one.name for one in self.fields if one.type != "text"))
        return tuple(layer for layer in (spans, links, answers) if layer.labels or layer.links or layer.fields)
