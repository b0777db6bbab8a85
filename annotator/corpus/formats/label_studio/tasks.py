"""Tasks as the JSON and JSON-MIN exports have them, parsed but not yet interpreted."""

from typing import Any, Literal

from msgspec import Struct

from annotator.corpus.formats.json_objects import Object, convert
from annotator.corpus.formats.records import InputFile
from annotator.corpus.formats.text_rows import text_column, without

_WORK_KEYS = ("annotations", "completions", "predictions")
_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")


class Result(Struct):
    type: str
    id: str | int | None = None
    to_name: str = ""
    value: dict[str, Any] = {}
    origin: str | None = None
    meta: dict[str, Any] | None = None
    from_id: str | int | None = None
    to_id: str | int | None = None
    direction: Literal["right", "left", "bi"] = "right"
    labels: list[str] | None = None

    def __post_init__(self) -> None:
        self.type = self.type.strip().lower()


class Region(Struct):
    start: int
    end: int
    text: str | None = None
    labels: list[str] = []


class Annotation(Struct):
    result: list[Result] | None = None
    completed_by: int | str | dict[str, Any] | None = None
    annotator: int | str | None = None
    was_cancelled: bool | None = False
    skipped: bool | None = False
    ground_truth: bool | None = False
    updated_at: str | None = None

    @property
    def author(self) -> str:
        who = self.annotator or self.completed_by or ""
        if isinstance(who, dict):
            who = who.get("email") or who.get("id") or ""
        return f"Label Studio user {who}" if str(who).isdecimal() else str(who)


class Task(Struct):
    data: dict[str, Any]
    id: int | str | None = None
    annotations: list[Annotation] | None = None
    completions: list[Annotation] | None = None
    predictions: list[Any] | None = None
    drafts: list[Any] | None = None
    meta: dict[str, Any] | None = None

    @property
    def work(self) -> list[Annotation]:
        return [*(self.annotations or []), *(self.completions or [])]


def _objects_with(key: str, items: object) -> bool:
    return isinstance(items, list) and any(isinstance(item, dict) and key in item for item in items)


def _region_keys(values: Object) -> list[str]:
    return [key for key, items in values.items() if _objects_with("labels", items) and _objects_with("start", items)]


def is_task(values: Object) -> bool:
    has_work = any(_objects_with("result", values.get(key)) for key in _WORK_KEYS)
    is_minimal = {"annotation_id", "annotator"} <= values.keys() or bool(_region_keys(values))
    return has_work or is_minimal or (isinstance(values.get("data"), dict) and not text_column(values, ""))


def parse(values: Object, file: InputFile, line: int) -> Task:
    if not isinstance(values.get("data"), dict):
        values = _unflattened(values)
    return convert(values, Task, "a Label Studio task", file, line)


def _unflattened(values: Object) -> Object:
    """JSON-MIN has an object for each annotation, with the task's data and the regions side by side."""
    keys = _region_keys(values)
    task = {key: values[key] for key in ("id", *_WORK_KEYS) if key in values}
    if keys or values.get("annotation_id"):
        results = [{"type": "labels", "value": region} for key in keys for region in values[key]]
        task["annotations"] = [{"result": results, "annotator": values.get("annotator")}]
    return task | {"data": without(values, *_BOOKKEEPING, *_WORK_KEYS, *keys)}
