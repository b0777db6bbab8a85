"""A learner declares an option once. The `train` command, the API, the pages and stored models all go by that."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta

from annotator.corpus.errors import InputError

T = TypeVar("T", str, int, float)
OptionValue = str | int | float
Options = dict[str, OptionValue]

_MAX_LENGTH = 300
ShortText = Annotated[str, Meta(max_length=_MAX_LENGTH, pattern=r"^[^\x00]*\Z")]


@dataclass(frozen=True)
class LearnerOption(Generic[T]):
    """Its values have the type of `default`. Learners that declare the same name share one value."""

    name: str
    default: T
    help: str
    # For a number: the lowest and the highest that is allowed.
    bounds: tuple[float, float] = (0, 10**9)
    # The Django setting, if any, with which an installation overrides the default.
    setting: str = ""
    # Such an option applies to one run of `rubricator train`, and is not stored.
    command_only: bool = False

    @property
    def blank(self) -> str | None:
        """What a form or the API has for an option that is not set."""
        return "" if isinstance(self.default, str) else None

    @property
    def limits(self) -> dict[str, Any]:
        """As arguments for a field of a form or a serializer."""
        low, high = self.bounds
        return {"max_length": _MAX_LENGTH} if isinstance(self.default, str) else {"min_value": low, "max_value": high}

    def parse(self, given: OptionValue) -> T:
        (low, high), kind = self.bounds, type(self.default)
        allowed: Any = ShortText if kind is str else Annotated[kind, Meta(ge=low, le=high)]
        try:
            return msgspec.convert(given, allowed, strict=False)
        except msgspec.ValidationError:
            number = f"{'a whole number' if kind is int else 'a number'} from {low:,} to {high:,}"
            raise InputError(f"give {f'at most {_MAX_LENGTH} characters' if kind is str else number}") from None


ENCODER = LearnerOption("encoder", "", "The name of any encoder on Hugging Face.", setting="ENCODER")


def without_blanks(values: Mapping[str, OptionValue | None]) -> Options:
    return {name: value for name, value in values.items() if value is not None and value != ""}
