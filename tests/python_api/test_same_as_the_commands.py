"""On the public corpora, the Python API writes and measures just what the commands do."""

import io
import json
import zipfile

import pytest
from django.core.management import call_command

import rubricator
from annotator.corpus.formats import inline
from annotator.corpus.formats.registry import FORMATS, export_formats

pytestmark = pytest.mark.filterwarnings("ignore::rubricator.DataLossWarning")


def command(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def contents(path):
    if path.is_dir():
        return {file.relative_to(path): file.read_bytes() for file in path.rglob("*") if file.is_file()}
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist() if name != "docProps/core.xml"}
    return path.read_bytes()


@pytest.mark.parametrize(
    ("corpus", "options"),
    [
        ("problem-solving/dev/dev_docs.txt", []),
        ("problem-solving/dev/dev_docs_joint.bio", []),
        ("brat/tutorials", ["--scheme", "auto"]),
        ("doccano/official-import-relation.jsonl", ["--scheme", "auto"]),
        ("causal/sciclaim/val_pos_pubmed_23.json", ["--scheme", "auto"]),
        ("word-problems/mawps/fold0/dev.csv", []),
    ],
)
def test_every_format_is_written_as_export_writes_it(db, data, tmp_path, corpus, options):
    command("import", "study", data / corpus, "--gold", *options)
    contexts, as_gold = rubricator.read(data / corpus), rubricator.read(data / corpus, annotator="gold")
    for format in export_formats():
        suits = inline.suits if format == "inline" else FORMATS[format].only_for
        if not suits or suits(contexts.scheme):
            command("export", "study", "--format", format, "--out", tmp_path / f"command.{format}")
            written = rubricator.write(
                as_gold if FORMATS[format].flags_gold else contexts, tmp_path / f"python.{format}"
            )
            assert contents(written.path) == contents(tmp_path / f"command.{format}"), format


@pytest.mark.parametrize("format", ["label-studio", "bio"])
def test_several_peoples_work_is_grouped_and_aligned_as_export_does_it(db, data, tmp_path, format):
    """These annotators' copies of the texts differ in their quotes and dashes."""
    corpus = data / "problem-solving/dev/annotations"
    command("import", "study", corpus, "--by-annotator")
    command("export", "study", "--format", format, "--out", tmp_path / "command", "--by-annotator")
    rubricator.write(rubricator.read(corpus, by_annotator=True), tmp_path / "python", format, by_annotator=True)
    assert contents(tmp_path / "python") == contents(tmp_path / "command")


def without_dates(figures):
    for layer in figures["layers"].values():
        for point in layer["trend"]:
            del point["until"]
    return figures


@pytest.mark.parametrize("corpus", ["problem-solving/dev/annotations", "brat/four-annotators/project"])
def test_agreement_is_what_the_command_prints(db, data, corpus):
    people = {path.stem: path for path in sorted((data / corpus).iterdir()) if path.suffix == ".txt" or path.is_dir()}
    for name, path in people.items():
        command("import", "study", path, "--annotator", name, "--scheme", "auto")
    printed = without_dates(json.loads(command("agreement", "study", "--json")))
    assert printed["contexts"] and len(printed["annotators"]) > 2
    assert without_dates(rubricator.agreement({name: rubricator.read(one) for name, one in people.items()})) == printed
    assert without_dates(rubricator.agreement(rubricator.read(data / corpus, by_annotator=True))) == printed
