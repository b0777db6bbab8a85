from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from annotator.actions.importing.pipeline import ImportOptions, import_files
from annotator.corpus.errors import InputError
from annotator.corpus.formats import choices
from annotator.corpus.formats.choices import ADD, CODE_POINTS, DROP, UTF_16, AnswerNeeded, Question, parse_mapping
from annotator.corpus.formats.registry import import_formats
from annotator.extensions import importers
from annotator.management.base import ProjectCommand
from annotator.models import Split

_HOW_TO_ANSWER = {
    "unknown": "Use --map OLD=NEW, --add NAME or --drop NAME; --unknown add or --unknown drop for all of them; "
    "or --scheme auto, which takes a new project's scheme from its files.",
    "column": "Use --column with its name, or with its number in a file without a header.",
    "id_column": "Use --id-column NAME.",
    "sheet": "Use --sheet NAME.",
    "offsets": f"Use --offsets {CODE_POINTS} for the first, or --offsets {UTF_16} for the second.",
    "tag_names": "Use --tag-names.",
    "by_annotator": "Use --by-annotator, or import each on its own with --annotator NAME.",
}


class Command(ProjectCommand):
    help = "Import papers, texts or a corpus. The project and the annotator are created where they are missing."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", metavar="PATH", nargs="+", type=Path)
        parser.add_argument(
            "--scheme", metavar="NAME|FILE|auto", default="", help="of a new project (default: problem-solving)"
        )
        formats = [*import_formats(), *(name for importer in importers() for name in importer.formats)]
        parser.add_argument("--format", choices=formats, type=str.lower, help="default: recognised from the content")
        owner = parser.add_mutually_exclusive_group()
        owner.add_argument("--annotator", metavar="NAME", default="", help="store the marks as this person's work")
        owner.add_argument("--gold", action="store_true", help="store the marks as gold")
        owner.add_argument(
            "--by-annotator",
            action="store_true",
            help="each folder or file is the work of the person it is named after",
        )
        parser.add_argument("--split", choices=Split.values, type=str.lower)

        for importer in importers():
            importer.add_options(parser)

        columns = parser.add_argument_group("where a file can be read in more than one way")
        columns.add_argument(
            "--column", metavar="NAME|NUMBER", default="", help="of a table's texts, or of CoNLL's tags"
        )
        columns.add_argument("--id-column", metavar="NAME", default="", help="default: id, if there is one")
        columns.add_argument("--ignore-ids", action="store_true", help="know each row by its file and position")
        columns.add_argument("--encoding", metavar="NAME", default="", help="such as cp1252 or utf-16 (default: utf-8)")
        columns.add_argument(
            "--context-per",
            choices=[*choices.CONTEXT_UNITS, choices.ASK],
            type=str.lower,
            help="of plain text (default: paragraph, or file for essays)",
        )
        columns.add_argument("--sheet", metavar="NAME", default="", help="of a workbook")
        columns.add_argument("--offsets", choices=[CODE_POINTS, UTF_16], type=str.lower, help="what an offset counts")
        columns.add_argument("--tag-names", metavar="O,B-X,…", default="", help="for tags that are numbers")

        doubts = parser.add_argument_group("where an import would stop and ask")
        for flag, answers, case in (
            ("--bad-marks", choices.BAD_MARKS, "marks that don't fit their text"),
            ("--model-marks", (choices.ACCEPT, DROP), "marks that a model made"),
            ("--changed-texts", (choices.NEW, choices.KEEP), "ids that the project has with another text"),
            ("--changed-metadata", (choices.UPDATE, choices.KEEP), "ids that the project has with other metadata"),
        ):
            doubts.add_argument(flag, choices=answers, type=str.lower, help=f"for {case}")

        names = parser.add_argument_group("labels, link types, attributes and fields (these may be repeated)")
        names.add_argument("--map", metavar="OLD=NEW", action="append", default=[], help="read one name as another")
        names.add_argument("--add", metavar="NAME", action="append", default=[], help="add it to the scheme")
        names.add_argument("--drop", metavar="NAME", action="append", default=[], help="leave its marks out")
        names.add_argument(
            "--unknown", choices=[ADD, DROP], type=str.lower, help="for all others that the scheme lacks"
        )

    def run(self, name: str, options: dict[str, Any]) -> str:
        project = self.find_project(name) or name
        for importer in importers():
            if (lines := importer.run_command(project, options, self.work)) is not None:
                return "\n".join(lines)
        given = {field.name: options[field.name] for field in fields(ImportOptions) if options.get(field.name)}
        chosen = ImportOptions(**given, mapping=parse_mapping(options["map"]))
        try:
            report = import_files(project, options["paths"], chosen, self.work)
        except AnswerNeeded as error:
            raise InputError(f"{str(error).removesuffix('.')}. {_how_to_answer(error.question)}") from None
        return "\n".join(report.lines())


def _how_to_answer(question: Question) -> str:
    """The hint under an import's question: a fixed sentence, or else each answer as a flag with its effect."""
    option, previews = question["option"], question.get("previews", {})
    answers = [] if option in _HOW_TO_ANSWER else [(option, *answer) for answer in question["answers"].items()]
    answers += [(other, "true", meaning) for other, meaning in question.get("instead", {}).items()]
    lines = [_HOW_TO_ANSWER.get(option, f"Use --{option.replace('_', '-')}:")]
    for name, value, meaning in answers:
        flag = f"--{name.replace('_', '-')} {value}".removesuffix(" true")
        lines.append(f"  {flag:<26} {meaning}" + (f"  {previews[value]}" if value in previews else ""))
    return "\n".join(lines)
