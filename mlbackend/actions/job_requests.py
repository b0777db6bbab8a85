"""Queues the jobs that pages and the API ask for. Nothing here loads torch."""

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from annotator import audit
from annotator.actions.file_jobs import new_folder
from annotator.corpus.errors import InputError
from annotator.disk import removed_on_failure
from annotator.jobs.queue import enqueue, enqueue_sole
from annotator.models import Job, Project, User
from mlbackend.models import ModelReport, TrainedModel
from mlbackend.queries.learning import current_model, report_stamp

_SECONDS_AFTER_FAILURE = 60


def start_model_export(model: TrainedModel, author: User) -> Job:
    audit.record(model.project, "model.exported", f"Model {model.number}")
    return enqueue(model.project, "export-model", author, model=model.number, folder=new_folder())


def start_model_import(project: Project, upload: UploadedFile, author: User) -> Job:
    if (upload.size or 0) > settings.MAX_UPLOAD_BYTES:
        raise InputError(f"An upload may have {settings.MAX_UPLOAD_BYTES // 2**20} MB at most.")
    with removed_on_failure(new_folder()) as folder:
        stored = default_storage.save(f"{folder}/model.zip", upload)
        return enqueue(project, "import-model", author, upload=stored, names=[upload.name or "model.zip"])


def start_mistake_search(project: Project, author: User) -> Job:
    return enqueue_sole(project, "mistakes", author)


def refresh_report(project: Project) -> tuple[ModelReport | None, Job | None]:
    """Returns the stored report and, if it is out of date, the job that is rebuilding it."""
    report, stamp = ModelReport.objects.filter(project=project).first(), report_stamp(project)
    if not current_model(project) or (report and report.stamp == stamp):
        return report, None
    last = project.last_job("assess")
    if last and last.state == Job.State.FAILED and (timezone.now() - last.created).seconds < _SECONDS_AFTER_FAILURE:
        return report, last
    return report, enqueue_sole(project, "assess")
