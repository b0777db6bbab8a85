"""A model as one zip file, with which another project can start."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import msgspec
from django.core.files.storage import default_storage

from annotator.actions.projects import create_project
from annotator.corpus.errors import InputError
from annotator.corpus.formats import archives
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_changes import may_affect_work
from annotator.corpus.scheme_file import write_scheme
from annotator.corpus.wording import counted, listed
from annotator.jobs.runner import Attempt, Work
from annotator.models import Project
from mlbackend.actions import storage
from mlbackend.actions.current_model import add_model, kept_out_by, lock
from mlbackend.learners import model_zip
from mlbackend.models import TrainedModel
from mlbackend.queries.learning import kept_model, model_state, require_model


def export_model(model: TrainedModel, out: Path) -> None:
    options = {name: value for name, value in model.options.items() if name != "encoder"}
    described = model_zip.ModelManifest(
        "rubricator-model", 1, model.imported_from or model.project.name, model.learner, model.linker,
        model.encoder, model.sentence_encoder, model.contexts, options,
    )  # fmt: skip
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "model"
        shutil.copytree(storage.folder_of(model), folder / model_zip.WEIGHTS)
        (folder / model_zip.MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(described)))
        (folder / model_zip.SCHEME).write_text(write_scheme(model.own_scheme), encoding="utf-8")
        archives.pack(folder, Path(scratch) / "model.zip")
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(Path(scratch) / "model.zip", out)
        except OSError as error:
            raise InputError(f"it can't be written: {error.strerror}", str(out)) from error


def import_model(project: Project | str, archive: Path, name: str, work: Work) -> TrainedModel:
    """The model becomes current, unless a lead has pinned another. A `project` given by name is created."""
    with tempfile.TemporaryDirectory() as scratch:
        work.progress("Unpacking", 0)
        unpacked = model_zip.unpack(archive, name, Path(scratch))
        manifest, scheme = unpacked.manifest, unpacked.scheme
        if isinstance(project, Project):
            _require_fit(scheme, project, name)
        setup = storage.setup_for(scheme, manifest.encoder, work, manifest.sentence_encoder)
        model_zip.load_checked(unpacked, name, setup)
        with work.publishing():
            owner = create_project(project, scheme) if isinstance(project, str) else project
            model = TrainedModel(
                project=owner, scheme=owner.scheme_version, data_version=owner.data_version,
                learner=manifest.learner, linker=manifest.linker,
                sentence_encoder=manifest.sentence_encoder, contexts=manifest.contexts, held_out=0, seconds=0,
                imported_from=manifest.project[:100], imported_scheme=scheme, folder=storage.new_folder(owner),
                standing="It is imported, and trusted until enough contexts are held out here to judge it by.",
            )  # fmt: skip
            model.options = {**manifest.options, "encoder": manifest.encoder}
            lock(owner)
            if kept := kept_model(owner):
                model.verdict = kept_out_by(kept)
            add_model(model, as_current=not kept)
            shutil.move(unpacked.weights, storage.folder_of(model))
    return model


def _require_fit(scheme: Scheme, project: Project, name: str) -> None:
    def in_order(one: Scheme) -> Scheme:
        labels, links = (tuple(sorted(parts, key=lambda part: part.name)) for parts in (one.labels, one.links))
        return msgspec.structs.replace(
            one, labels=labels, links=links, attributes=(), fields=(one.learnt_field,) if one.learnt_field else ()
        )

    if may_affect_work(in_order(scheme), in_order(project.scheme)):
        differing = sorted({*scheme.label, *scheme.link} ^ {*project.scheme.label, *project.scheme.link})
        cause = f"only one of them has {listed(differing[:8])}" if differing else "their rules differ"
        raise InputError(f"this model's scheme is not that of {project.name}: {cause}", name)


def imported_line(model: TrainedModel) -> str:
    fate = "it suggests from the next context on."
    if not model.current:
        fate = f"it does not take over. {model.verdict} To use this one, choose it on the Model page."
    return (
        f"Imported a {model.learner} model that learnt from {counted(model.contexts, 'context')} in "
        f"{model.imported_from}. As model {model.number}, {fate}"
    )


def run_model_export(attempt: Attempt) -> dict[str, Any]:
    job = attempt.job
    name = f"{job.arguments['folder']}/{attempt.project.slug[:50]}-model-{job.arguments['model']}.zip"
    export_model(require_model(attempt.project, job.arguments["model"]), Path(default_storage.path(name)))
    return {"file": name}


@storage.showing_downloads
def run_model_import(attempt: Attempt) -> dict[str, Any]:
    job = attempt.job
    archive = Path(default_storage.path(job.arguments["upload"]))
    model = import_model(attempt.project, archive, job.arguments["names"][0], attempt)
    return {**model_state(model), "lines": [imported_line(model)]}
