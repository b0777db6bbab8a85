import pytest

from annotator.actions.demo import create_demo
from annotator.actions.importing.pipeline import ImportOptions, import_files
from annotator.actions.members import annotator_named
from annotator.corpus.errors import InputError
from annotator.jobs.runner import Work
from annotator.models import Context, Gold, Mark, Project, Revision, User
from annotator.queries.adjudication import awaiting_gold
from annotator.queries.submissions import submissions_of
from tests.helpers import (
    OPEN_SCHEME_FILE,
    PARSER,
    PLAIN,
    SCHEME,
    content_of,
    corpus,
    fresh,
    inline,
    json_lines,
    load,
    pool,
    written,
)


def test_importing_twice_adds_nothing(project):
    for _ in range(2):
        load(project, corpus(PARSER), annotator="A")
        report = load(project, corpus(PARSER), gold=True)
    assert (Context.objects.count(), Revision.objects.count(), Gold.objects.count(), fresh(project).data_version) == (
        1,
        1,
        1,
        2,
    )
    assert "already there for 1 context" in " ".join(report.lines())


def test_equal_texts_under_other_ids_stay_apart(project):
    assert load(project, corpus(PLAIN, PLAIN)).new == 2


def test_unmarked_text_is_unstarted_unless_it_is_somebodys(project):
    load(project, corpus(PLAIN))
    assert not project.annotations.exists() and not Gold.objects.exists()
    load(project, corpus(PLAIN), annotator="A")
    assert submissions_of(project.contexts.get())[0].markup.is_empty


def test_a_later_copy_is_aligned_by_token_and_the_text_stays(project):
    load(project, corpus(PLAIN))
    report = load(project, corpus(PARSER.replace("parser//", "parsers’//")), annotator="A")
    context = project.contexts.get()
    assert (context.content, content_of(submissions_of(context)[0].markup)) == (
        PLAIN,
        content_of(inline(PARSER).markup),
    )
    assert "Aligned 1 context by token" in " ".join(report.lines())


def test_bad_input_changes_nothing(project):
    load(project, corpus(PLAIN))
    files = {"good.txt": f"new S-1\n{PARSER}", **corpus("Quite //another//S text stands here , about other things .")}
    with pytest.raises(InputError, match=r"corpus.txt, line 1: .*its text is a different one"):
        load(project, files, annotator="Newcomer")
    with pytest.raises(InputError, match="line 2"):
        load("Another", corpus("It //breaks"))
    assert (Context.objects.count(), Project.objects.count(), User.objects.filter(username="Newcomer").count()) == (
        1,
        1,
        0,
    )


def test_a_mark_that_breaks_a_rule_is_kept_and_flagged(project):
    report = load(project, corpus("It //lacks//S //this//HL and //that//HL ."), gold=True)
    assert list(Mark.objects.filter(breaks_a_rule=True).values_list("phrase", flat=True)) == ["that"]
    assert "Kept and flagged 1 mark" in " ".join(report.lines())


def test_marks_without_an_owner_become_gold_but_replace_none(project):
    assert "stored as gold" in " ".join(load(project, corpus(PARSER)).lines())
    changed = corpus(PARSER.replace("S*", "S"))
    with pytest.raises(InputError, match="has other gold"):
        load(project, changed)
    load(project, changed, gold=True)
    assert Gold.objects.count() == 2


def test_the_test_set_is_drawn_by_source_and_keeps_equal_texts_together(project):
    project.test_percent = 30
    load(project, corpus(*[PARSER] * 100, first=1000), annotator="A", split="train")
    load(project, corpus(*[PARSER] * 100, first=2000), gold=True)
    load(project, {"a.txt": "".join(f"paper{at // 2} S-{at}\nText {at % 50} .\n\n" for at in range(100))})
    test, rest = (project.contexts.filter(split=split) for split in ("test", ""))
    assert 24 <= test.count() <= 30 and all(context.blind for context in test)
    for trait in ("source", "content"):
        assert not set(test.values_list(trait)) & set(rest.values_list(trait))
    load(project, {"b.txt": f"{test[0].source.name} S-999\nMore of that paper ."}, gold=True)
    assert project.contexts.latest("pk").split == "test"


def test_an_unmarked_file_beside_a_marked_one_is_work_to_do(project):
    load(project, {"done.txt": f"a S-1\n{PARSER}\n\nb S-1\n{PLAIN}", "todo.txt": f"c S-1\n{PLAIN}"})
    assert [context.key for context in project.contexts.filter(gold=None)] == ["c S-1"]


def test_auto_knows_our_own_files(db):
    files = {"a.jsonl": written([inline(PARSER)], "jsonl")[0]}
    assert load("Again", files, scheme="auto").project.scheme == SCHEME


def test_a_scheme_comes_from_a_file_or_from_the_data(db, project):
    assert "CAUSE" in load("From a file", corpus(PLAIN), scheme=str(OPEN_SCHEME_FILE)).project.scheme.label
    assert list(load(project, {"a.bio": "Oslo\tB-PLACE\n"}, scheme="auto").project.scheme.label) == ["PLACE"]
    with pytest.raises(InputError, match="has another scheme"):
        load(project, corpus(PLAIN), scheme=str(OPEN_SCHEME_FILE))


def test_a_lead_cannot_put_work_in_an_outsiders_name(project):
    User.objects.create_user("outsider", password="-")
    with pytest.raises(InputError, match="not in this project"):
        annotator_named(project, "Outsider", may_enrol=False)


def test_a_missing_path_is_named(project, tmp_path):
    pool(project, 1)
    with pytest.raises(InputError, match="nowhere: there is no such file"):
        import_files(project, [tmp_path / "nowhere"], ImportOptions(), Work())


def test_the_demo_has_work_of_every_kind(lead):
    demo = create_demo(lead)
    assert (demo.contexts.count(), awaiting_gold(demo).count(), demo.contexts.filter(queue=1).count()) == (42, 10, 12)
    assert not Mark.objects.filter(breaks_a_rule=True).exists()
    assert create_demo(lead).name.endswith("(2)")


def test_of_an_unmarked_and_a_marked_copy_the_marked_one_places_the_context(project):
    marked = {"markup": {"spans": [{"id": "s", "label": "SIGNAL", "fragments": [[3, 8]]}]}, "split": "test"}
    shared = {"id": "x", "text": "It leaks."}
    load(project, {"a.jsonl": json_lines(shared | {"annotator": "a"}, shared | marked | {"annotator": "b"})}, gold=True)
    assert project.contexts.get().split == "test"
