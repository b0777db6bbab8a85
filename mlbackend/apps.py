from django.apps import AppConfig

from annotator.apps import JobKind, Plugs


class MlBackendConfig(AppConfig):
    name = "mlbackend"
    plugs = Plugs(
        jobs={
            "train": JobKind("Training", "mlbackend.training:run_training", queue="ml"),
            "suggest": JobKind("Suggesting", "mlbackend.suggesting:run_suggesting", queue="ml"),
        },
        watchers=("mlbackend.loop:start_due_work",),
        pages=(("model", "Model"),),
        marker="mlbackend.suggesting:mark_records",
        model_note="mlbackend.loop:note_for_annotators",
    )
