"""The built-in schemes, each a TOML file here, with the texts of its demo project in a folder of the same name."""

from functools import cache
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_file import read_scheme
from annotator.corpus.wording import listed, quoted

DEFAULT_SCHEME = "problem-solving"
FOLDER = Path(__file__).parent


def built_in_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


@cache
def built_in(name: str) -> Scheme:
    if name not in built_in_names():
        raise InputError(f"There is no built-in scheme {quoted(name)}. Choose {listed(built_in_names(), 'or')}.")
    return read_scheme((FOLDER / f"{name}.toml").read_text(encoding="utf-8"), name)
