"""Arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from annotator.corpus.errors import InputError
from annotator.models import Split
from mlbackend.learners.catalogue import DEFAULT_LEARNER, LEARNERS, LINKERS
from mlbackend.learners.options import LearnerOption, OptionValue


def whole_number(least: int, most: int = 10**9) -> Callable[[str], int]:
    def number(given: str) -> int:
        if not given.isdecimal() or not least <= int(given) <= most:
            raise ArgumentTypeError(f"give a whole number from {least} to {most:,}")
        return int(given)

    return number


def argument_type(option: LearnerOption) -> Callable[[str], OptionValue]:
    def parse(given: str) -> OptionValue:
        try:
            return option.parse(given)
        except InputError as error:
            raise ArgumentTypeError(str(error)) from None

    return parse


def add_method(parser: ArgumentParser, linker: str = "", learner: str = DEFAULT_LEARNER) -> None:
    learners = "; ".join(f"{name} is {entry.summary}" for name, entry in LEARNERS.items())
    parser.add_argument("--learner", choices=list(LEARNERS), default=learner, help=learners)
    parser.add_argument(
        "--linker", choices=list(LINKERS), default=linker, help=f"default: {linker or 'the learner’s own'}"
    )


def add_encoder(parser: ArgumentParser) -> None:
    parser.add_argument("--encoder", default="", help="a Hugging Face encoder or its folder (default: the project's)")


def add_study(parser: ArgumentParser) -> None:
    add_encoder(parser)
    parser.add_argument("--split", choices=[Split.DEV.value, Split.TEST.value], default="dev", help="what to score on")
    parser.add_argument("--seeds", type=whole_number(1, 1000), default=3, help="runs of each (default: 3)")
    add_result_cache(parser)


def add_cross_validation(parser: ArgumentParser) -> None:
    parser.add_argument("--folds", type=whole_number(2, 100), default=5, help="default: 5")
    parser.add_argument("--seed", type=whole_number(0), default=0, help="of the folds and of the training")
    add_encoder(parser)
    add_result_cache(parser)


def add_result_cache(parser: ArgumentParser) -> None:
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each run there, and use those already kept")
    parser.add_argument("--json", action="store_true")
