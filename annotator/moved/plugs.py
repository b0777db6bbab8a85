"""`Plugs`, by which an app added to the first release, as a `Plugin`. New apps subclass `Plugin` instead."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from annotator.extensions import JobKind, Plugin, Tab


def _later(path: str) -> Callable[..., Any]:
    """An app's config is made before its models load, so its functions can't be imported yet."""
    return lambda *arguments: resolve_name(path)(*arguments)


@dataclass
class Plugs(Plugin):
    jobs: dict[str, JobKind] = field(default_factory=dict)
    watchers: tuple[str, ...] = ()
    pages: tuple[tuple[str, str], ...] = ()
    marker: str = ""
    model_note: str = ""
    context_notes: str = ""
    queues: tuple[tuple[str, str], ...] = ()
    sentence_scorer: str = ""
    chores: tuple[str, ...] = ()
    inventory: str = ""
    model_standing: str = ""

    def __post_init__(self) -> None:
        self.frequent_tasks, self.hourly_tasks = [*map(_later, self.watchers)], [*map(_later, self.chores)]
        self.adjudication_queues = dict(self.queues)
        self.model_backend = self if self.marker or self.sentence_scorer else None

    @property
    def tables(self) -> Any:  # type: ignore[override]
        return resolve_name(self.inventory) if self.inventory else None

    def tabs(self, project: Any) -> list[Tab]:
        return [Tab(90, resolve_name("annotator.models:Role.LEAD"), route, title) for route, title in self.pages]

    def mark_records(self, project: Any, records: Iterable[Any]) -> Iterator[Any]:
        return _later(self.marker)(project, records)

    def get_sentence_scorer(self, project: Any) -> Any:
        return _later(self.sentence_scorer)(project) if self.sentence_scorer else None

    def note_for_editor(self, project: Any, is_served: bool) -> str:
        return _later(self.model_note)(project) if self.model_note else ""

    def probable_mistakes(self, context: Any) -> list[str]:
        return _later(self.context_notes)(context) if self.context_notes else []
