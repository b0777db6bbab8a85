"""Takes the papers that are given to `rubricator import`."""

from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from annotator.actions.importing.pipeline import ImportOptions
from annotator.corpus.errors import InputError
from annotator.jobs.runner import Work
from annotator.models import Project
from annotator.papers.actions.importing import PAPER_FORMATS, PaperOptions, import_papers
from annotator.papers.context_selection import DEFAULT_WINDOW, METHODS
from annotator.papers.readers.reading import are_papers

_OWN_OPTIONS = ("contexts", "window", "preview")


class PaperImporter:
    formats: Sequence[str] = PAPER_FORMATS

    def add_options(self, parser: ArgumentParser) -> None:
        papers = parser.add_argument_group("papers")
        methods = f"the scheme's own way, such as problem-solution (the default), or {', '.join(METHODS[1:])}"
        papers.add_argument("--contexts", metavar="METHOD", type=str.lower, help=f"how to choose them: {methods}")
        papers.add_argument("--window", type=int, metavar="SENTENCES", help=f"default: {DEFAULT_WINDOW}")
        papers.add_argument("--preview", action="store_true", help="say what would come in, and store nothing")

    def run_command(self, project: Project | str, options: dict[str, Any], work: Work) -> list[str] | None:
        if not _asks_for_papers(options):
            return None
        known = {field.name for field in fields(PaperOptions)}
        for_corpora = [field.name for field in fields(ImportOptions) if field.name not in known]
        if misfit := next((option for option in ("map", *for_corpora) if options.get(option)), None):
            raise InputError(f"Papers have no marks or columns, so --{misfit.replace('_', '-')} doesn't apply to them.")
        chosen = PaperOptions(**{option: options[option] for option in known if options[option] is not None})
        return import_papers(project, options["paths"], chosen, work).lines()


def _asks_for_papers(options: dict[str, Any]) -> bool:
    asked = next((name for name in _OWN_OPTIONS if options[name] is not None and options[name] is not False), None)
    if asked and options["format"] not in (None, "text", *PAPER_FORMATS):
        raise InputError(f"--{asked} is for papers, and {options['format']} is a format of corpora.")
    if options["format"] and not asked:
        return options["format"] in PAPER_FORMATS
    has_marks = options["gold"] or options["annotator"] or options["by_annotator"]
    return bool(asked) or (not has_marks and are_papers(options["paths"]))
