import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.actions.releases import make_release
from annotator.corpus.errors import InputError
from annotator.corpus.release.contents import ReleaseOptions
from annotator.management.base import ProjectCommand


class Command(ProjectCommand):
    help = "Freeze a named version of the dataset. If there is one of that name, just copy it to --out."

    def add_options(self, parser: ArgumentParser) -> None:
        default = ReleaseOptions("")
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--out", metavar="FILE", type=Path, help="where to copy the zip")
        parser.add_argument("--dev", metavar="PERCENT", type=int, default=default.dev_percent)
        parser.add_argument("--test", metavar="PERCENT", type=int, default=default.test_percent)
        parser.add_argument("--seed", type=int, default=default.seed)
        parser.add_argument("--licence", default=default.licence)

    def run(self, name: str, options: dict[str, Any]) -> str:
        project = self.project(name)
        recipe = ReleaseOptions(options["name"], options["dev"], options["test"], options["seed"], options["licence"])
        earlier = project.releases.filter(name=recipe.name).first() if options["out"] else None
        release = earlier or make_release(project, recipe, None, self.work)
        try:
            path = shutil.copyfile(release.archive.path, options["out"]) if options["out"] else release.archive.path
        except OSError as error:
            raise InputError(f"this can't be written: {error.strerror}", str(options["out"])) from error
        where = f"Release {release.name}, frozen on {release.created:%Y-%m-%d}, is at {path}\nSHA-256 {release.sha256}"
        return f"{where}\n{release.summary.get('split_warning', '')}".strip()
