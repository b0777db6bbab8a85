"""The demo projects: invented texts with model-labelled marks, so that every page has something to show."""

import tempfile
from pathlib import Path

from django.db import transaction

from annotator.actions.importing.pipeline import ImportOptions, import_files
from annotator.actions.overlap import replan
from annotator.actions.projects import create_project, update_settings
from annotator.corpus.demo_notation import read_notation
from annotator.corpus.errors import InputError
from annotator.corpus.formats import writing
from annotator.corpus.wording import listed, quoted
from annotator.jobs.runner import Work
from annotator.models import Project, User
from annotator.schemes import DEFAULT_SCHEME, FOLDER, built_in
from annotator.schemes.demos import NOTATION_SUFFIX, DemoFile, demos

DEMO_NAME = demos()[DEFAULT_SCHEME].name


@transaction.atomic
def create_demo(lead: User, scheme: str = DEFAULT_SCHEME) -> Project:
    if not (demo := demos().get(scheme)):
        raise InputError(f"There is no demo of {quoted(scheme)}. Choose {listed(demos(), 'or')}.")
    name, copies = demo.name, 1
    while Project.objects.filter(name__iexact=name).exists():
        copies += 1
        name = f"{demo.name} ({copies})"
    project = create_project(name, built_in(scheme), lead)
    update_settings(project, test_percent=0, lease_hours=project.lease_hours)
    for file in demo.files:
        options = ImportOptions(annotator=file.annotator, gold=file.gold, split=file.split)
        with tempfile.TemporaryDirectory() as scratch:
            import_files(project, [_importable(file, scheme, Path(scratch))], options, Work(), lead)
    # Nothing left is blind, so that a visitor meets suggestions from the first context on.
    project.rounds.update(shared_percent=0)
    Project.objects.filter(pk=project.pk).update(blind_percent=0)
    replan(project)
    return project


def _importable(file: DemoFile, scheme: str, scratch: Path) -> Path:
    path = FOLDER / scheme / file.name
    if path.suffix != NOTATION_SUFFIX:
        return path
    records = read_notation(path.read_text(encoding="utf-8"), built_in(scheme), file.reading)
    writing.write(records, built_in(scheme), "jsonl", out := scratch / f"{path.stem}.jsonl")
    return out
