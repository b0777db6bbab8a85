"""Works out whose marks each file holds, for an import in which each annotator has a folder or a file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats.discovery import Found
from annotator.corpus.formats.records import GOLD, Record

# Replaces an annotator's file name in ids such as "ann.jsonl#3", so that everyone's ids match.
_ANY_FILE = "contexts"


@dataclass(frozen=True)
class Owner:
    """Ids that start with `prefix` get `shared` instead, so that everyone's copy of a context has the same."""

    name: str
    prefix: str = ""
    shared: str = ""

    def claim(self, record: Record) -> Record:
        def common(name: str) -> str:
            return self.shared + name.removeprefix(self.prefix) if name.startswith(self.prefix) else name

        if record.annotator:
            return record
        name = GOLD if self.name.lower() == GOLD else self.name
        return replace(
            record, id=common(record.id), alias=common(record.alias), source=common(record.source), annotator=name
        )


def owners(found: Sequence[Found]) -> list[Owner]:
    """Given several paths, each is one person's. Given one, each folder or file inside it is, wrappers aside."""
    if len({one.root for one in found}) > 1:
        return [_of_path(one) for one in found]
    names = [one.file.name.split("/") for one in found]
    depth = 0
    while all(len(name) > depth + 2 and name[depth] == names[0][depth] for name in names):
        depth += 1
    # If all the files are in one folder, each file is one person's.
    if len(names) > 1 and len({tuple(name[:-1]) for name in names}) == 1 and not found[0].is_collection:
        depth = len(names[0]) - 1
    return [
        Owner(name[depth], "/".join(name[: depth + 1]) + "/") if len(name) > depth + 1 else _of_file(one)
        for name, one in zip(names, found, strict=True)
    ]


def idle_owners(owners: Iterable[Owner], busy: set[str]) -> set[str]:
    """The people who marked nothing. Their files don't count as work, since doccano exports one for every member."""
    return {owner.name for owner in owners} - busy - {GOLD}


def _of_path(found: Found) -> Owner:
    if found.root.is_file() and found.root.suffix.lower() != ".zip":
        return _of_file(found)
    return Owner(found.root.resolve().name if found.root.is_dir() else found.root.stem)


def _of_file(found: Found) -> Owner:
    if found.file.sibling(".ann").path.is_file():
        cause = "this brat document is in no annotator's folder; import the folder that holds theirs, or a zip of it"
        raise InputError(cause, found.file.name)
    return Owner(Path(found.file.name).stem, found.file.name, _ANY_FILE)


def folders_with_same_texts(contexts: Iterable[tuple[str, str]]) -> list[str]:
    """Folders that hold the same text under the same name, as annotators' do. Takes ids with texts or their digests."""
    folders: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for id, text in contexts:
        folder, _, name = id.rpartition("/")
        if folder:
            folders[name, text].append(folder)
    return list(dict.fromkeys(folder for group in folders.values() if len(group) > 1 for folder in group))
