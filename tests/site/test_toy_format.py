"""Another package adds a file format with one module and one entry point."""

import json

from tests.extensions import install_package
from tests.installation import Installation

ENTRY_POINTS = "[rubricator.formats]\nslashes = toy:FORMAT\n"
TOY = '''
"""A header, and then a context on each line. A marked word is written word/LABEL."""

from annotator.corpus.formats.records import Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.markup import MarkupBuilder
from annotator.corpus.text import Text

HEADER = "#slashes"


def read(file, scheme, log):
    for number, line in enumerate(file.lines(), 1):
        if line and line != HEADER:
            words = [word.partition("/") for word in line.split()]
            text, builder = Text.from_words([[word for word, _, _ in words]]), MarkupBuilder("imported")
            for token, (_, _, label) in zip(text.tokens, words):
                if label:
                    builder.span(label, token)
            yield Record(f"{file.name}#{number}", file.name, text, builder.build(), file=file.name, line=number)


def write(records, scheme, out, losses):
    print(HEADER, file=out)
    written = 0
    for written, record in enumerate(records, 1):
        labels = {(span.start, span.end): f"/{span.label}" for span in record.markup.spans}
        print(*(word + labels.get(token, "") for word, token in zip(record.text.words, record.text.tokens)), file=out)
        losses.add("the ids of contexts")
    return written


FORMAT = Format(
    title="Slashes",
    suffixes=(".slash",),
    recognises_text=lambda sample: sample.head.startswith(HEADER),
    read=read,
    write=write,
    export_suffix=".slash",
)
'''
CORPUS = "#slashes\nOtters/ANIMAL live in Wales/PLACE .\nSo do kites/ANIMAL .\n"


def test_a_toy_format_is_found_recognised_imported_and_exported(tmp_path, monkeypatch):
    install_package(tmp_path / "package", monkeypatch, TOY, ENTRY_POINTS)
    site = Installation(tmp_path / "home")
    (folder := tmp_path / "corpus").mkdir()
    (folder / "a.slash").write_text(CORPUS)

    assert "3 spans: 2 ANIMAL, 1 PLACE." in site.run("import", "toy", folder, "--scheme", "auto")
    site.run("export", "toy", "--format", "jsonl", "--out", out := tmp_path / "out")
    assert [json.loads(line)["text"] for line in out.read_text().splitlines()] == [
        "Otters live in Wales .",
        "So do kites .",
    ]
    printed = site.run("export", "toy", "--format", "slashes", "--out", out)
    assert out.read_text() == CORPUS
    assert "slashes could not hold the ids of contexts (2)" in printed

    offered = site.shell(
        "from annotator.api.serializers import ExportSerializer\n"
        "from annotator.views.files import ExportForm, ImportForm\n"
        "for form in ExportForm(project=Project.objects.get()), ImportForm(), ExportSerializer():\n"
        "    print(dict(form.fields['format'].choices)['slashes'])"
    )
    assert offered.split() == ["Slashes", "slashes", "slashes"]
