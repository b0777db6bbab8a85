"""Old models are deleted."""

from pathlib import Path

import pytest
from django.core.files.storage import default_storage

from annotator.corpus.errors import InputError
from annotator.jobs.queue import enqueue
from annotator.jobs.runner import Work
from mlbackend.actions import current_model, storage, training
from mlbackend.actions.pruning import prune_models
from mlbackend.models import TrainedModel
from mlbackend.selection.policy import changes_between_trainings
from tests.helpers import load
from tests.mlbackend.projects import gold


def add(project, contexts, as_current=True, **more):
    model = TrainedModel(
        project=project, scheme=project.scheme_version, data_version=0, contexts=contexts, seconds=0,
        folder=storage.new_folder(project), **{"learner": "quick", "linker": "logistic"} | more,
    )  # fmt: skip
    storage.folder_of(model).mkdir(parents=True)
    current_model.add_model(model, as_current=as_current)
    prune_models(project)
    return model


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


def test_a_long_study_keeps_a_curve_and_what_a_lead_cares_for(project, site):
    special = [add(project, 5), add(project, 5, imported_from="Old"), add(project, 5, learner="accurate")]
    special.append(add(project, 6))
    current_model.use_model(special[-1])
    contexts, trained = 7, []
    while contexts < 1000:
        trained.append(add(project, contexts, as_current=contexts < 300))
        contexts += changes_between_trainings(contexts)
    left = list(project.models.order_by("number"))
    current = [model for model in trained if model.contexts < 300][-1]
    assert len(trained) > 40 and {*special, current, *trained[-6:]} <= {*left} and len(left) <= 18
    assert {model.contexts.bit_length() for model in left} == {*range(3, 11)}
    assert {*Path(default_storage.path(f"models/{project.pk}")).iterdir()} == {*map(storage.folder_of, left)}

    page = site.get(site.url("model")).text
    assert page.count('<tr id="model-') == len(left) and "older models are deleted" in page
    with pytest.raises(InputError, match="has just been deleted"):
        current_model.use_model(next(model for model in trained if model not in left))


def test_a_training_prunes_but_not_what_a_job_needs(project):
    load(project, gold(5), gold=True)
    models = [add(project, 5, learner="hmm", linker="nb-bow") for _ in range(7)]
    job = enqueue(project, "export-model", model=models[1].number)
    training.train(project, Work(), "hmm")
    assert project.models.count() == 8
    job.delete()
    training.train(project, Work(), "hmm")
    assert [*project.models.order_by("number").values_list("number", flat=True)] == [1, 4, 5, 6, 7, 8, 9]
