"""A built-in scheme has a demo if its folder has a demo.toml, which names the project and its files."""

from functools import cache

import msgspec

from annotator.schemes import FOLDER, built_in_names

# Files with this suffix use annotator.corpus.demo_notation. Other files are imported as they are.
NOTATION_SUFFIX = ".marked"


class DemoFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    annotator: str = ""
    gold: bool = False
    split: str = ""
    # Which of the readings to take, in a file that has several.
    reading: int = 0


class Demo(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    files: tuple[DemoFile, ...]


@cache
def demos() -> dict[str, Demo]:
    """The demos, by the name of their scheme."""
    paths = {name: FOLDER / name / "demo.toml" for name in built_in_names()}
    return {name: msgspec.toml.decode(path.read_bytes(), type=Demo) for name, path in paths.items() if path.exists()}
