"""The scheme's advice on spans and answers. static/editor/hints.js mirrors it, on shared test cases."""

from collections.abc import Sequence

from annotator.corpus.answers import answer_hints
from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import Hint, Scheme
from annotator.corpus.text import Text
from annotator.corpus.violations import Violation


def hints(markup: Markup, text: Text, scheme: Scheme) -> list[Violation]:
    words = [word.lower() for word in text.words]
    taken = {token for span in markup.spans for part in span.fragments for token in text.tokens_in(*part)}
    return [
        violation
        for span in markup.spans
        for hint in scheme.hints
        if span.label in hint.labels and len(span.fragments) == 1
        if (violation := _check(hint, span, text, words, taken))
    ] + list(answer_hints(markup, text, scheme))


def _check(hint: Hint, span: Span, text: Text, words: Sequence[str], taken: set[int]) -> Violation | None:
    held = text.tokens_in(span.start, span.end)
    inside = words[held.start : held.stop]
    if not inside or any(_find(inside, exception.lower().split()) is not None for exception in hint.unless):
        return None
    for phrase in hint.phrases:
        wanted = phrase.lower().split()
        size = len(wanted)
        if hint.when == "follows":
            first = held.start - size
            opening = text.sentence_tokens(text.sentence_at(span.start)).start
            if first < opening or words[first : held.start] != wanted or taken.intersection(range(first, held.start)):
                continue
            fix = (text.tokens[first][0], span.end)
        elif size >= len(inside):
            continue
        elif hint.when == "ends-with":
            if inside[-size:] != wanted:
                continue
            fix = (span.start, text.tokens[held.stop - size - 1][1])
        else:
            at = _find(inside[:size] if hint.when == "starts-with" else inside[:-1], wanted)
            if at is None:
                continue
            fix = (text.tokens[held.start + at + size][0], span.end)
        message = hint.message.replace("{phrase}", phrase).replace("{label}", span.label)
        return Violation(hint.name, "hint", message, (span.id,), rule=hint.rule, fix=fix)
    return None


def _find(words: Sequence[str], wanted: Sequence[str]) -> int | None:
    return next((at for at in range(len(words) - len(wanted) + 1) if words[at : at + len(wanted)] == wanted), None)
