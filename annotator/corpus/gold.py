"""What gold must satisfy, and how one version of it differs from the next."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from annotator.corpus.markup import Link, Markup, Span
from annotator.corpus.matching import details_of
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text
from annotator.corpus.validation import validate
from annotator.corpus.violations import Violation


def gold_violations(markup: Markup, text: Text, scheme: Scheme) -> list[Violation]:
    against_answers = [error for field in scheme.fields for error in field.field_type.gold_errors(field, markup, text)]
    return validate(markup, text, scheme) + against_answers


@dataclass(frozen=True)
class Change:
    """A span, a link with its two ends, or a field's answer."""

    is_added: bool
    spans: tuple[Span, ...] = ()
    link: Link | None = None
    field: str = ""
    answer: str = ""


def changes(before: Markup, after: Markup, scheme: Scheme) -> list[Change]:
    """The marks added and removed, in reading order, and then the answers. Ids, notes and origins don't count."""
    old, new = dict(_marks(before, scheme, is_added=False)), dict(_marks(after, scheme, is_added=True))
    found = [change for ours, theirs in ((old, new), (new, old)) for key, change in ours.items() if key not in theirs]
    return sorted(
        found, key=lambda one: (not one.spans, max((span.start for span in one.spans), default=0), bool(one.link))
    )


def _marks(markup: Markup, scheme: Scheme, *, is_added: bool) -> Iterator[tuple[Hashable, Change]]:
    turns: Counter[Hashable] = Counter()

    def numbered(*content: Hashable) -> Hashable:
        turns[content] += 1
        return content, turns[content]

    spans = markup.spans_by_id()
    for span in markup.spans:
        yield numbered(span.key, details_of(span)), Change(is_added, (span,))
    for link in markup.links:
        ends = spans[link.source], spans[link.target]
        keys = (frozenset if scheme.link[link.type].symmetric else tuple)(span.key for span in ends)
        yield numbered(link.type, keys, details_of(link)), Change(is_added, ends, link)
    for name, answer in markup.answers.items():
        yield (name, answer.value), Change(is_added, field=name, answer=answer.value)
