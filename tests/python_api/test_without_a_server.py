import subprocess
import sys
from dataclasses import replace
from typing import Literal, get_args, get_origin

import pytest

import rubricator
from annotator.api.serializers import ImportOptionsSerializer
from rubricator import Context, DataLossWarning, InputError, Markup, Span
from rubricator.options import ImportOptions
from tests.python_api.examples import MODELS, SERVER, run_examples, sections

pytestmark = pytest.mark.usefixtures("demo_folder")


def marked(id, label="PLACE", origin="drawn"):
    return Context(id, "It rains in Oslo.", Markup(spans=(Span("s", label, ((12, 16),), origin=origin),)))


@pytest.mark.filterwarnings("ignore::rubricator.DataLossWarning")
def test_the_examples_in_the_docs():
    run_examples([heading for heading in sections() if heading not in (MODELS, SERVER)])


def test_it_loads_neither_django_nor_torch_and_makes_no_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "RUBRICATOR_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    code = """if True:
        import sys, rubricator
        from annotator.corpus.formats.registry import FORMATS
        list(FORMATS.values())
        rubricator.write(rubricator.read("gold.txt"), "out", "brat")
        rubricator.agreement({"a": "model-a.txt", "b": "model-b.txt"})
        print(sorted({"django", "torch"} & sys.modules.keys()))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120) == "[]\n"
    assert not (tmp_path / "home").exists()


def test_the_typed_options_are_those_of_an_import():
    fields = ImportOptionsSerializer().fields
    assert ImportOptions.__annotations__.keys() == fields.keys()
    for name, kind in ImportOptions.__annotations__.items():
        if get_origin(kind) is Literal:
            assert {"", *get_args(kind)} == set(fields[name].choices), name


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rubricator.read("missing"), "missing: there is no such file or folder"),
        (lambda: rubricator.read([]), "list of paths is empty"),
        (lambda: rubricator.read("gold.txt", format="docx"), "format can't be 'docx'. Choose 'inline', "),
        (lambda: rubricator.read("gold.txt", split="eval"), "Choose 'train', 'dev' or 'test'"),
        (lambda: rubricator.read("gold.txt", scheme="nameless"), "neither a scheme file nor"),
        (lambda: rubricator.read(["model-a.txt", "model-b.txt"]), "Pass one of:\n  by_annotator=True"),
        (lambda: rubricator.write([], "out.bio"), "no contexts to write"),
        (lambda: rubricator.write([marked("1")], "out.dat"), "its suffix names no format. Pass format='jsonl'"),
        (lambda: rubricator.write([marked("1")] * 2, "out.bio"), "has two contexts with the id “1”"),
        (
            lambda: rubricator.write(rubricator.read(["model-a.txt", "model-b.txt"], by_annotator=True), "out.bio"),
            "Pass by_annotator=True",
        ),
        (lambda: rubricator.write([marked("1")], "out.bio", scheme="problem-solving"), "Context “1”: .*PLACE"),
        (lambda: rubricator.write([Context("1", "It", marked("1").markup)], "out.bio"), "Context “1”"),
        (lambda: rubricator.agreement([marked("1")]), "name no annotator"),
        (lambda: rubricator.agreement({"a": [marked("1")] * 2}), "a has two contexts with the id “1”"),
        (
            lambda: rubricator.agreement({"a": [marked("1")], "b": [Context("1", "Quite another text.", Markup())]}),
            "b's context “1” can't be aligned with a's",
        ),
        (lambda: rubricator.load_model("missing.zip"), "there is no such file"),
        (lambda: rubricator.load_model("gold.txt"), "gold.txt: .*zip"),
        (lambda: rubricator.Client("127.0.0.1:8000", "token"), "not a server's address"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(demo_folder, call, message):
    with pytest.raises(InputError, match=message):
        call()
    assert not list(demo_folder.glob("out*"))


def test_arguments_of_the_wrong_kind_are_type_errors():
    with pytest.raises(TypeError, match="There is no option 'colum'"):
        rubricator.read("gold.txt", colum="text")
    with pytest.raises(TypeError, match=r"Expected contexts.*got a str"):
        rubricator.write(["A text."], "out.bio")
    with pytest.raises(TypeError, match=r"Expected contexts.*got a str"):
        rubricator.agreement({"a": ["A text."], "b": ["A text."]})


def test_what_a_format_cannot_hold_is_a_warning():
    with pytest.warns(DataLossWarning, match="bio could not hold .*unmarked texts"):
        rubricator.write([marked("1"), Context("2", "Nobody has read this.")], "out.bio")


def test_people_who_used_different_labels_share_one_scheme():
    for name, label in (("a", "PLACE"), ("b", "CITY")):
        rubricator.write([marked("1", label), marked("2")], f"{name}.jsonl")
    figures = rubricator.agreement({"a": "a.jsonl", "b": "b.jsonl"})
    assert (figures["spans"]["exact_f1"], set(figures["spans"]["labels"])) == (0.5, {"PLACE", "CITY"})


@pytest.mark.filterwarnings("ignore::rubricator.DataLossWarning")
def test_files_without_ids_are_matched_by_position():
    for name in "ab":
        rubricator.write([marked("1"), marked("2")], f"{name}.conll")
    assert rubricator.agreement({"a": "a.conll", "b": "b.conll"})["contexts"] == 2


@pytest.mark.filterwarnings("ignore::rubricator.DataLossWarning")
def test_work_with_suggestions_is_reported_apart():
    work = {"a": [marked("1"), marked("2")], "b": [marked("1"), marked("2", origin="accepted")]}
    blind, assisted = rubricator.agreement(work), rubricator.agreement(work, assisted=True)
    assert (blind["contexts"], assisted["contexts"], assisted["left_out"]) == (1, 1, [])
    assert "1 annotation made with suggestions, which are reported apart" in blind["left_out"]


def test_several_peoples_work_goes_out_and_in():
    work = [replace(marked("1", label), annotator=name) for name, label in (("a", "PLACE"), ("b", "CITY"))]
    rubricator.write(work, "out.jsonl")
    assert [(one.annotator, one.spans) for one in rubricator.read("out.jsonl")] == [
        ("a", [("PLACE", "Oslo", 12, 16)]),
        ("b", [("CITY", "Oslo", 12, 16)]),
    ]
