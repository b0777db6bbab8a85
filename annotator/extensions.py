"""How an app adds to the product, so that the general code never imports a feature or `mlbackend`.

An installed app takes part by having a `plugin` module whose `PLUGIN` is a `Plugin`.
"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from django.apps import apps
from django.utils.module_loading import module_has_submodule

if TYPE_CHECKING:
    from annotator.actions.backup.inventory import Inventory
    from annotator.corpus.cue_phrases import SentenceScorer
    from annotator.corpus.formats.records import Record
    from annotator.corpus.scheme import Scheme
    from annotator.jobs.runner import Work
    from annotator.models import Context, Project, Role, User


@dataclass(frozen=True)
class JobKind:
    title: str
    # As "module:function", so that only a worker loads it. Many handlers import torch.
    handler: str
    queue: str = "default"


class Tab(NamedTuple):
    """A page in a project's navigation. Lower positions come first."""

    position: int
    role: Role
    route: str
    title: str


class Button(NamedTuple):
    url: str
    title: str
    is_primary: bool = False


class Upload(NamedTuple):
    project: Project
    paths: list[Path]
    author: User
    # What was chosen on the form, as in `ImportOptions`.
    options: dict[str, Any]


class ModelBackend(Protocol):
    """All that `annotator` asks of a project's current model. `mlbackend` provides it."""

    def mark_records(self, project: Project, records: Iterable[Record]) -> Iterator[Record]:
        """The records with the model's markup in place of their own."""

    def get_sentence_scorer(self, project: Project) -> SentenceScorer | None:
        """Rates each sentence by the two kinds in the scheme's focus, if the model has learnt to."""

    def note_for_editor(self, project: Project, is_served: bool) -> str:
        """A sentence on what the model is doing. `is_served` means that the context needs no suggestion."""

    def probable_mistakes(self, context: Context) -> list[str]:
        """A sentence for each mark that the model thinks is wrong."""


class Importer(Protocol):
    """Lets `rubricator import` take files that are not a corpus, such as papers."""

    formats: Sequence[str]

    def add_options(self, parser: ArgumentParser) -> None:
        """Add its flags to the command."""

    def run_command(self, project: Project | str, options: dict[str, Any], work: Work) -> list[str] | None:
        """Import the files and return the lines of the report, or return None if they are not its kind."""


class Plugin:
    """Override what the app adds."""

    jobs: Mapping[str, JobKind] = {}
    # Called every few seconds in a worker, to start whatever is due.
    frequent_tasks: Sequence[Callable[[], object]] = ()
    # Called about once an hour in a worker, to discard what is no longer needed.
    hourly_tasks: Sequence[Callable[[], object]] = ()
    # What becomes of its tables and files in a backup and in a project's archive.
    tables: Inventory | None = None
    # The route and title of each further queue that adjudicators get.
    adjudication_queues: Mapping[str, str] = {}
    model_backend: ModelBackend | None = None
    importer: Importer | None = None

    def take_upload(self, upload: Upload) -> tuple[list[str], Button] | None:
        """If the files from the Files page are this app's kind, take them over and say where they went."""
        return None

    def tabs(self, project: Project) -> Sequence[Tab]:
        return ()

    def page_banner(self, project: Project) -> str:
        """HTML for the top of every page of the project."""
        return ""

    def rubric_figure(self, scheme: Scheme) -> tuple[str, str] | None:
        """A title and HTML, for the rubric's page and the editor's help."""
        return None

    def rubric_buttons(self, project: Project, scheme: Scheme) -> Sequence[Button]:
        """Buttons that leads get on the rubric's page."""
        return ()

    def context_buttons(self, context: Context) -> Sequence[Button]:
        """Buttons that adjudicators get on a context's page."""
        return ()


@cache
def plugins() -> list[Plugin]:
    found = []
    for config in apps.get_app_configs():
        if module_has_submodule(config.module, "plugin"):
            found.append(getattr(import_module(f"{config.name}.plugin"), "PLUGIN", None))
        # An app that was written for the first release has this instead.
        found.append(getattr(config, "plugs", None))
    return [plugin for plugin in found if isinstance(plugin, Plugin)]


def job_kinds() -> dict[str, JobKind]:
    return {name: kind for plugin in plugins() for name, kind in plugin.jobs.items()}


def model_backend() -> ModelBackend | None:
    """None while learning is switched off."""
    return next((plugin.model_backend for plugin in plugins() if plugin.model_backend), None)


def importers() -> list[Importer]:
    return [plugin.importer for plugin in plugins() if plugin.importer]


def adjudication_queues() -> dict[str, str]:
    return {route: title for plugin in plugins() for route, title in plugin.adjudication_queues.items()}


def rubric_figure(scheme: Scheme) -> tuple[str, str] | None:
    return next(filter(None, (plugin.rubric_figure(scheme) for plugin in plugins())), None)
