"""Records wait on disk between being read and being stored."""

import gc
import weakref

from annotator.actions.importing.staging import Incoming, Staging, text_digest
from annotator.corpus.formats.records import Record
from annotator.corpus.segmentation import segment
from tests.helpers import SCHEME

TEXTS = ["Parsers fail.", "Übersetzung 𝔦𝔰𝔱 schwer.\nWe fix it.", "Parsers fail."]


def test_staging_gives_back_each_text_and_holds_no_record():
    records = [Record(str(number), "paper", segment(text)) for number, text in enumerate(TEXTS)]
    held = [weakref.ref(record) for record in records]
    staging = Staging(SCHEME, [Incoming(record, []) for record in records])
    del records
    gc.collect()

    assert [reference() for reference in held] == [None] * len(TEXTS)
    for outline, text in reversed(list(zip(staging.outlines, TEXTS, strict=True))):
        assert staging.texts[outline.position].content == text
        assert outline.digest == text_digest(text)
