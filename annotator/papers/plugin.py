from django.urls import reverse

from annotator.actions.backup.inventory import Inventory
from annotator.actions.file_jobs import reopened
from annotator.extensions import Button, JobKind, Plugin, Tab, Upload
from annotator.models import Project, Role
from annotator.papers.actions.uploads import discard_old_uploads, start_upload
from annotator.papers.context_selection import DEFAULT_WINDOW
from annotator.papers.importer import PaperImporter
from annotator.papers.readers.reading import are_papers

_SENT_ON = "These are papers, so they went to a preview under Papers. Nothing is added until you confirm it there."
_NO_SPLIT = "The split that you chose doesn't hold there. `rubricator import --split` sets one for papers."


class PapersPlugin(Plugin):
    jobs = {
        "read-papers": JobKind("Reading papers", "annotator.papers.actions.uploads:run_reading"),
        "add-papers": JobKind("Adding papers", "annotator.papers.actions.uploads:run_commit"),
        "choose-contexts": JobKind("Choosing contexts", "annotator.papers.actions.importing:run_choosing"),
    }
    hourly_tasks = (discard_old_uploads,)
    tables = Inventory(
        carried=("annotator.Paper",),
        left_behind=("annotator.PaperUpload", "annotator.UploadedPaper"),
        files={"annotator.PaperUpload": ("folder", "papers")},
        large=("annotator.Paper", "annotator.UploadedPaper"),
    )
    importer = PaperImporter()

    def take_upload(self, upload: Upload) -> tuple[list[str], Button] | None:
        if not are_papers(upload.paths):
            return None
        with reopened(upload.paths) as files:
            start_upload(upload.project, files, "", DEFAULT_WINDOW, upload.author, upload.options.get("encoding", ""))
        lines = [_SENT_ON, _NO_SPLIT] if upload.options.get("split") else [_SENT_ON]
        return lines, Button(reverse("papers", args=[upload.project.slug]), "Preview them")

    def tabs(self, project: Project) -> list[Tab]:
        return [Tab(130, Role.LEAD, "papers", "Papers")]


PLUGIN = PapersPlugin()
