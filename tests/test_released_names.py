"""Every public name of a release still imports, and takes the arguments that it took."""

import ast
import inspect
import io
import re
import subprocess
import sys
import tarfile
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest

from annotator.moved import MOVED

RELEASES = ["df8e3b2"]
# Django takes Meta off a model, and T is always a type variable.
NOT_FOR_USE = ("Meta", "T")
ROOT = Path(__file__).parents[1]
POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def modules_of(release):
    packed = subprocess.run(["git", "archive", release, "annotator", "mlbackend"], cwd=ROOT, capture_output=True)
    assert packed.stdout, f"The history of the repository is needed, as far back as {release}."
    with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
        for member in archive:
            # Importing these two would start a process's own set-up.
            if member.name.endswith(".py") and not member.name.endswith(("site/wsgi.py", "site/worker.py")):
                name = member.name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
                yield name, ast.parse(archive.extractfile(member).read())


def breaks(owner, body, path):
    """What a program that used the definitions in `body` would now trip over."""
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names = [node.name]
        elif isinstance(node, ast.Assign | ast.AnnAssign) and inspect.ismodule(owner):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = [part.id for target in targets for part in ast.walk(target) if isinstance(part, ast.Name)]
        else:
            continue
        for name in (name for name in names if (name == "__init__" or name[0] != "_") and name not in NOT_FOR_USE):
            if not hasattr(owner, name):
                yield f"{path}.{name} is gone"
            elif isinstance(node, ast.ClassDef):
                yield from breaks(getattr(owner, name), node.body, f"{path}.{name}")
            elif isinstance(node, ast.FunctionDef) and not still_takes(getattr(owner, name), node.args):
                yield f"{path}.{name} takes other arguments"


def still_takes(function, old):
    if not inspect.isfunction(function):
        return True
    signature, names = inspect.signature(function), [one.arg for one in (*old.posonlyargs, *old.args)]
    positional = [name for name, one in signature.parameters.items() if one.kind in POSITIONAL]
    required = names[: len(names) - len(old.defaults)]
    keywords = {one.arg: default for one, default in zip(old.kwonlyargs, old.kw_defaults, strict=True)}
    try:
        signature.bind(*names, **keywords)
        signature.bind(*required, **{name: None for name, default in keywords.items() if default is None})
    except TypeError:
        return False
    return names[: len(positional)] == positional[: len(names)]


@pytest.mark.parametrize("release", RELEASES)
def test_every_released_name_is_there_with_its_arguments(release):
    found = [fault for name, tree in modules_of(release) for fault in breaks(import_module(name), tree.body, name)]
    assert not found, "\n".join(found)


def test_an_old_name_gives_the_very_object_of_its_new_one():
    for old, new in MOVED.items():
        assert resolve_name(old) == resolve_name(new), old


def test_patching_an_old_name_patches_the_new_one(monkeypatch):
    monkeypatch.setattr("annotator.apps.job_kinds", dict)
    assert import_module("annotator.extensions").job_kinds is dict


@pytest.mark.parametrize(
    "statement",
    ["from annotator.corpus.papers import pdf", "import mlbackend.learners.spans.chain", "import annotator.apps"],
)
def test_an_old_name_works_as_a_programs_first_import(statement):
    subprocess.run([sys.executable, "-c", statement], cwd=ROOT, check=True, timeout=300)


def test_the_source_itself_uses_no_old_module():
    old = re.compile(rf"\b({'|'.join(re.escape(name) for name in MOVED if ':' not in name)})\b")
    paths = (path for package in ("annotator", "mlbackend") for path in (ROOT / package).rglob("*.py"))
    assert not [(path.name, used[0]) for path in paths if (used := old.search(path.read_text(encoding="utf-8")))]
