"""The data card: what a release holds, and how it was made."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from annotator.corpus.agreement.summary import as_markdown, markdown_table, markdown_text
from annotator.corpus.formats.records import Losses, Record
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import relations, statements
from annotator.corpus.wording import counted, listed

if TYPE_CHECKING:
    from annotator.corpus.release.contents import Dataset, ReleaseOptions

BREAKS_FILE = "rule-breaks.jsonl"
PROVENANCE_FILE = "provenance.jsonl"


class RuleBreak(Struct):
    """A released mark that the released scheme doesn't allow. `part` is a path without its suffix."""

    part: str
    id: str
    code: str
    message: str


def _how_split(dataset: "Dataset", recipe: "ReleaseOptions") -> str:
    kept = f" So do those of release {markdown_text(dataset.kept.name)}." if dataset.kept else ""
    return (
        f"Splits that came with the data, or were set aside before annotation, stand.{kept} The other contexts were "
        f"drawn by source with seed {recipe.seed}, towards {recipe.dev_percent}% dev and {recipe.test_percent}% test, "
        "with equal texts kept on one side."
    )


def _rubric_used(dataset: "Dataset") -> str:
    shipped = dataset.scheme_version
    if set(dataset.marked_under) <= {shipped}:
        return f"By the rubric in `rubric.md` (scheme version {shipped})."
    versions = listed(
        f"{counted(count, 'context')} under version {number}" for number, count in sorted(dataset.marked_under.items())
    )
    return f"The rubric changed during the study. `rubric.md` is version {shipped}, and `gold/` has {versions}."


def _rules_broken(breaks: Sequence[RuleBreak]) -> str:
    broken = {(one.part, one.id) for one in breaks}
    gold = sum(part.startswith("gold/") for part, _ in broken)
    counts = [(gold, "context", "gold"), (len(broken) - gold, "annotation", "annotations")]
    where = listed(f"{counted(count, noun)} in `{folder}/`" for count, noun, folder in counts if count)
    return f"Markup that breaks a rule of this scheme is kept in {where}. `{BREAKS_FILE}` lists it." if broken else ""


def _statistics(records: Sequence[Record], scheme: Scheme) -> Counter[str]:
    counts = Counter({"Contexts": len(records), "Sources": len({record.source for record in records})})
    for record in records:
        markup = record.markup or Markup()
        counts.update(Sentences=len(record.text.sentences), Tokens=len(record.text.tokens))
        counts.update(Statements=len(statements(markup, scheme)))
        counts.update(f"{span.label} spans" for span in markup.spans)
        counts.update(f"{link.type} links" for link in relations(markup, scheme))
        counts.update(f"{name} answers" for name in markup.answers)
    return counts


def data_card(
    dataset: "Dataset",
    recipe: "ReleaseOptions",
    by_split: Mapping[str, list[Record]],
    losses: Mapping[str, Losses],
    breaks: Sequence[RuleBreak] = (),
) -> str:
    scheme = dataset.scheme
    columns = {**by_split, "all": [record for records in by_split.values() for record in records]}
    counts = [_statistics(records, scheme) for records in columns.values()]
    names = [
        *("Contexts", "Sources", "Sentences", "Tokens", *(f"{label} spans" for label in scheme.label)),
        *(["Statements"] if scheme.roles else []),
        *(f"{link} links" for link in scheme.relations),
        *(f"{name} answers" for name in scheme.field),
    ]
    table = markdown_table([["", *columns], *([name, *(f"{column[name]:,}" for column in counts)] for name in names)])
    made = [f"- {counted(count, 'context')}: {how}." for how, count in dataset.provenance.items()]
    made += [f"- Left out of `gold/`: {counted(count, 'context')} {why}." for why, count in dataset.left_out.items()]
    uncompared = dataset.agreement.get("left_out")
    lost = [f"- {format} does not hold {listed(what.lines())}." for format, what in losses.items() if what]
    sections = [
        f"# {markdown_text(dataset.title)}, {recipe.name}",
        f"Frozen on {dataset.date} with Rubricator. Licence: {markdown_text(recipe.licence) or 'not stated'}.",
        markdown_text(scheme.description),
        "## Statistics",
        table,
        _how_split(dataset, recipe),
        markdown_text(dataset.split_warning(recipe)),
        "## How it was marked",
        _rubric_used(dataset),
        _rules_broken(breaks),
        "\n".join(made),
        "## Agreement",
        as_markdown(dataset.agreement).strip(),
        f"Left out of these figures: {listed(uncompared)}." if uncompared else "",
        "## Files",
        "| Path | Content |\n|---|---|\n"
        "| `gold/` | Each context's gold, or else its only annotation, by split and format. |\n"
        "| `annotations/` | Each annotator's work, under a pseudonym and without their notes. |\n"
        f"| `{PROVENANCE_FILE}` | For each context, how its markup in `gold/` was made, and who had suggestions. |\n"
        "| `rubric.md`, `scheme.toml` | The rubric, to read and to load. |\n"
        "| `agreement.md`, `.tex`, `.json` | The agreement paragraph and table, and every figure. |\n"
        "| `SHA256SUMS` | Check with `sha256sum -c SHA256SUMS`. |",
        "jsonl holds everything. Offsets are Unicode code points, end exclusive.",
        "\n".join(lost),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"
