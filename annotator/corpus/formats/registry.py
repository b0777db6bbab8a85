"""The table of file formats. Detection, reading, writing, the forms, the API and the commands all ask it.

To add a format, define a `Format` in a module of its own and give it a line in `FORMATS`. Another package gives it an
entry point in the group "rubricator.formats" instead.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

from annotator.corpus.formats.choices import Choices
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.infer_scheme import SchemeBuilder
from annotator.corpus.formats.json_objects import Object
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.registry import Registry
from annotator.corpus.scheme import Scheme


class Sample(NamedTuple):
    """A text file whose format is to be detected."""

    file: InputFile
    # In lower case, with its dot.
    suffix: str
    # The first 130,000 characters or so.
    head: str
    is_among_ann_files: bool


class FolderIO(NamedTuple):
    """For a format such as brat, whose files are read together and written to a folder."""

    read: Callable[[Sequence[InputFile], Scheme, ImportLog], Iterator[tuple[InputFile, Record]]]
    survey: Callable[[Sequence[InputFile], SchemeBuilder], None]
    write: Callable[[Iterable[Record], Scheme, Path, Losses], int]
    # The files that an earlier export left in a folder, which a new one replaces.
    earlier_export: Callable[[Path], list[Path]]


def _never(*_: object) -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class Format:
    """Everything about one format. Its name is its key in `FORMATS`."""

    # Shown on the export form, which leaves out a format that has none.
    title: str = ""
    # An import of a folder takes the files with these suffixes.
    suffixes: tuple[str, ...] = ()
    # Its files often have other suffixes, so naming the format doesn't narrow what is taken from a folder.
    any_suffix: bool = False
    # If set, the export form offers the format only for these schemes, and lists it first.
    only_for: Callable[[Scheme], bool] | None = None
    # Whether a dataset release with this scheme includes files in this format.
    in_release: Callable[[Scheme], bool] = _never
    # The built-in scheme that its files assume, if any. No scheme is inferred from such files.
    scheme: str = ""

    # Detection tries each of these tests on every format before the next test. The first doesn't open the file.
    recognises_path: Callable[[InputFile], bool] = _never
    # For JSON files. The first gets each object in turn; the second gets them all, if no format claimed any.
    recognises_json: Callable[[Object], bool] = _never
    is_json_fallback_for: Callable[[Iterator[Object], Choices], bool] = _never
    # For other text files. The second is for weaker signs, such as the suffix.
    recognises_text: Callable[[Sample], bool] = _never
    is_fallback_for: Callable[[Sample], bool] = _never
    # Each test above is tried on formats in this order. A format whose test also fits others' files needs a higher one.
    detection_order: int = 0
    # Its columns have fixed names, so a file whose text column is named by the user is taken for another format.
    has_fixed_columns: bool = False

    read: Callable[[InputFile, Scheme, ImportLog], Iterator[Record]] | None = None
    # The format that reads its files, if this one is only another name for it on import.
    read_as: str = ""
    # Its ids come from a column or key, which the user may choose to ignore.
    has_id_column: bool = True
    # Collects a file's labels and link types for the scheme "auto". By default its records are read for them.
    survey: Callable[[InputFile, SchemeBuilder, ImportLog], None] | None = None

    # Returns how many contexts it wrote, and counts in `Losses` whatever the format can't hold.
    write: Callable[[Iterable[Record], Scheme, TextIO, Losses], int] | None = None
    export_suffix: str = ""
    # Takes the place of `read`, `survey` and `write`.
    folder: FolderIO | None = None

    # One export can hold several people's marks on a context. Otherwise each person gets a file.
    holds_annotators: bool = False
    # It tells a text that nobody has marked from one in which nothing was found.
    holds_unmarked: bool = False
    holds_suggestions: bool = False
    # It flags which markup is gold, even in an export that is not by annotator.
    flags_gold: bool = False
    # On import it would take "model" for a person's name, so a model's marks are written without a name.
    omits_model_name: bool = False


FORMATS: Registry[Format] = Registry(
    "rubricator.formats",
    {
        "inline": "annotator.corpus.formats.inline:FORMAT",
        "bio": "annotator.corpus.formats.bio:FORMAT",
        "brat": "annotator.corpus.formats.brat.format:FORMAT",
        "jsonl": "annotator.corpus.formats.jsonl:FORMAT",
        "text": "annotator.corpus.formats.plain:FORMAT",
        "doccano": "annotator.corpus.formats.doccano:FORMAT",
        "label-studio": "annotator.corpus.formats.label_studio.reader:FORMAT",
        "jsonlines": "annotator.corpus.formats.jsonlines:FORMAT",
        "hf": "annotator.corpus.formats.hf:FORMAT",
        "spert": "annotator.corpus.formats.spert:FORMAT",
        "mawps": "annotator.word_problems.formats.mawps:FORMAT",
        "cogcomp": "annotator.word_problems.formats.cogcomp:FORMAT",
        "irrel": "annotator.word_problems.formats.tagged:FORMAT",
        "table": "annotator.corpus.formats.tables.reader:FORMAT",
        "conll": "annotator.corpus.formats.bio:CONLL",
        "csv": "annotator.corpus.formats.tables.reader:CSV",
        "tsv": "annotator.corpus.formats.tables.reader:TSV",
        "xlsx": "annotator.corpus.formats.tables.reader:XLSX",
    },
)
# Only the order in which people see them. A format that is not named here comes after these.
_FIRST_IN_HELP = ("jsonl", "bio", "brat", "inline", "conll")
_FIRST_ON_THE_FORM = ("bio", "brat")


def import_formats() -> list[str]:
    return [name for name, format in FORMATS.items() if format.read or format.folder or format.read_as]


def export_formats() -> list[str]:
    names = dict.fromkeys([*_FIRST_IN_HELP, *FORMATS])
    return [name for name in names if FORMATS[name].write or FORMATS[name].folder]


def export_choices(scheme: Scheme) -> list[tuple[str, str]]:
    """The names and titles for the export form."""
    special = [name for name in export_formats() if (suits := FORMATS[name].only_for) and suits(scheme)]
    general = [name for name in export_formats() if not FORMATS[name].only_for]
    names = dict.fromkeys([*special, *_FIRST_ON_THE_FORM, *general])
    return [(name, FORMATS[name].title) for name in names if FORMATS[name].title]
