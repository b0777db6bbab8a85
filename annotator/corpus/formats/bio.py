"""A token and its tag on each line, as in CoNLL. A blank line ends a sentence, and more than one ends a context.

We write IOB2, with the side of an element's anchor in its tag (B-ROOT-RIGHT). We also read IO, IOB1 and BIOES.
"""

from collections.abc import Iterable, Iterator
from typing import TextIO

from annotator.corpus.formats import conll
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.infer_scheme import SchemeBuilder
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.formats.tagging import Tagger, chunks, tags_of
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text

BIO_SUFFIXES = (".bio", ".iob", ".iob2", ".conll")
recognises = conll.recognises


def survey(file: InputFile, sketch: SchemeBuilder, ledger: ImportLog | None = None) -> None:
    for sentences in conll.each_context(file, ledger or ImportLog()):
        for chunk in chunks(sentences):
            sketch.label(chunk.name)


def read(file: InputFile, scheme: Scheme, ledger: ImportLog | None = None) -> Iterator[Record]:
    ledger = ledger or ImportLog()
    tagger = Tagger(scheme, file.name, ledger)
    for position, sentences in enumerate(conll.each_context(file, ledger), 1):
        text = Text.from_words([token.word for token in sentence] for sentence in sentences)
        markup = tagger.markup(chunks(sentences), text)
        yield Record(f"{file.name}#{position}", file.name, text, markup, file=file.name, line=sentences[0][0].line)


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    written = 0
    for record in records:
        text, tags = tags_of(record, scheme, losses)
        losses.add("the ids and sources of contexts")
        losses.add_split_and_metadata(record)
        # Four pieces make a line. Filling them by slices saves a fifth of the export's time over a string a line.
        pieces = ["", "\t", "", "\n"] * len(tags)
        pieces[0::4], pieces[2::4] = text.words, tags
        for held in text.tokens_by_sentence:
            pieces[4 * held.stop - 1] = "\n\n"
        out.write("".join(pieces) + "\n\n")
        written += 1
    return written


FORMAT = Format(
    title="BIO (CoNLL)",
    suffixes=BIO_SUFFIXES,
    any_suffix=True,
    in_release=lambda scheme: True,
    recognises_text=lambda sample: recognises(sample.head),
    is_fallback_for=lambda sample: sample.suffix in BIO_SUFFIXES,
    detection_order=2,
    read=read,
    has_id_column=False,
    survey=survey,
    write=write,
    export_suffix=".bio",
)
CONLL = Format(any_suffix=True, read_as="bio", write=write, export_suffix=".conll")
