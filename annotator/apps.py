from dataclasses import dataclass, field

from django.apps import AppConfig, apps


@dataclass(frozen=True)
class JobKind:
    title: str
    handler: str
    queue: str = "default"


@dataclass(frozen=True)
class Plugs:
    """What an app adds to the product, as dotted paths. It lets `annotator` work with or without `mlbackend`."""

    jobs: dict[str, JobKind] = field(default_factory=dict)
    # Called every few seconds in a worker, to start whatever is due.
    watchers: tuple[str, ...] = ()
    # The route name and title of each page that leads get in a project.
    pages: tuple[tuple[str, str], ...] = ()
    # Has the current model mark records: (project, records, progress) -> records.
    marker: str = ""
    # Starts the import of an exported model: (project, upload, author) -> Job.
    model_importer: str = ""
    # A sentence for the editor on what the model is doing: (project, whether it waits for no suggestion) -> str.
    model_note: str = ""
    # A line on every page of a project, about work that everyone waits for: (project) -> HTML.
    banner: str = ""
    # What a model doubts in a context's marks, for its adjudicator: (context) -> a list of sentences.
    context_notes: str = ""
    # The route name and title of each further queue that adjudicators get.
    queues: tuple[tuple[str, str], ...] = ()
    # Tells how likely each sentence is to be of the kinds in the scheme's focus: (project) -> Scorer | None.
    sentence_scorer: str = ""
    # Called about once an hour in a worker, to discard what is no longer needed.
    chores: tuple[str, ...] = ()
    # What becomes of its tables and files in a backup and in a project's archive: an Inventory.
    inventory: str = ""
    # Whether a model can mark essays for feedback, and how well: (project) -> Standing.
    model_standing: str = ""


def plugs() -> list[Plugs]:
    return [config.plugs for config in apps.get_app_configs() if hasattr(config, "plugs")]


def job_kinds() -> dict[str, JobKind]:
    return {name: kind for plug in plugs() for name, kind in plug.jobs.items()}


class AnnotatorConfig(AppConfig):
    name = "annotator"
    plugs = Plugs(
        jobs={
            "import": JobKind("Import", "annotator.actions.import_forwarding:run_upload"),
            "export": JobKind("Export", "annotator.actions.transfers:run_export"),
            "read-papers": JobKind("Reading papers", "annotator.actions.paper_uploads:run_reading"),
            "add-papers": JobKind("Adding papers", "annotator.actions.paper_uploads:run_commit"),
            "choose-contexts": JobKind("Choosing contexts", "annotator.actions.papers:run_choosing"),
            "agreement": JobKind("Agreement", "annotator.actions.agreement:run_agreement"),
            "reindex": JobKind("Checking work against the scheme", "annotator.actions.schemes:run_reindex"),
            "unanimous": JobKind("Accepting unanimous contexts", "annotator.actions.adjudication:run_unanimous"),
            "summaries": JobKind("Counting", "annotator.actions.summaries:run_renewing"),
            "release": JobKind("Release", "annotator.actions.releases:run_release"),
            "export-project": JobKind("Archive", "annotator.actions.keeping.project_export:run_export"),
            "import-project": JobKind("Project import", "annotator.actions.keeping.project_import:run_import"),
            "delete-project": JobKind("Deleting the project", "annotator.actions.keeping.deleting:run_deletion"),
            "purge": JobKind("Clearing away an interrupted write", "annotator.actions.long_writes:run_purge"),
            "sum-up-class": JobKind("Summing up the essays", "annotator.actions.feedback:run_sum_up"),
        },
        watchers=("annotator.actions.handout:expire_leases", "annotator.actions.long_writes:purge_if_abandoned"),
        chores=(
            "annotator.jobs.housekeeping:discard_old_rows",
            "annotator.jobs.housekeeping:discard_delivered_messages",
            "annotator.actions.releases:discard_half_releases",
            "annotator.actions.transfers:discard_old_files",
            "annotator.actions.paper_uploads:discard_old_uploads",
            "annotator.actions.feedback:discard_old_essays",
        ),
    )
