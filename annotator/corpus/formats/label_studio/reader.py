import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import msgspec

from annotator.corpus.formats import text_rows
from annotator.corpus.formats.flatten import Spellings
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.json_objects import JSON_SUFFIXES, convert, objects
from annotator.corpus.formats.label_studio import ID_KEY
from annotator.corpus.formats.label_studio.tasks import Annotation, Region, Result, Task, is_task, parse
from annotator.corpus.formats.label_studio.writer import write
from annotator.corpus.formats.offsets import Offsets, Stretch
from annotator.corpus.formats.records import GOLD, InputFile, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.formats.spool import Spool
from annotator.corpus.markup import Markup, MarkupBuilder, Origin, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import quoted

UNNAMED_RELATION = "related"
_ADDRESS = re.compile(r"(?:https?|s3|gs|azure-blob)://\S+")
_ORIGINS: dict[str | None, Origin] = {"prediction": "accepted", "prediction-changed": "corrected"}


def read(file: InputFile, scheme: Scheme, ledger: ImportLog) -> Iterator[Record]:
    tasks = Spool((line, parse(values, file, line)) for line, values in objects(file))
    if not tasks:
        return
    keys, column = _keys((task for _, task in tasks), ledger.choices.column, file)
    id_key = text_rows.id_column(keys, ledger.choices.id_column, file.name) if ledger.choices.id_column else ID_KEY
    symmetric = Spellings([link.name for link in scheme.links if link.symmetric])
    reader = _Reader(file, ledger, Offsets((), file.name, ledger), symmetric, set(keys) - {column})
    made = text_rows.RecordBuilder(file, ledger)
    only_addresses = all(_ADDRESS.fullmatch(str(task.data.get(column)).strip()) for _, task in tasks)
    for line, task in tasks:
        ledger.leave_out("predictions, which are no person's work", file.name, line, len(task.predictions or ()))
        ledger.leave_out("drafts", file.name, line, len(task.drafts or ()))
        if not made.has_text(task.data.get(column), line):
            continue
        if _stands_for_a_file(task, task.data[column].strip(), only_addresses):
            raise text_rows.text_is_elsewhere(task.data[column], file.name, line)
        text = text_rows.segmented(task.data[column], file.name, line)
        others = (task.meta or {}) | text_rows.without(task.data, column, id_key)
        record = made.record(text, task.data.get(id_key or "", task.id), others, line)
        versions = reader.versions(task, text.content, line)
        yield from [replace(record, markup=markup, annotator=name) for name, markup in versions.items()] or [record]


def _stands_for_a_file(task: Task, content: str, only_addresses: bool) -> bool:
    """Whether the text is a file's URL (valueType="url"). It isn't if spans quote it, or other tasks have prose."""
    if not _ADDRESS.fullmatch(content):
        return False
    quotes = [one.value.get("text") for work in task.work for one in work.result or () if one.type == "labels"]
    return not all(isinstance(quote, str) and quote in content for quote in quotes) if quotes else only_addresses


def _keys(tasks: Iterable[Task], wanted: str, file: InputFile) -> tuple[list[str], str]:
    """Returns all the data keys, and the one that holds the text. A result's `to_name` is usually that key."""
    keys: dict[str, None] = {}
    strings: dict[str, None] = {}
    marked: set[str] = set()
    for task in tasks:
        keys |= dict.fromkeys(task.data)
        strings |= {key: None for key, value in task.data.items() if isinstance(value, str)}
        marked.update(one.to_name for work in task.work for one in work.result or () if one.type == "labels")
    marked.intersection_update(keys)
    if not wanted and len(marked or strings) == 1:
        return list(keys), next(iter(marked or strings))
    if (wanted or not marked) and (key := text_rows.text_column(keys, wanted)):
        return list(keys), key
    raise text_rows.which_column(strings or keys, wanted, file.name)


@dataclass(frozen=True)
class _Reader:
    file: InputFile
    ledger: ImportLog
    offsets: Offsets
    symmetric: Spellings
    other_keys: set[str]

    def versions(self, task: Task, content: str, line: int) -> dict[str, Markup]:
        """Each person's latest markup, and the ground truth as gold."""
        done = [one for one in task.work if not (one.was_cancelled or one.skipped)]
        self._leave_out("cancelled annotations", line, len(task.work) - len(done))
        unsigned = sum(not (one.author or one.ground_truth) for one in done)
        versions: dict[str, Markup] = {}
        for number, annotation in sorted(enumerate(done, 1), key=lambda one: one[1].updated_at or ""):
            markup = self._markup(annotation, content, line)
            names = [*filter(None, [annotation.author]), *[GOLD] * bool(annotation.ground_truth)]
            for name in names or [f"Label Studio annotation {number}" if unsigned > 1 else ""]:
                self._leave_out("earlier annotations of a task by the same person", line, name in versions)
                versions[name] = markup
        return versions

    def _markup(self, annotation: Annotation, content: str, line: int) -> Markup:
        builder = MarkupBuilder("imported")
        results = annotation.result or []
        regions = [(result, region) for result in results if (region := self._region(result, line))]
        stretches = [Stretch(region.start, region.end, region.text) for _, region in regions]
        spans: dict[str, Span | None] = {str(result.id): None for result in results}
        for (result, region), stretch in zip(regions, self.offsets.ranges(content, stretches, line), strict=True):
            if not stretch:
                continue
            notes = (result.meta or {}).get("text") or []
            note = "\n".join(map(str, notes)) if isinstance(notes, list) else str(notes)
            for label in region.labels:
                span = builder.span(label.strip(), stretch)
                origin = _ORIGINS.get(result.origin, "imported")
                builder.spans[-1] = msgspec.structs.replace(span, note=note, origin=origin)
                spans[str(result.id)] = spans[str(result.id)] or span
        for result in results:
            if result.type == "relation":
                self._add_links(result, spans, builder, line)
        return builder.build()

    def _region(self, result: Result, line: int) -> Region | None:
        if result.type == "relation":
            return None
        if result.type != "labels":
            self._leave_out(f"results of the type {quoted(result.type)}", line)
        elif result.to_name in self.other_keys:
            self._leave_out(f"spans on the other text, {quoted(result.to_name)}", line)
        elif (region := convert(result.value, Region, "a span of plain text", self.file, line)).labels:
            return region
        else:
            self._leave_out("regions without a label", line)
        return None

    def _add_links(self, relation: Result, spans: dict[str, Span | None], builder: MarkupBuilder, line: int) -> None:
        ids = [str(relation.from_id), str(relation.to_id)]
        for id in ids:
            if id not in spans or None in (relation.from_id, relation.to_id):
                cause = f"a relation points at {quoted(id)}, which is no region of its annotation"
                self.ledger.bad_marks.reject(cause, self.file.name, line)
                return
        source, target = (spans[id] for id in (reversed(ids) if relation.direction == "left" else ids))
        if not (source and target):
            self._leave_out("relations to regions that were left out", line)
            return
        for type in relation.labels or [UNNAMED_RELATION]:
            builder.link(type.strip(), source, target)
            if relation.direction == "bi" and not self.symmetric.get(type.strip()):
                builder.link(type.strip(), target, source)

    def _leave_out(self, what: str, line: int, count: int = 1) -> None:
        self.ledger.leave_out(what, self.file.name, line, count)


FORMAT = Format(
    title="Label Studio",
    suffixes=JSON_SUFFIXES,
    recognises_json=is_task,
    detection_order=1,
    read=read,
    write=write,
    export_suffix=".json",
    holds_annotators=True,
    holds_unmarked=True,
    flags_gold=True,
)
