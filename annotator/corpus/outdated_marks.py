"""Leaving out the marks that the present rubric doesn't allow. Stored work itself is never changed."""

from collections.abc import Sequence, Set

from msgspec.structs import replace

from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text
from annotator.corpus.validation import errors, faults, validate
from annotator.corpus.violations import Violation

_BreakKey = tuple[str, tuple[str, ...], tuple[str, ...]]


def without_breaks(markup: Markup, text: Text, scheme: Scheme, tolerated: Set[_BreakKey] = frozenset()) -> Markup:
    """Removes marks that break the scheme until none does: removing an anchor leaves its parts invalid.

    The violations in `tolerated` are ignored.
    """
    while found := [
        one for one in validate(markup, text, scheme) if (one.spans or one.links) and _key(one) not in tolerated
    ]:
        spans = {id for one in found if not one.links for id in one.spans}
        markup = markup.without(spans, {id for one in found for id in one.links})
    return replace(markup, answers={name: one for name, one in markup.answers.items() if name in scheme.field})


def without_outdated(markup: Markup, text: Text, scheme: Scheme, earlier: Sequence[Scheme]) -> Markup:
    """Removes what an earlier version allowed and this one doesn't. A mark that broke every version stays."""
    if not earlier or not (breaks := set(map(_key, validate(markup, text, scheme)))):
        return markup
    for old in earlier:
        if not faults(markup, text, old):
            breaks &= set(map(_key, errors(markup, text, old)))
    return without_breaks(markup, text, scheme, tolerated=breaks)


def _key(violation: Violation) -> _BreakKey:
    return violation.code, violation.spans, violation.links
