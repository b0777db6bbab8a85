import pytest

from annotator.actions.assignments import assign_next
from annotator.corpus.errors import InputError
from annotator.models import Project
from annotator.moved.plugs import Plugs
from annotator.papers.actions.importing import add_window
from annotator.queries.editor import editor_state
from tests.papers import JATS, METHOD, OPENING, PDF, TEI, TEXT, TITLE, load_papers, sentences_of


def keys(project):
    return list(project.contexts.order_by("pk").values_list("key", flat=True))


def test_a_chosen_context_keeps_its_place_and_goes_out(project, first):
    report = load_papers(project, {"pumps.pdf": PDF}, scheme="problem-solving")
    assert report.lines()[0] == "Added 1 paper and 1 context." and report.lines()[1].endswith("by cue phrases.")
    annotation = assign_next(project, first)
    context, paper = annotation.context, project.papers.get()
    assert context.key == "pumps.pdf#s1-6" and not context.text.fault()
    assert sentences_of(context.text) == sentences_of(paper.text)[:6] and context.after.endswith(METHOD)
    assert context.content == paper.content[slice(*context.metadata["characters"])]
    assert editor_state(annotation)["context"]["place"] == f"{TITLE} · 1 Introduction · p. 1"
    assert (paper.section_at(8), paper.page_at(8)) == ("2 Method", 2)


def test_bad_and_repeated_papers_are_reported_while_the_rest_come_in(project):
    report = load_papers(project, {"a.pdf": PDF, "b.xml": TEI, "cut.pdf": PDF[:200], "c.txt": "Valves stick."})
    assert (report.papers, report.duplicates) == (2, [("a.pdf", "b.xml")])
    assert "Not read: cut.pdf: this PDF is damaged or incomplete; download or save it again." in report.lines()
    again = load_papers(project, {"other.nxml": JATS})
    assert (again.papers, again.contexts) == (0, 0) and "other.nxml is already there, as b.xml." in again.lines()


def test_another_paper_of_the_same_name_comes_in(project):
    for content in ("Pumps leak.", "Valves stick."):
        load_papers(project, {"main.txt": content}, contexts="documents")
    assert keys(project) == ["main.txt#s1-1", "main.txt~2#s1-1"]


def test_a_preview_or_a_failure_creates_nothing(db):
    lines = load_papers("New", {"a.txt": TEXT}, preview=True).lines()
    assert lines[0] == "Nothing was stored. This would add 1 paper and 1 context."
    assert "  Sections: 1 Introduction; 2 Method" in lines
    with pytest.raises(InputError, match="damaged"):
        load_papers("New", {"cut.pdf": PDF[:200]})
    assert not Project.objects.exists()
    assert load_papers("New", {"a.txt": TEXT}).project.papers.count() == 1


def test_choosing_again_adds_only_what_is_new_on_the_same_side(project):
    load_papers(project, {"a.txt": TEXT}, split="dev")
    added = [load_papers(project, {"a.txt": TEXT}, contexts=how).contexts for how in ("windows", "paragraphs", "focus")]
    assert added == [1, 3, 0]
    assert keys(project) == [f"a.txt#s{at}" for at in ("1-6", "7-9", "1-5", "6-7", "8-9")]
    assert set(project.contexts.values_list("split", flat=True)) == {"dev"}


def last_sentence_scorer(project):
    return lambda text: [(1, 0)] * (len(text.sentences) - 1) + [(0, 1)]


def test_a_trained_scorer_is_used_and_keeps_clear_of_earlier_windows(project, monkeypatch):
    load_papers(project, {"a.txt": TEXT})
    plug = Plugs(sentence_scorer=f"{__name__}:last_sentence_scorer")
    monkeypatch.setattr("annotator.extensions.plugins", lambda: [plug])
    assert load_papers(project, {"a.txt": TEXT}).contexts == 0
    assert load_papers(project, {"a.txt": TEXT}, window=3).lines()[1].endswith("the model's sentence classifiers.")
    assert keys(project) == ["a.txt#s1-6", "a.txt#s7-9"]


def test_any_stretch_can_be_sent_for_annotation(project):
    load_papers(project, {"a.txt": TEXT}, split="test")
    paper = project.papers.get()
    context = add_window(paper, range(7, 9))
    assert (context.content, context.split, context.blind) == (METHOD, "test", True)
    assert context.before.startswith(OPENING[OPENING.index("Their") :])
    assert add_window(paper, range(7, 9)) == context and add_window(paper, range(6)).key == "a.txt#s1-6"
    assert project.contexts.count() == 2
    with pytest.raises(InputError, match="9 sentences"):
        add_window(paper, range(8, 10))
