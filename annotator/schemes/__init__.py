"""The built-in schemes, each a TOML file here, with the texts of its demo project in a folder of the same name."""

import tomllib
from functools import cache
from pathlib import Path

import msgspec

from annotator.corpus.errors import InputError
from annotator.corpus.scheme import Focus, Scheme
from annotator.corpus.scheme_file import read_scheme
from annotator.corpus.wording import listed, quoted

DEFAULT_SCHEME, WORD_PROBLEMS = "problem-solving", "word-problem"
FOLDER = Path(__file__).parent


def built_in_names() -> list[str]:
    """The default comes first."""
    return sorted((path.stem for path in FOLDER.glob("*.toml")), key=lambda name: (name != DEFAULT_SCHEME, name))


@cache
def built_in(name: str) -> Scheme:
    if name not in built_in_names():
        raise InputError(f"There is no built-in scheme {quoted(name)}. Choose {listed(built_in_names(), 'or')}.")
    return read_scheme((FOLDER / f"{name}.toml").read_text(encoding="utf-8"), name)


def focus_of(scheme: Scheme) -> Focus | None:
    """The scheme's own focus, or else that of the built-in scheme with the same name and labels."""
    if scheme.focus or scheme.name not in built_in_names():
        return scheme.focus
    focus = _built_in_focus(scheme.name)
    return focus if focus and {*focus.holds.labels, *focus.ends.labels} <= set(scheme.label) else None


@cache
def _built_in_focus(name: str) -> Focus | None:
    # The focus has its own file, so that better cues reach existing projects without changing their stored schemes.
    path = FOLDER / name / "focus.toml"
    return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8"))["focus"], Focus) if path.exists() else None
