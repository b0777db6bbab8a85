from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted, listed
from annotator.management.base import ProjectCommand
from annotator.papers.map import download
from annotator.papers.map.actions import model_to_mine_with
from annotator.papers.map.annotated_rows import update_people
from annotator.papers.map.mining import mine_papers, summary
from annotator.papers.map.rows import Filters, matching
from annotator.papers.map.semantic_search import rank

_PRINTED = 10


class Command(ProjectCommand):
    help = "Have the current model mark the project's papers, and search or write out what it and people found."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--words", default="", help="only the rows that have all these words")
        parser.add_argument("--meaning", default="", metavar="QUESTION", help="the rows that come closest to it")
        parser.add_argument("--out", type=Path, help="a .csv or .jsonl file")

    def run(self, name: str, options: dict[str, Any]) -> str:
        project, out, question = self.project(name), options["out"], options["meaning"].strip()
        format = out.suffix.lower().removeprefix(".") if out else ""
        if out and (format not in download.CONTENT_TYPES or out.is_dir() or not out.parent.is_dir()):
            kinds = listed((f".{kind}" for kind in download.CONTENT_TYPES), "or")
            raise InputError(f"the map needs the name of a {kinds} file, in a folder that exists", str(out))
        model = model_to_mine_with(project)
        mine_papers(model, self.work)
        update_people(project, self.work)
        filters = Filters(options["words"])
        rows = matching(project, filters, rank(project, question, filters, self.work) if question else None)
        lines = [summary(model)]
        if out:
            with out.open("w", encoding="utf-8", newline="") as file:
                file.writelines(download.lines(rows.iterator(500), project.scheme, format))
            lines.append(f"Wrote {counted(rows.count(), 'row')} to {out}.")
        elif question or options["words"]:
            for row in rows[:_PRINTED]:
                lines.append(f"{row.paper.source.name}: {row.finding.phrase}")
                lines += [f"  {link.type}: {link.to.words}" for link in row.finding.linked]
        return "\n".join(lines)
