from argparse import ArgumentParser
from typing import Any

from annotator.corpus.wording import counted
from annotator.management.base import ProjectCommand
from mlbackend.actions.training import report_lines, train
from mlbackend.learners.catalogue import all_options
from mlbackend.management.options import add_method, argument_type, whole_number


class Command(ProjectCommand):
    help = "Learn from the train split and from contexts with no split, and make the model the current one."

    def add_options(self, parser: ArgumentParser) -> None:
        add_method(parser, learner="")
        for option in all_options().values():
            flag, described = f"--{option.name.replace('_', '-')}", option.help.replace("%", "%%")
            parser.add_argument(flag, type=argument_type(option), help=described)
        parser.add_argument("--seed", type=whole_number(0), default=0)
        parser.add_argument(
            "--if-better", action="store_true", help="keep the current model if it does better on the held-out contexts"
        )

    def run(self, name: str, options: dict[str, Any]) -> str:
        choices = {name: options[name] for name in (*all_options(), "seed")}
        choices["only_if_better"] = options["if_better"]
        model = train(self.project(name), self.work, options["learner"], options["linker"], **choices)
        what = f"model {model.number} ({model.learner}, {model.linker}) on {counted(model.contexts, 'context')}"
        held_out = [f"It was judged and calibrated on {model.held_out:,} of them, held out."] if model.held_out else []
        return " ".join([f"Trained {what} in {model.seconds:.0f} s.", *held_out, *report_lines(model)])
