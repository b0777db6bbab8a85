"""Lays out a release in a folder."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import msgspec

from annotator.corpus.agreement import summary
from annotator.corpus.agreement.figures import Figures
from annotator.corpus.errors import InputError
from annotator.corpus.formats import writing
from annotator.corpus.formats.records import Losses, Record
from annotator.corpus.formats.registry import FORMATS, export_formats
from annotator.corpus.markup import Markup
from annotator.corpus.release.card import BREAKS_FILE, PROVENANCE_FILE, RuleBreak, data_card
from annotator.corpus.release.rubric import rubric
from annotator.corpus.release.splitting import ReleasedSplits, draw_splits, split_warning
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_file import write_scheme
from annotator.corpus.validation import validate

SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class ReleaseOptions:
    name: str
    dev_percent: int = 10
    test_percent: int = 10
    seed: int = 1
    licence: str = ""

    def check(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,59}", self.name):
            raise InputError("A release's name is made of letters, digits, dots and dashes, such as v1.0.")
        if min(self.dev_percent, self.test_percent) < 0 or self.dev_percent + self.test_percent >= 100:
            raise InputError("The dev and test shares can't be negative, and must leave some for train.")


@dataclass
class Dataset:
    """What is released. People are in it under their pseudonyms only."""

    title: str
    date: str
    scheme: Scheme
    scheme_version: int
    # Every context with any work on it. Its markup is None where it is not settled.
    records: list[Record] = field(default_factory=list)
    annotations: dict[str, list[Record]] = field(default_factory=dict)
    # How the markup came about, and what was left out: a count for each description.
    provenance: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    agreement: Figures = field(default_factory=lambda: cast(Figures, {}))
    # How many of the settled contexts were marked under each version of the scheme.
    marked_under: dict[int, int] = field(default_factory=dict)
    # By context id, which of the descriptions in `provenance` fits it.
    made_by: dict[str, str] = field(default_factory=dict)
    # By context id, the pseudonyms of those who marked it with a model's suggestions.
    assisted: dict[str, list[str]] = field(default_factory=dict)
    # The earlier release whose splits this one keeps, and the one just before this. They may be the same.
    kept: ReleasedSplits | None = None
    previous: ReleasedSplits | None = None

    def split_warning(self, recipe: ReleaseOptions) -> str:
        return split_warning(draw_splits(self.records, recipe, self.kept), self.previous) if self.previous else ""


def write_release(
    dataset: Dataset, recipe: ReleaseOptions, folder: Path, progress: Callable[[str, float], None]
) -> dict[str, int]:
    """Returns the number of settled contexts in each split."""
    split_of = draw_splits(dataset.records, recipe, dataset.kept)
    settled = [replace(record, split=split_of[record.id]) for record in dataset.records if record.markup is not None]
    by_split = {split: [record for record in settled if record.split == split] for split in SPLITS}
    parts = {f"gold/{split}": records for split, records in by_split.items() if records}
    for name, records in dataset.annotations.items():
        parts[f"annotations/{name}"] = [replace(record, split=split_of[record.id]) for record in records]

    formats = [format for format in export_formats() if FORMATS[format].in_release(dataset.scheme)]
    losses = {format: Losses() for format in formats}
    for done, (stem, records) in enumerate(parts.items()):
        for format in formats:
            progress("Writing the files", done / len(parts))
            out = folder / (f"{stem}-{format}" if FORMATS[format].folder else stem + FORMATS[format].export_suffix)
            lost = writing.write(records, dataset.scheme, format, out)[1]
            if stem.startswith("gold/"):
                losses[format].update(lost)

    breaks = [
        RuleBreak(stem, record.id, violation.code, violation.message)
        for stem, records in parts.items()
        for record in records
        for violation in validate(record.markup or Markup(), record.text, dataset.scheme)
    ]
    if breaks:
        (folder / BREAKS_FILE).write_bytes(msgspec.json.Encoder().encode_lines(breaks))
    provenance = (
        {"id": id, "split": split_of[id], "gold": dataset.made_by.get(id), "assisted": dataset.assisted.get(id, [])}
        for id in (record.id for record in dataset.records)
    )
    (folder / PROVENANCE_FILE).write_bytes(msgspec.json.Encoder().encode_lines(provenance))
    documents = {
        "README.md": data_card(dataset, recipe, by_split, losses, breaks),
        "rubric.md": rubric(dataset.scheme),
        "scheme.toml": write_scheme(dataset.scheme),
        "agreement.md": summary.as_markdown(dataset.agreement),
        "agreement.tex": summary.as_latex(dataset.agreement),
        "agreement.json": msgspec.json.format(msgspec.json.encode(dataset.agreement)).decode() + "\n",
    }
    for name, content in documents.items():
        (folder / name).write_bytes(content.encode())
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    (folder / "SHA256SUMS").write_bytes(
        "".join(f"{sha256(path)}  {path.relative_to(folder).as_posix()}\n" for path in files).encode()
    )
    return {split: len(records) for split, records in by_split.items()}


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
