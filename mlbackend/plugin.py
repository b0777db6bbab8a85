"""What learning adds to the product. Web processes import this, so what needs torch is imported when it is called."""

from collections.abc import Iterable, Iterator

from django.urls import reverse

from annotator.actions.backup import archive
from annotator.actions.file_jobs import reopened
from annotator.corpus.cue_phrases import SentenceScorer
from annotator.corpus.formats.records import Record
from annotator.extensions import Button, JobKind, Plugin, Tab, Upload
from annotator.models import Context, Project, Role
from mlbackend.actions.backup import INVENTORY
from mlbackend.actions.current_model import discard_half_models
from mlbackend.actions.job_requests import start_model_import
from mlbackend.actions.loop import start_due_work
from mlbackend.queries.loop_status import note_for_annotators
from mlbackend.queries.mistakes import mistakes_in
from mlbackend.views.activity import banner


class CurrentModel:
    """The `ModelBackend`."""

    def mark_records(self, project: Project, records: Iterable[Record]) -> Iterator[Record]:
        from mlbackend.actions.suggesting import mark_records

        return mark_records(project, records)

    def get_sentence_scorer(self, project: Project) -> SentenceScorer | None:
        from mlbackend.actions.storage import sentence_scorer

        return sentence_scorer(project)

    def note_for_editor(self, project: Project, is_served: bool) -> str:
        return note_for_annotators(project, is_served)

    def probable_mistakes(self, context: Context) -> list[str]:
        return mistakes_in(context)


class LearningPlugin(Plugin):
    jobs = {
        "train": JobKind("Training", "mlbackend.actions.training:run_training", queue="ml"),
        "suggest": JobKind("Suggesting", "mlbackend.actions.suggesting:run_suggesting", queue="ml"),
        "assess": JobKind("Scoring the models", "mlbackend.actions.model_report:run_report", queue="ml"),
        "mistakes": JobKind("Looking for mistakes", "mlbackend.actions.mistakes:run_mistake_search", queue="ml"),
        "export-model": JobKind("Model export", "mlbackend.actions.model_archive:run_model_export", queue="ml"),
        "import-model": JobKind("Model import", "mlbackend.actions.model_archive:run_model_import", queue="ml"),
    }
    frequent_tasks = (start_due_work,)
    hourly_tasks = (discard_half_models,)
    tables = INVENTORY
    adjudication_queues = {"mistakes": "Probable mistakes"}
    model_backend = CurrentModel()

    def take_upload(self, upload: Upload) -> tuple[list[str], Button] | None:
        if [archive.format_of(path) for path in upload.paths] != [archive.MODEL]:
            return None
        with reopened(upload.paths) as (file,):
            start_model_import(upload.project, file, upload.author)
        follow = Button(reverse("model", args=[upload.project.slug]), "Follow it")
        return ["This is an exported model, so it went on to the Model page."], follow

    def tabs(self, project: Project) -> list[Tab]:
        return [Tab(90, Role.LEAD, "model", "Model")]

    def page_banner(self, project: Project) -> str:
        return banner(project)


PLUGIN = LearningPlugin()
