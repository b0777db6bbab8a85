"""The demo project: invented texts with model-labelled marks, so that every page has something to show."""

from django.db import transaction

from annotator.actions.importing import ImportOptions, import_files
from annotator.actions.planning import replan
from annotator.actions.projects import create_project, update_settings
from annotator.jobs.runner import Work
from annotator.models import Project, User
from annotator.schemes import DEFAULT_SCHEME, FOLDER, built_in

DEMO_NAME = "Demo: problems and solutions"
_FILES = {
    "model-a.txt": ImportOptions(annotator="Model-labelled A"),
    "model-b.txt": ImportOptions(annotator="Model-labelled B"),
    "model-c.txt": ImportOptions(annotator="Model-labelled C"),
    "gold.txt": ImportOptions(gold=True),
    "gold-test.txt": ImportOptions(gold=True, split="test"),
    "unmarked.txt": ImportOptions(),
}


@transaction.atomic
def create_demo(lead: User) -> Project:
    name, copies = DEMO_NAME, 1
    while Project.objects.filter(name__iexact=name).exists():
        copies += 1
        name = f"{DEMO_NAME} ({copies})"
    project = create_project(name, built_in(DEFAULT_SCHEME), lead)
    update_settings(project, test_percent=0, lease_hours=project.lease_hours)
    for file, options in _FILES.items():
        import_files(project, [FOLDER / DEFAULT_SCHEME / file], options, Work(), lead)
    # Nothing left is blind, so that a visitor meets suggestions from the first context on.
    project.rounds.update(shared_percent=0)
    Project.objects.filter(pk=project.pk).update(blind_percent=0)
    replan(project)
    return project
