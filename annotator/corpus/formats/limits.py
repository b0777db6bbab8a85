"""Checks that an imported record is well formed and within the size limits."""

import msgspec

from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, MAX_ID_CHARACTERS, MAX_JSON_DEPTH, Record
from annotator.corpus.markup import MAX_MARKS, MAX_NOTE_CHARACTERS
from annotator.corpus.scheme import Scheme
from annotator.corpus.validation import faults
from annotator.corpus.wording import quoted


def check_limits(record: Record) -> None:
    if record.metadata and _is_too_deep(record.metadata):
        raise record.error(f"JSON may be nested {MAX_JSON_DEPTH} deep at most")
    texts = (record.id, record.source, record.text.content, record.before, record.after, record.annotator)
    try:
        msgspec.json.encode((texts, record.metadata, record.markup))
    except UnicodeEncodeError as error:
        raise record.error("this has half of a surrogate pair, which is no character") from error
    if not record.id.strip() or max(len(record.id), len(record.source)) > MAX_ID_CHARACTERS:
        raise record.error(f"an id or source must have from 1 to {MAX_ID_CHARACTERS} characters")
    if len(record.text.content) > MAX_CONTEXT_CHARACTERS:
        raise record.error(f"a context may have {MAX_CONTEXT_CHARACTERS:,} characters at most")
    if any("\0" in part for part in texts):
        raise record.error("a context can't hold the NUL character")
    if fault := record.text.fault():
        raise record.error(f"context {quoted(record.id)} can't be used: {fault}")
    if markup := record.markup:
        if max(len(markup.spans), len(markup.links)) > MAX_MARKS:
            raise record.error(f"a context may have {MAX_MARKS:,} spans, and as many links, at most")
        if any(len(note) > MAX_NOTE_CHARACTERS for note in markup.notes()):
            raise record.error(f"a note may have {MAX_NOTE_CHARACTERS:,} characters at most")
        names = {span.label for span in markup.spans} | {link.type for link in markup.links}
        if any(not name or "\0" in name for name in names):
            raise record.error("a span or link has an empty name, or one with the NUL character")


def check_structure(record: Record, scheme: Scheme) -> None:
    if record.markup and (found := faults(record.markup, record.text, scheme)):
        raise record.error(" ".join(problem.message for problem in found[:5]))


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        inner = (
            item
            for one in level
            if isinstance(one, dict | list)
            for item in (one.values() if isinstance(one, dict) else one)
        )
        if not (level := [item for item in inner if isinstance(item, dict | list)]):
            return False
    return True
