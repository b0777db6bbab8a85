"""A scheme's rubric as Markdown."""

from collections.abc import Iterator

from annotator.corpus.agreement.summary import markdown_text
from annotator.corpus.examples import read_example
from annotator.corpus.scheme import Label, LinkType, Scheme


def rubric(scheme: Scheme) -> str:
    return "\n\n".join(filter(None, _sections(scheme))) + "\n"


def _sections(scheme: Scheme) -> Iterator[str]:
    def example(source: str) -> str:
        pieces = ((markdown_text(words), markdown_text(label)) for words, label in read_example(source, scheme))
        return "> " + "".join(f"**{words}** ({label})" if label else words for words, label in pieces)

    yield f"# {markdown_text(scheme.title or scheme.name)}"
    yield markdown_text(scheme.description)
    if scheme.steps:
        yield "## Steps"
        yield "\n".join(
            f"{number}. {'In each sentence: ' if step.each_sentence else ''}{markdown_text(step.question)}"
            + (f" ({markdown_text(step.label or step.link)})" if step.label or step.link else "")
            for number, step in enumerate(scheme.steps, 1)
        )
    if rules := dict.fromkeys(filter(None, [*scheme.rules.values(), *(hint.rule for hint in scheme.hints)])):
        yield "## Rules"
        yield "\n".join(f"- {markdown_text(rule)}" for rule in rules)
    if scheme.ideal:
        yield "## The ideal explanation"
        yield "\n".join(f"- {markdown_text(f'{one.source} → {one.target} ({one.type})')}" for one in scheme.ideal)
    entries: list[Label | LinkType] = [*scheme.labels, *scheme.relations.values()]
    for entry in entries:
        yield f"## {markdown_text(entry.name)}"
        yield markdown_text(entry.definition)
        yield "\n".join(f"- {markdown_text(advice)}" for advice in entry.advice)
        yield from map(example, entry.examples)
    for field in scheme.fields:
        yield f"## {markdown_text(field.name)}"
        yield markdown_text(field.question)
        yield "\n".join(f"- {markdown_text(choice)}" for choice in field.choices)
        yield field.field_type.release_note
    for pattern in scheme.patterns:
        yield f"## Type: {markdown_text(pattern.name)}"
        yield "\n".join(f"- {markdown_text(label)}: {markdown_text(part)}" for label, part in pattern.parts.items())
        yield example(pattern.example) if pattern.example else ""
