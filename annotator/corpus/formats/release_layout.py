"""Recognises the folders of a release, which hold the same contexts in several formats."""

from pathlib import Path

from annotator.corpus.formats.records import InputFile


def release_extras(files: list[InputFile]) -> set[Path]:
    """The files to pass over: the copies of a release's JSONL, and all but `gold/` of a whole release."""
    stems = {
        file.path.with_suffix("")
        for file in files
        if file.path.suffix == ".jsonl"
        and file.path.with_suffix(".bio").is_file()
        and file.path.with_name(f"{file.path.stem}-brat").is_dir()
    }
    if not stems:
        return set()
    copies = {stem.with_name(stem.name + ending) for stem in stems for ending in (".bio", ".txt", "-brat")}
    roots = {file.path.parent for file in files if file.path.name == "SHA256SUMS"}
    roots &= {stem.parent.parent for stem in stems if stem.parent.name == "gold"}
    return {
        path
        for path in (file.path for file in files)
        if not copies.isdisjoint((path, *path.parents))
        or any(root in path.parents and path.parent != root / "gold" for root in roots)
    }
