from django.apps import AppConfig

from annotator.apps import JobKind, Plugs


class MlBackendConfig(AppConfig):
    name = "mlbackend"
    plugs = Plugs(
        jobs={
            "train": JobKind("Training", "mlbackend.training:run_training", queue="ml"),
            "suggest": JobKind("Suggesting", "mlbackend.suggesting:run_suggesting", queue="ml"),
            "assess": JobKind("Scoring the models", "mlbackend.assessing:run_assessing", queue="ml"),
            "mistakes": JobKind("Looking for mistakes", "mlbackend.mistakes:run_mistake_search", queue="ml"),
            "export-model": JobKind("Model export", "mlbackend.sharing:run_model_export", queue="ml"),
            "import-model": JobKind("Model import", "mlbackend.sharing:run_model_import", queue="ml"),
            "mine": JobKind("Mapping the papers", "mlbackend.map.mining:run_mining", queue="ml"),
            "mark-class": JobKind("Marking essays", "annotator.actions.feedback:run_marking", queue="ml"),
            # Someone is waiting for these, so they don't queue behind a training.
            "map-people": JobKind("Adding people's marks to the map", "mlbackend.map.people:run_update"),
            "map-search": JobKind("Searching by meaning", "mlbackend.map.meaning:run_search"),
            "mark-essay": JobKind("Marking an essay", "annotator.actions.feedback:run_marking"),
            "pasted-essay": JobKind("Marking a pasted essay", "annotator.actions.feedback:run_pasted"),
        },
        watchers=("mlbackend.loop:start_due_work",),
        chores=("mlbackend.choosing:discard_half_models",),
        pages=(("model", "Model"), ("map", "Map")),
        queues=(("mistakes", "Probable mistakes"),),
        context_notes="mlbackend.queries:doubts_about",
        sentence_scorer="mlbackend.storage:sentence_scorer",
        marker="mlbackend.suggesting:mark_records",
        model_importer="mlbackend.requests:start_model_import",
        model_standing="mlbackend.standing:standing_of",
        model_note="mlbackend.loop_status:note_for_annotators",
        banner="mlbackend.views.activity:banner",
        inventory="mlbackend.keeping:INVENTORY",
    )
