from annotator.actions.backup.inventory import Inventory
from annotator.extensions import JobKind, Plugin, Tab
from annotator.models import Project, Role
from annotator.papers.actions.uploads import discard_old_uploads
from annotator.papers.importer import PaperImporter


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
        nouns={"annotator.Paper": "paper"},
        large=("annotator.Paper", "annotator.UploadedPaper"),
    )
    importer = PaperImporter()

    def tabs(self, project: Project) -> list[Tab]:
        return [Tab(130, Role.LEAD, "papers", "Papers")]


PLUGIN = PapersPlugin()
