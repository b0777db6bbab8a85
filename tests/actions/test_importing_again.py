"""Files that come a second time, or that share ids with what the project has."""

import pytest

from annotator.actions.importing.pipeline import ImportOptions, import_files
from annotator.actions.projects import create_project
from annotator.corpus.formats.choices import AnswerNeeded
from annotator.jobs.runner import Work
from annotator.models import Gold
from annotator.schemes import built_in
from tests.corpus.formats.test_tables import book
from tests.helpers import json_lines, load, write_files

FIRST = {"first.csv": "id,text\n1,The trial enrolled 120 patients.\n2,The drug increased survival in the old.\n"}
SECOND = {
    "second.csv": "id,text\n1,The trial enrolled 310 patients.\n2,The drug decreased survival in the old.\n3,None.\n"
}


def texts(project):
    return dict(project.contexts.order_by("pk").values_list("key", "content"))


def test_a_changed_text_is_asked_about_and_can_be_stored_as_new_once(project):
    load(project, FIRST)
    with pytest.raises(AnswerNeeded, match=r"another text under 2 ids: “1” is .*120.* and .*310"):
        load(project, SECOND)
    assert len(texts(project)) == 2
    assert load(project, SECOND, changed_texts="new").new == 3
    assert (load(project, SECOND).new, load(project, FIRST).new, load(project, SECOND, changed_texts="new").new) == (
        0,
        0,
        0,
    )
    load(project, {"third.csv": "id,text\n1,Yet another.\n"}, changed_texts="new")
    assert [*texts(project)] == ["1", "2", "1 (2)", "2 (2)", "3", "1 (3)"]
    assert "decreased" in texts(project)["2 (2)"] and project.sources.count() == 6


def test_marks_find_the_text_that_was_stored_under_a_new_id(project):
    load(project, FIRST)
    load(project, SECOND, changed_texts="new")
    marked = {"id": 2, "text": "The drug decreased survival in the old.", "label": [[9, 18, "SIGNAL"]]}
    load(project, {"marked.jsonl": json_lines(marked)})
    assert Gold.objects.get().context.key == "2 (2)"


def test_stored_texts_can_be_kept_and_the_report_says_so(project):
    load(project, FIRST)
    report = load(project, SECOND | {"spaced.csv": "id,text\n4,So .\n"}, changed_texts="keep")
    assert report.left_out == {"texts that differ from the stored ones, as asked": 2}
    assert "120" in texts(project)["1"]
    assert load(project, {"spaced.csv": "id,text\n4,So.\n"}).left_out == {}


def test_marks_on_quite_another_text_can_come_in_as_a_new_context(project):
    load(project, FIRST)
    marked = {"a.jsonl": json_lines({"id": 1, "text": "It leaks.", "label": [[3, 8, "SIGNAL"]]})}
    with pytest.raises(AnswerNeeded, match="its text is a different one"):
        load(project, marked)
    load(project, marked, changed_texts="new")
    assert Gold.objects.get().context.key == "1 (2)"


def test_a_text_is_not_lost_to_an_import_that_ran_meanwhile(project, tmp_path):
    class Overtaken(Work):
        def progress(self, doing, done):
            if doing == "Storing":
                load(project, FIRST)

    with pytest.raises(AnswerNeeded, match="its text is a different one"):
        import_files(project, [write_files(tmp_path, SECOND)], ImportOptions(), Overtaken())
    assert [*texts(project)] == ["1", "2"]


def test_an_edited_text_file_is_asked_about_too(project):
    load(project, {"a.txt": "The trial enrolled 120 patients in four centres."})
    with pytest.raises(AnswerNeeded, match="another text under 1 id"):
        load(project, {"a.txt": "The trial enrolled 310 patients in four centres."})


def test_ids_can_be_ignored(project):
    with pytest.raises(AnswerNeeded) as raised:
        load(project, FIRST | SECOND)
    assert [*raised.value.question["instead"]] == ["ignore_ids"]
    load(project, FIRST | SECOND | {"a.jsonl": json_lines({"id": 1, "text": "So.", "markup": {}})}, ignore_ids=True)
    assert project.contexts.get(key="second.csv#3").metadata == {"id": "3"}
    assert (len(texts(project)), project.contexts.get(key="a.jsonl#1").metadata) == (6, {"id": 1})


def test_new_metadata_is_added_and_changed_metadata_is_asked_about(project):
    def metadata():
        return project.contexts.get().metadata

    load(project, {"a.csv": "id,text,year\n1,So.,2019\n"})
    load(project, {"a.jsonl": json_lines({"id": 1, "text": "So.", "year": 2019, "class": "7a"})})
    assert metadata() == {"year": "2019", "class": "7a"}
    changed = {"a.csv": "id,text,year\n1,So.,2020\n"}
    with pytest.raises(AnswerNeeded, match="year of “1” is “2019” in the project, and “2020” here"):
        load(project, changed)
    marked = {"a.jsonl": json_lines({"id": 1, "text": "So.", "year": 2021, "label": [[0, 2, "SIGNAL"]]})}
    for report in (load(project, changed, changed_metadata="keep"), load(project, marked)):
        assert (report.left_out, metadata()["year"]) == (
            {"metadata values that differ from the stored ones": 1},
            "2019",
        )
    assert "Updated the metadata of 1 context." in load(project, changed, changed_metadata="update").lines()
    assert metadata() == {"year": "2020", "class": "7a"}


SPRING, AUTUMN = [["text"], ["It leaks."], ["No comment."]], [["text"], ["It sticks."], ["No comment."]]
WORKBOOK = {"a.xlsx": book(Spring=SPRING, Autumn=AUTUMN)}


def test_two_sheets_come_in_one_after_the_other(project):
    assert [load(project, WORKBOOK, sheet=name).new for name in ("Spring", "Autumn", "spring")] == [2, 2, 0]
    assert texts(project)["a.xlsx#Autumn#1"] == "It sticks."
    assert load(project, {"a.xlsx": book(Autumn=AUTUMN)}).new == 0


def test_a_sheet_that_was_stored_without_its_name_is_recognised(project):
    load(project, {"a.xlsx": book(Spring=SPRING)})
    assert [*texts(project)] == ["a.xlsx#1", "a.xlsx#2"]
    assert [load(project, WORKBOOK, sheet=name).new for name in ("Spring", "Autumn", "Spring", "Autumn")] == [
        0,
        2,
        0,
        0,
    ]


def test_a_workbook_that_was_stored_with_its_escapes_and_errors_is_recognised(project):
    stored = ["One_x000B_two", "#N/A", "So."]
    load(project, {"old.jsonl": json_lines(*({"id": f"a.xlsx#{at}", "text": one} for at, one in enumerate(stored, 1)))})
    report = load(project, {"a.xlsx": book(Data=[["text"], *([text] for text in stored)])})
    assert (report.contexts, report.new) == (2, 0)


def test_a_row_with_a_split_keeps_it(project):
    project.test_percent = 50
    names = ["train", " Training", "validation", "TEST"] * 5
    rows = "".join(f"{at},Text {at}.,{split}\n" for at, split in enumerate([*names, "fold 3"]))
    report = load(project, {"a.csv": "id,text,Split\n" + rows})
    *given, other = project.contexts.order_by("pk")
    assert [context.split for context in given] == ["train", "train", "dev", "test"] * 5
    assert other.metadata == {"Split": "fold 3"} and "aren't train, dev or test (1)" in " ".join(report.lines())


ESSAY = {"essay.txt": "Why coral bleaches\n\nThe water gets warmer.\nThe algae leave.\n"}


@pytest.fixture
def essays(lead):
    return create_project("Essays", built_in("causal-explanation"), lead)


def test_an_essay_is_its_whole_file_and_takes_marks_from_brat(essays):
    load(essays, ESSAY)
    assert len(essays.contexts.get(key="essay").sentences) == 3
    marked = ESSAY | {"essay.ann": "T1\tWater_gets_warmer 24 41\twater gets warmer\n"}
    assert (load(essays, marked).new, Gold.objects.count()) == (0, 1)


@pytest.mark.parametrize(("unit", "count"), [("file", 1), ("paragraph", 2), ("line", 3)])
def test_a_text_file_is_cut_as_chosen_and_as_before_when_it_comes_again(essays, project, unit, count):
    for one in (essays, project):
        assert load(one, ESSAY, context_per=unit).new == count
        report = load(one, ESSAY)
        assert (report.contexts, report.new) == (count, 0)
        assert f"Made a context of each {unit} of plain text." in report.lines()


SPAN = {"id": "s", "label": "SIGNAL", "fragments": [[3, 8]], "origin": "model"}
PREDICTED = {"a.jsonl": json_lines({"text": "It leaks.", "markup": {"spans": [SPAN]}}, {"text": "So.", "markup": {}})}


def test_a_models_marks_are_not_gold_unless_someone_says_so(project):
    with pytest.raises(AnswerNeeded, match="these marks are a model's"):
        load(project, PREDICTED)
    assert (load(project, PREDICTED, model_marks="drop").new, Gold.objects.count()) == (2, 0)
    for options in ({"model_marks": "accept"}, {"gold": True}):
        load(project, PREDICTED, **options)
        assert [span.origin for gold in Gold.objects.all() for span in gold.markup.spans] == ["accepted"]
