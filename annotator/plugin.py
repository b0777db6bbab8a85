"""The jobs, periodic tasks and tabs that every installation has."""

from annotator.actions import assignments, file_jobs, long_writes, releases
from annotator.actions.backup.inventory import INVENTORY
from annotator.extensions import JobKind, Plugin, Tab
from annotator.jobs import cleanup
from annotator.models import Project, Role


class CorePlugin(Plugin):
    jobs = {
        "import": JobKind("Import", "annotator.actions.importing.upload_job:run_upload"),
        "export": JobKind("Export", "annotator.actions.file_jobs:run_export"),
        "agreement": JobKind("Agreement", "annotator.actions.agreement:run_agreement"),
        "reindex": JobKind("Checking work against the scheme", "annotator.actions.schemes:run_reindex"),
        "unanimous": JobKind("Accepting unanimous contexts", "annotator.actions.adjudication:run_unanimous"),
        "summaries": JobKind("Counting", "annotator.actions.cached_counts:run_refresh"),
        "release": JobKind("Release", "annotator.actions.releases:run_release"),
        "export-project": JobKind("Archive", "annotator.actions.backup.project_export:run_export"),
        "import-project": JobKind("Project import", "annotator.actions.backup.project_import:run_import"),
        "delete-project": JobKind("Deleting the project", "annotator.actions.backup.project_deletion:run_deletion"),
        "purge": JobKind("Clearing away an interrupted write", "annotator.actions.long_writes:run_purge"),
    }
    frequent_tasks = (assignments.expire_leases, long_writes.purge_if_abandoned)
    hourly_tasks = (
        cleanup.discard_old_rows,
        cleanup.discard_delivered_messages,
        releases.discard_unfinished_releases,
        file_jobs.discard_old_files,
    )
    tables = INVENTORY

    def tabs(self, project: Project) -> list[Tab]:
        return [
            Tab(10, Role.LEAD, "overview", "Overview"),
            Tab(20, Role.ANNOTATOR, "annotate", "Annotate"),
            Tab(30, Role.ANNOTATOR, "my-work", "My work"),
            Tab(40, Role.ANNOTATOR, "rubric", "Rubric"),
            Tab(50, Role.ADJUDICATOR, "agreement", "Agreement"),
            Tab(60, Role.ADJUDICATOR, "adjudicate", "Adjudicate"),
            Tab(70, Role.ADJUDICATOR, "browse", "Browse"),
            Tab(110, Role.LEAD, "people", "People"),
            Tab(120, Role.LEAD, "plan", "Plan"),
            Tab(140, Role.LEAD, "files", "Files"),
            Tab(150, Role.LEAD, "releases", "Releases"),
            Tab(160, Role.LEAD, "jobs", "Activity"),
        ]


PLUGIN = CorePlugin()
