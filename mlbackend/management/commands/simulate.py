import json
from argparse import ArgumentParser
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from django.template.loader import render_to_string

from annotator.corpus.charts import HEIGHT, WIDTH, Chart, DataPoint
from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted, figure, table
from annotator.management.base import ProjectCommand
from mlbackend.actions import storage
from mlbackend.evaluation.result_cache import ResultCache
from mlbackend.learners.catalogue import default_linker
from mlbackend.management.options import add_method, add_study, whole_number
from mlbackend.queries.contexts import examples_of, marked_split, read_training_contexts
from mlbackend.selection.policy import DEFAULT_STRATEGY, RANDOM, STRATEGIES
from mlbackend.selection.savings import MeanPoint, mean_curve, reaching
from mlbackend.selection.simulation import Plan, Point, simulate

Curves = dict[str, list[MeanPoint]]


class Command(ProjectCommand):
    help = "Replay the training contexts through the loop, and plot F1 against contexts and edits. It stores nothing."

    def add_options(self, parser: ArgumentParser) -> None:
        usual = [RANDOM, DEFAULT_STRATEGY]
        described = f"any of {', '.join(STRATEGIES)} (default: {' and '.join(usual)})"
        parser.add_argument(
            "--strategies", nargs="+", choices=list(STRATEGIES), default=usual, metavar="NAME", help=described
        )
        parser.add_argument("--contexts", type=whole_number(1), default=400, help="how many to mark (default: 400)")
        parser.add_argument(
            "--batch", type=whole_number(1), help="contexts between trainings (default: as in the loop)"
        )
        parser.add_argument("--out", type=Path, default=Path("simulation.svg"), help="the plot (default: %(default)s)")
        add_method(parser)
        add_study(parser)

    def run(self, name: str, options: dict[str, Any]) -> str:
        project, out = self.project(name), options["out"]
        if out.suffix.lower() != ".svg" or out.is_dir() or not out.parent.is_dir():
            raise InputError("the plot needs the name of an .svg file, in a folder that exists", str(out))
        scored_on, contexts = examples_of(marked_split(project, options["split"])), read_training_contexts(project)
        pool, sources = examples_of(contexts), [context.source for context in contexts]
        setup = storage.project_setup(project, self.work, options["encoder"])
        kept, learner = ResultCache(options["keep"], setup, pool, scored_on), options["learner"]
        linker = options["linker"] or default_linker(learner, setup.scheme)

        def replay(strategy: str, seed: int) -> list[Point]:
            plan = Plan(strategy, learner, linker, options["contexts"], project.blind_percent, options["batch"])
            work_out = partial(simulate, pool, sources, scored_on, plan, replace(setup, seed=seed))
            return kept.result("-".join(map(str, [*vars(plan).values(), seed])), list[Point], work_out)

        runs = {
            strategy: [replay(strategy, seed) for seed in range(options["seeds"])] for strategy in options["strategies"]
        }
        curves = {strategy: mean_curve(found) for strategy, found in runs.items()}
        out.write_text(_plot(curves), encoding="utf-8")
        if options["json"]:
            means = {strategy: [point._asdict() for point in curve] for strategy, curve in curves.items()}
            return json.dumps({"means": means, "runs": msgspec.to_builtins(runs)}, indent=2)
        heading = (
            f"Means over {counted(options['seeds'], 'seed')}, scored on {counted(len(scored_on), 'context')} of "
            f"{options['split']}. The shares are the edits that correct\nsuggestions against those that mark from "
            f"scratch: on {options['split']}, and on the contexts that were handed out last."
        )
        return "\n\n".join([heading, *map(_table, curves.items()), *_savings(curves), f"The plot is in {out}."])


def _table(named: tuple[str, list[MeanPoint]]) -> str:
    def share(value: float | None) -> str:
        return "" if value is None else f"{value:.0%}"

    rows = [
        [
            *(f"{point.contexts:,}", f"{point.edits:,.0f}", figure(point.f1, 3)),
            *(share(point.edit_share), share(point.edit_share_in_the_loop)),
        ]
        for point in named[1]
    ]
    return table([named[0], "Edits", "Span F1", "Share, scored", "Share, handed out"], rows)


def _savings(curves: Curves) -> list[str]:
    if RANDOM not in curves:
        return []
    goal = curves[RANDOM][-1]
    lines = [f"At random, {counted(goal.contexts, 'context')} take {goal.edits:,.0f} edits and give F1 {goal.f1:.3f}."]
    for strategy, curve in curves.items():
        reached = reaching(curve, goal.f1)
        cost = reached and f"is there to stay from {reached.contexts:,.0f} contexts and {reached.edits:,.0f} edits"
        lines.append(f"{strategy} {cost or 'does not end there'}.")
    return ["\n".join(lines)]


def _plot(curves: Curves) -> str:
    def against(cost: str) -> Chart:
        series = {
            strategy: [DataPoint(getattr(point, cost), point.f1, point.f1_range, f"{point.f1:.3f}") for point in curve]
            for strategy, curve in curves.items()
        }
        return Chart(f"Span F1 against {cost}", f"{cost.capitalize()} (bars: lowest to highest seed)", series)

    charts = [(0, against("contexts")), (WIDTH, against("edits"))]
    return render_to_string("model/simulation.svg", {"charts": charts, "width": 2 * WIDTH, "height": HEIGHT})
