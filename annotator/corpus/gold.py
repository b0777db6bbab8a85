"""What gold must satisfy, and how one version of it differs from the next."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from annotator.corpus.markup import Link, Markup, Span
from annotator.corpus.matching import details_of
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text
from annotator.corpus.validation import validate
from annotator.corpus.violations import Problem
from annotator.corpus.wording import quoted
from annotator.word_problems.arithmetic.numbers import find_numbers
from annotator.word_problems.arithmetic.relevance import covering, solution
from annotator.word_problems.arithmetic.trees import slots_of


def gold_problems(markup: Markup, text: Text, scheme: Scheme) -> list[Problem]:
    return validate(markup, text, scheme) + list(_against_the_expression(markup, text, scheme))


def _against_the_expression(markup: Markup, text: Text, scheme: Scheme) -> Iterator[Problem]:
    """Marks on numbers that the expression contradicts. An annotator only gets a hint, but gold is refused."""
    if not (field := scheme.expression) or not (labels := field.labels):
        return
    numbers = find_numbers(text.content)
    if (tree := solution(markup, numbers, field)) is None:
        return
    used = slots_of(tree)
    as_used = covering(numbers, markup, labels.used_number)
    as_unused = covering(numbers, markup, labels.unused_number, labels.unused_sentence)
    for at, (number, needed, spare) in enumerate(zip(numbers, as_used, as_unused, strict=True)):
        if spare and not needed and at in used:
            cause = f"{spare[0].label}, but the {field.name} uses it"
        elif needed and not spare and at not in used:
            cause = f"{needed[0].label}, but the {field.name} doesn't use it"
        else:
            continue
        message = f"{quoted(text.quote([number.place]))} (NUM{at}) is marked {cause}."
        yield Problem("contradiction", "error", message, tuple(span.id for span in (*needed, *spare)))


@dataclass(frozen=True)
class Change:
    """A span, a link with its two ends, or a field's answer."""

    is_added: bool
    spans: tuple[Span, ...] = ()
    link: Link | None = None
    field: str = ""
    answer: str = ""


def changes(before: Markup, after: Markup, scheme: Scheme) -> list[Change]:
    """In reading order, and then the answers. Ids, notes and origins don't count."""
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
