"""Which split each context of a release is in. A test context must not turn up in a later release's train."""

import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import msgspec

from annotator.corpus import splits
from annotator.corpus.formats.records import Record, Split
from annotator.corpus.wording import counted

if TYPE_CHECKING:
    from annotator.corpus.release.contents import ReleaseOptions

_WORK_FILE = re.compile(r"[^/]+/(gold|annotations)/[^/]+\.jsonl")


class ReleasedSplits(NamedTuple):
    """The name of an earlier release, and the split of each context id in it."""

    name: str
    split_of: Mapping[str, Split]


class _Line(msgspec.Struct):
    id: str
    split: Split


def read_splits(archive: Path) -> dict[str, Split]:
    decoder, split_of = msgspec.json.Decoder(_Line), dict[str, Split]()
    with zipfile.ZipFile(archive) as files:
        for name in filter(_WORK_FILE.fullmatch, files.namelist()):
            with files.open(name) as file:
                split_of.update((line.id, line.split) for line in map(decoder.decode, file))
    return split_of


def draw_splits(
    records: Sequence[Record], recipe: "ReleaseOptions", kept: ReleasedSplits | None = None
) -> dict[str, Split]:
    """A context has its own split, or else the one in `kept`.

    Failing those, it goes with a context of the same text, or else of the same source. The rest are drawn at random.
    """
    released, free = kept.split_of if kept else {}, []
    chosen: dict[str, Split] = {one.id: split for one in records if (split := one.split or released.get(one.id))}
    for group in splits.inseparable(records):
        members = [records[at] for at in group]
        by_text = {one.text.content: chosen[one.id] for one in members if one.id in chosen}
        if given := next((chosen[one.id] for one in members if one.id in chosen), None):
            chosen |= {one.id: by_text.get(one.text.content, given) for one in members if one.id not in chosen}
        else:
            free.append(group)
    taken: list[str] = list(chosen.values())
    shares = {"test": recipe.test_percent, "dev": recipe.dev_percent}
    room = {split: round(len(records) * percent / 100) - taken.count(split) for split, percent in shares.items()}
    drawn = splits.draw(free, room, recipe.seed)
    return chosen | {records[at].id: cast(Split, drawn.get(at, "train")) for group in free for at in group}


def split_warning(split_of: Mapping[str, Split], earlier: ReleasedSplits) -> str:
    if not (moved := sum(earlier.split_of.get(id, split) != split for id, split in split_of.items())):
        return ""
    return (
        f"Since {earlier.name}, {counted(moved, 'context')} moved to another split. "
        "Don't train on one of these releases and test on the other."
    )
