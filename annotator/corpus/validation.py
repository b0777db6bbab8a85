"""Checks markup against its text and scheme. static/editor/checks.js mirrors the errors, on shared test cases."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from annotator.corpus.answers import why_unusable
from annotator.corpus.markup import Attributes, Link, Markup, Span
from annotator.corpus.matching import shared_characters
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text
from annotator.corpus.violations import Violation
from annotator.corpus.wording import listed, quoted

RULE_CODES = (
    "blank", "repeated", "overlap", "gaps", "place", "extent", "no-anchor", "two-anchors",
    "link-ends", "link-limit", "link-reach", "unanswered", "unusable", "retired", "contradiction",
)  # fmt: skip


def validate(markup: Markup, text: Text, scheme: Scheme) -> list[Violation]:
    """Every structural fault, and then every broken rule among the marks that have no fault."""
    if found := faults(markup, text, scheme):
        markup = markup.without({id for one in found for id in one.spans}, {id for one in found for id in one.links})
    return found + errors(markup, text, scheme)


def errors(markup: Markup, text: Text, scheme: Scheme) -> list[Violation]:
    """The scheme's rules that the markup breaks. It must have no faults."""
    found = [error for check in (_span_errors, _link_errors, _answer_errors) for error in check(markup, text, scheme)]
    return [replace(error, rule=scheme.rules.get(error.code, "")) for error in found]


def faults(markup: Markup, text: Text, scheme: Scheme) -> list[Violation]:
    """What is wrong with the structure, whatever the scheme's rules say."""
    found = []
    span_ids = Counter(span.id for span in markup.spans)
    link_ids = Counter(link.id for link in markup.links)
    for span in markup.spans:
        found += [
            Violation(code, "fault", f"Span {span.id} {message}.", spans=(span.id,))
            for code, message in _span_faults(span, span_ids[span.id], text, scheme)
        ]
    for link in markup.links:
        found += [
            Violation(code, "fault", f"Link {link.id} {message}.", links=(link.id,))
            for code, message in _link_faults(link, link_ids[link.id], span_ids, scheme)
        ]
    fields = {field.name: field for field in scheme.fields}
    for name, answer in markup.answers.items():
        if name not in fields:
            found.append(Violation("unknown-field", "fault", f"The scheme has no field {quoted(name)}."))
        elif fields[name].choices and answer.value not in fields[name].choices:
            found.append(Violation("unknown-choice", "fault", f"{quoted(answer.value)} is not a choice for {name}."))
    return found


def _span_faults(span: Span, id_count: int, text: Text, scheme: Scheme) -> Iterator[tuple[str, str]]:
    if id_count > 1:
        yield "repeated-id", "shares its id with another span"
    if span.label not in scheme.label:
        yield "unknown-label", f"has the label {quoted(span.label)}, but the scheme has only {listed(scheme.label)}"
    reached = 0
    for start, end in span.fragments:
        if end > len(text.content):
            yield "bad-offsets", f"ends at {end}, past the end of the text at {len(text.content)}"
        elif not reached <= start <= end:
            yield "bad-offsets", f"has the offsets {start}–{end}, which are negative or out of order"
        reached = end
    yield from _attribute_faults(span.attributes, scheme)


def _link_faults(link: Link, id_count: int, span_ids: Counter[str], scheme: Scheme) -> Iterator[tuple[str, str]]:
    if id_count > 1:
        yield "repeated-id", "shares its id with another link"
    if link.type not in scheme.link:
        yield "unknown-link-type", f"has the type {quoted(link.type)}, which the scheme doesn't define"
    for end in (link.source, link.target):
        if end not in span_ids:
            yield "dangling-link", f"points at {quoted(end)}, which is no span of this context"
    yield from _attribute_faults(link.attributes, scheme)


def _attribute_faults(attributes: Attributes, scheme: Scheme) -> Iterator[tuple[str, str]]:
    for name, value in attributes.items():
        declared = next((attribute for attribute in scheme.attributes if attribute.name == name), None)
        if declared is None:
            yield "unknown-attribute", f"has the attribute {quoted(name)}, which the scheme doesn't define"
        elif value not in (declared.values or (True,)):
            yield "unknown-attribute", f"has {name} = {value}, which is not one of its values"


def _error(code: str, message: str, *spans: Span, links: tuple[str, ...] = ()) -> Violation:
    return Violation(code, "error", message, tuple(span.id for span in spans), links)


def _span_errors(markup: Markup, text: Text, scheme: Scheme) -> Iterator[Violation]:
    def named(span: Span) -> str:
        return f"{span.label} {quoted(text.quote(span.fragments))}"

    seen = set()
    furthest: Span | None = None
    reached = 0
    for span in sorted(markup.spans, key=lambda span: (span.fragments[0][0], span.fragments[-1][1])):
        label, key, start, end = scheme.label[span.label], span.key, span.fragments[0][0], span.fragments[-1][1]
        if not all(text.content[left:right].strip() for left, right in span.fragments):
            yield _error("blank", f"A {span.label} covers no words.", span)
            continue
        first, last = text.sentence_at(start), text.sentence_at(end - 1)
        # Where spans may overlap, two statements can share the words of their anchor.
        if key in seen and not (scheme.overlap and span.label in scheme.anchors):
            yield _error("repeated", f"{named(span)} is marked twice.", span)
        elif (
            not scheme.overlap
            and furthest
            and start < reached
            and shared_characters(span.fragments, furthest.fragments)
        ):
            yield _error("overlap", f"{named(span)} overlaps {named(furthest)}.", span, furthest)
        if label.retired:
            yield _error("retired", f"{named(span)} has a label that is no longer used.", span)
        if len(span.fragments) > 1 and not scheme.gaps:
            yield _error("gaps", f"{named(span)} has a gap.", span)
        if label.place == "last-sentence" and first < len(text.sentences) - 1:
            yield _error("place", f"{named(span)} lies outside the last sentence.", span)
        elif label.extent == "within-sentence" and first != last:
            yield _error("extent", f"{named(span)} runs into the next sentence.", span)
        elif label.extent == "whole-sentence" and span.fragments != (text.sentences[first],):
            yield _error("extent", f"{named(span)} must cover one whole sentence.", span)
        seen.add(key)
        if end > reached:
            furthest, reached = span, end

    anchors: defaultdict[str, set[str]] = defaultdict(set)
    for link in markup.links:
        if link.type in scheme.roles:
            anchors[link.target].add(link.source)
    for span in markup.spans:
        if role := scheme.element_roles.get(span.label):
            if not anchors[span.id]:
                yield _error("no-anchor", f"{named(span)} belongs to no {listed(role.sources, 'or')}.", span)
            elif len(anchors[span.id]) > 1:
                yield _error("two-anchors", f"{named(span)} belongs to more than one statement.", span)


def _link_errors(markup: Markup, text: Text, scheme: Scheme) -> Iterator[Violation]:
    def words(span: Span) -> str:
        return quoted(text.quote(span.fragments))

    spans = markup.spans_by_id()
    seen = set()
    used: defaultdict[tuple[str, str], int] = defaultdict(int)
    for link in markup.links:
        kind, source, target = scheme.link[link.type], spans[link.source], spans[link.target]
        ends = sorted((source.id, target.id)) if kind.symmetric else (source.id, target.id)
        if not kind.joins(source.label, target.label) or source is target:
            end = "itself" if source is target else target.label
            message = f"No {link.type} link can go from {source.label} to {end}."
            yield _error("link-ends", message, target, source, links=(link.id,))
            continue
        if (link.type, *ends) in seen:
            message = f"The {link.type} link of {words(source)} is there twice."
            yield _error("repeated", message, target, links=(link.id,))
            continue
        seen.add((link.type, *ends))
        used[link.type, source.id] += 1
        if kind.limit and used[link.type, source.id] > kind.limit:
            message = f"{source.label} {words(source)} may have {kind.limit} {link.type} at most."
            yield _error("link-limit", message, target, source, links=(link.id,))
        if kind.reach == "sentence" and text.sentence_at(source.start) != text.sentence_at(target.start):
            message = f"{source.label} {words(source)} and its {link.type} are in different sentences."
            yield _error("link-reach", message, target, source, links=(link.id,))


def _answer_errors(markup: Markup, text: Text, scheme: Scheme) -> Iterator[Violation]:
    for field in scheme.fields:
        answer = markup.answers[field.name].value if field.name in markup.answers else ""
        if field.required and not answer.strip():
            yield _error("unanswered", f"{field.name} needs an answer.")
        elif cause := why_unusable(field, answer, text):
            yield _error("unusable", f"The {field.name} has no value. {cause}")
        yield from field.field_type.errors(field, markup, text)
