"""A small causal model, and essays marked by it."""

import tempfile
from pathlib import Path

from annotator.actions.importing.pipeline import ImportOptions, import_files
from annotator.actions.projects import create_project
from annotator.corpus.demo_notation import read_notation
from annotator.corpus.formats import writing
from annotator.essays.ideal import Edit, edited, finished
from annotator.jobs.runner import Work
from annotator.schemes import built_in

CORAL = built_in("causal-explanation")


def drawn(*edits, scheme=CORAL, used=()):
    for edit in edits:
        scheme = edited(scheme, edit, lambda label: label in used)
    return finished(scheme)


def link(source, target, action="link"):
    return Edit(action, source, target, "causes")


# Sun → Heat → Melt → Flood, and Rain → Flood. No essay is expected to have Magic.
ICE = drawn(
    Edit("clear"),
    *(Edit("add", name) for name in ("Sun", "Heat", "Melt", "Rain", "Flood", "Magic")),
    *(link(*ends.split()) for ends in ("Sun Heat", "Heat Melt", "Melt Flood", "Rain Flood")),
)
FULL = "[Sun](Sun>Heat) brings [heat](Heat>Melt), so [ice melts](Melt>Flood) and [it floods](Flood)."
MUDDLED = "[Floods](Flood>Rain) make [rain](Rain). [Spells](Magic>Melt) [melt ice](Melt>Flood)."


def essay(body, scheme=ICE):
    return next(read_notation(f"# essay\n{body}", scheme))


def add_essays(project, bodies, **options):
    records = read_notation("".join(f"# {id}\n{body}\n" for id, body in bodies.items()), project.scheme)
    with tempfile.TemporaryDirectory() as folder:
        writing.write(records, project.scheme, "jsonl", path := Path(folder) / "essays.jsonl")
        import_files(project, [path], ImportOptions(**{"split": "train"} | options), Work())


def ice_project(lead):
    project = create_project("Ice", ICE, lead)
    add_essays(project, {"a/full": FULL, "b/muddled": MUDDLED, "=b/none": "I like ice."}, gold=True)
    add_essays(project, {"a/new": "Sun brings heat."})
    return project
