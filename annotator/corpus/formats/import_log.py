"""What the readers of one import share: the user's choices, and a log of what was left out or needs a look."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from annotator.corpus.formats.bad_marks import BadMarks
from annotator.corpus.formats.choices import Choices, some_names
from annotator.corpus.formats.flatten import unknown_label
from annotator.corpus.formats.records import InputFile
from annotator.corpus.scheme import LinkType, Scheme

_PLACES_NAMED = 3


@dataclass
class ImportLog:
    choices: Choices = field(default_factory=Choices)
    # Whether to collect unknown labels and bad marks for one question at the end. If not, the first one is an error.
    collects: bool = False
    left_out: Counter[str] = field(default_factory=Counter)
    remarks: dict[str, None] = field(default_factory=dict)
    metadata_keys: dict[str, None] = field(default_factory=dict)
    # For names that the scheme lacks: where each was first met, and what the file says of a link type.
    first_met: dict[str, tuple[str, int]] = field(default_factory=dict)
    link_traits: dict[str, LinkType] = field(default_factory=dict)
    _warnings: Counter[str] = field(default_factory=Counter)
    _places: defaultdict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    _: KW_ONLY
    # The names of the files that are not imported.
    passed_over: list[str] = field(default_factory=list)
    plain_texts: Sequence[InputFile] = ()
    # By file name: whether an earlier import made a context of the file, of each paragraph or of each line.
    earlier_units: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.bad_marks = BadMarks(self.choices.bad_marks, collects=self.collects)

    def leave_out(self, what: str, file: str, line: int | None = None, count: int = 1) -> None:
        if count:
            self.left_out[what] += count
            self._place(what, file, line)

    def warn(self, what: str, file: str, line: int) -> None:
        """Notes something that was imported, but that the user should check."""
        self._warnings[what] += 1
        self._place(what, file, line)

    def _place(self, what: str, file: str, line: int | None) -> None:
        if len(self._places[what]) <= _PLACES_NAMED:
            self._places[what][f"{file}, line {line}" if line else file] = None

    def remark(self, sentence: str) -> None:
        self.remarks[sentence] = None

    def note_unknown_label(self, label: str, scheme: Scheme, file: str, line: int) -> str:
        """Returns the label, so that the reader can carry on with it."""
        if not self.collects:
            raise unknown_label(label, scheme, file, line)
        self.first_met.setdefault(label, (file, line))
        return label

    def lines(self) -> list[str]:
        lines = list(self.remarks)
        if self.metadata_keys:
            lines.append(f"Kept {some_names(self.metadata_keys)} as metadata.")
        for verb, counts in (("Kept", self._warnings), ("Left out", self.left_out)):
            for what, count in counts.items():
                places = [*self._places[what]]
                more = "; and elsewhere" if len(places) > _PLACES_NAMED else ""
                lines.append(f"{verb} {what} ({count:,}): {'; '.join(places[:_PLACES_NAMED])}{more}")
        return lines + self.bad_marks.lines()
