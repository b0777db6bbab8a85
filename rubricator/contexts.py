"""Contexts as the Python API hands them out, and the scheme that a set of them shares."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import InitVar, dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Self

import msgspec

from annotator.corpus.alignment import AlignmentError, align
from annotator.corpus.errors import InputError
from annotator.corpus.formats.infer_scheme import SchemeBuilder
from annotator.corpus.formats.limits import check_limits
from annotator.corpus.formats.records import Record, Split
from annotator.corpus.formats.text_rows import segmented
from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Range, Text
from annotator.corpus.validation import faults
from annotator.corpus.wording import counted, listed, quoted
from annotator.schemes import DEFAULT_SCHEME, built_in
from annotator.schemes.lookup import AUTO, load_scheme, usual_if_it_fits
from rubricator.options import StrPath, as_path

SchemeChoice = Scheme | StrPath


# What people fill in from a data frame. It is checked at once, so that an error can name its context.
_FIELD_TYPES: dict[str, Any] = {
    "id": str,
    "text": str,
    "markup": Markup | None,
    "annotator": str,
    "split": Split,
    "source": str,
    "metadata": dict[str, Any],
}


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} can't be stored as JSON")
    return value.tolist()


class QuotedSpan(NamedTuple):
    label: str
    text: str
    start: int
    end: int


@dataclass(frozen=True, repr=False)
class Context:
    """A text with its markup, which is None if nobody has marked it. Offsets index `text`, end exclusive."""

    id: str
    text: str
    markup: Markup | None = None
    annotator: str = ""
    split: Split = ""
    source: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    # The text around it in its source.
    before: str = ""
    after: str = ""
    # Without these two, the text is split as an import would split it.
    sentences: Sequence[Range] = ()
    tokens: Sequence[Range] = ()
    # Where it was read from, and with which scheme.
    file: str = field(default="", compare=False)
    scheme: Scheme | None = field(default=None, compare=False)
    # `dataclasses.replace` passes on the text, markup and tokens of the context that it copies in this.
    _copied: InitVar[tuple[str, Markup | None, Sequence[Range]] | None] = None

    def __post_init__(self, _copied: tuple[str, Markup | None, Sequence[Range]] | None) -> None:
        store = partial(object.__setattr__, self)
        store("id", str(self.id) if isinstance(self.id, Integral) else self.id)
        for name, kind in _FIELD_TYPES.items():
            try:
                store(name, msgspec.convert(msgspec.to_builtins(getattr(self, name), enc_hook=_from_numpy), kind))
            except (TypeError, msgspec.ValidationError) as error:
                raise InputError(f"Context {self.id!r} can't have this {name}: {error}.") from None

        text, markup, tokens = _copied or (self.text, None, ())
        has_new_text = text != self.text
        if has_new_text and markup and markup.spans and markup == self.markup:
            raise InputError(
                f"Context {self.id!r} has spans, which would point at other words in a changed text. "
                "Pass markup=None as well or, if the offsets still hold, make a new Context."
            )
        if not (self.sentences or self.tokens) or (has_new_text and tokens == self.tokens):
            split = segmented(self.text, self.id, None)
            store("sentences", tuple(split.sentences))
            store("tokens", tuple(split.tokens))
        store("_copied", (self.text, self.markup, self.tokens))

    def __repr__(self) -> str:
        marks = counted(len(self.markup.spans), "span") if self.markup else "unmarked"
        by = f" by {self.annotator}" if self.annotator else ""
        return f"<Context {self.id!r}, {marks}{by}: {quoted(' '.join(self.text.split()), 50)}>"

    @property
    def segmented(self) -> Text:
        """The text with its sentences and tokens, as the rest of Rubricator takes it."""
        return Text(self.text, self.sentences, self.tokens)

    @property
    def words(self) -> list[str]:
        return self.segmented.words

    @property
    def spans(self) -> list[QuotedSpan]:
        """Each span's label, text and offsets. `markup.spans` has the whole spans, in the same order."""
        spans = self.markup.spans if self.markup else ()
        return [QuotedSpan(span.label, self.quote(span), span.start, span.end) for span in spans]

    def quote(self, span: Span) -> str:
        """The span's text. A gap in it is shown as an ellipsis."""
        return self.segmented.quote(span.fragments)

    @classmethod
    def from_record(cls, record: Record, scheme: Scheme | None) -> Self:
        text = record.text
        return cls(
            id=record.id,
            text=text.content,
            markup=record.markup,
            annotator=record.annotator,
            split=record.split,
            source=record.source,
            metadata=record.metadata,
            before=record.before,
            after=record.after,
            sentences=tuple(text.sentences),
            tokens=tuple(text.tokens),
            file=record.file,
            scheme=scheme,
        )

    def to_record(self) -> Record:
        return Record(
            id=self.id,
            source=self.source or self.id,
            text=self.segmented,
            markup=self.markup,
            split=self.split,
            before=self.before,
            after=self.after,
            metadata=self.metadata,
            annotator=self.annotator,
        )


class Corpus(list[Context]):
    """A list of contexts. `notes` says what reading them changed or left out."""

    def __init__(self, contexts: Iterable[Context] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(contexts)
        self.notes = list(notes)

    def __repr__(self) -> str:
        labels = Counter(span.label for context in self if context.markup for span in context.markup.spans)
        people = sorted({context.annotator for context in self} - {""})
        by = f" by {listed(people)}" if people else ""
        spans = ", ".join(f"{label} {count:,}" for label, count in labels.most_common()) or "no spans"
        return f"<Corpus of {counted(len({context.id for context in self}), 'context')}{by}: {spans}>"

    @property
    def scheme(self) -> Scheme:
        return scheme_for(self, "")


def as_contexts(given: Iterable[Context]) -> list[Context]:
    for context in (contexts := list(given)):
        if not isinstance(context, Context):
            raise TypeError(f"Expected contexts, and got a {type(context).__name__} in place of one.")
    return contexts


def grouped_by_id(contexts: Iterable[Context], scheme: Scheme) -> list[list[Context]]:
    """Everyone's copies of each context, with their marks moved to the first copy's text, as a project stores them."""
    groups: defaultdict[str, list[Context]] = defaultdict(list)
    for context in contexts:
        group = groups[context.id]
        if any(context.annotator == other.annotator for other in group):
            whose = context.annotator or "The list"
            raise InputError(f"{whose} has two contexts with the id {quoted(context.id)}.")
        group.append(_aligned(context, group[0], scheme) if group else context)
    return list(groups.values())


def _aligned(copy: Context, first: Context, scheme: Scheme) -> Context:
    markup = copy.markup
    try:
        if markup and copy.text != first.text:
            markup = align(markup, copy.segmented, first.segmented, scheme)
    except AlignmentError as error:
        whose = f"{copy.annotator}'s context {quoted(copy.id)} can't be aligned with {first.annotator}'s"
        raise InputError(f"{whose}: {error}. Leave it out, or give it another id.") from None
    return replace(first, markup=markup, annotator=copy.annotator)


def given_scheme(choice: SchemeChoice) -> Scheme:
    return choice if isinstance(choice, Scheme) else load_scheme(str(as_path(choice)))


def scheme_for(contexts: Sequence[Context], choice: SchemeChoice) -> Scheme:
    """The chosen scheme, or else the one that the contexts share. Each context is checked against it."""
    for context in contexts:
        check_limits(context.to_record())
    scheme = _shared_scheme(contexts) if choice in ("", AUTO) else given_scheme(choice)
    if misfit := _first_misfit(contexts, scheme):
        raise InputError(f"{misfit} It was checked against the scheme {quoted(scheme.name)}; scheme= names another.")
    return scheme


def _first_misfit(contexts: Sequence[Context], scheme: Scheme) -> str | None:
    for context in contexts:
        if context.markup and (found := faults(context.markup, context.segmented, scheme)):
            return f"Context {quoted(context.id)}: {found[0].message}"
    return None


def _shared_scheme(contexts: Sequence[Context]) -> Scheme:
    """A scheme that someone wrote wins over those that were built from files, which are merged."""
    schemes: list[Scheme] = []
    for context in contexts:
        if context.scheme and context.scheme not in schemes:
            schemes.append(context.scheme)
    written = [scheme for scheme in schemes if scheme.name != AUTO]
    if len(written) > 1:
        names = listed(quoted(scheme.name) for scheme in written)
        raise InputError(f"These contexts have different schemes: {names}. Pass the one to use as scheme=.")
    if written or (len(schemes) == 1 and not _first_misfit(contexts, schemes[0])):
        return (written or schemes)[0]
    return _merged(schemes, contexts)


def _merged(schemes: Sequence[Scheme], contexts: Sequence[Context]) -> Scheme:
    sketch, usual = SchemeBuilder(), built_in(DEFAULT_SCHEME)
    sketch.overlap = not schemes or any(scheme.overlap for scheme in schemes)
    sketch.gaps = not schemes or any(scheme.gaps for scheme in schemes)
    for scheme in schemes:
        for label in scheme.label:
            sketch.label(label)
        for link in scheme.links:
            sketch.link(link)
    for context in contexts:
        sketch.observe(context.markup)
    return usual_if_it_fits(sketch.scheme(), usual) if sketch.labels else usual
