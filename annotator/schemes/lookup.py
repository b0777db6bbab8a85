"""Finds the scheme for an import: by its name, in a file, or from the imported files themselves."""

from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.corpus.formats.brat.infer_scheme import configured_scheme
from annotator.corpus.formats.reading import CorpusReader
from annotator.corpus.formats.records import InputFile
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_changes import removes_names
from annotator.corpus.scheme_file import read_scheme
from annotator.corpus.wording import listed, quoted
from annotator.schemes import WORD_PROBLEMS, built_in, built_in_names

AUTO = "auto"


def load_scheme(name: str) -> Scheme:
    """`name` is that of a built-in scheme, or the path of a TOML file or of brat's annotation.conf."""
    if name in built_in_names():
        return built_in(name)
    if not (file := InputFile(Path(name), name)).path.is_file():
        raise InputError(f"{quoted(name)} is neither a scheme file nor {listed([*built_in_names(), AUTO], 'or')}.")
    return configured_scheme(file) if file.path.suffix == ".conf" else read_scheme(file.read(), name)


def scheme_from_files(intake: CorpusReader, usual: Scheme) -> Scheme:
    """Files that fit the `usual` scheme get it whole, since they can't hold its roles and rubric."""
    if intake.has_word_problems:
        return usual if any(field.type == "expression" for field in usual.fields) else built_in(WORD_PROBLEMS)
    found = intake.scheme()
    return usual if found is None else usual_if_it_fits(found, usual)


def usual_if_it_fits(found: Scheme, usual: Scheme) -> Scheme:
    return usual if found.links and not removes_names(found, usual) else found
