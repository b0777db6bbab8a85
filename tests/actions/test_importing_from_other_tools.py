"""Imports with names of their own and several annotators, and the way out again."""

import json

import pytest

from annotator.actions.exporting import export
from annotator.actions.importing.pipeline import ImportOptions, import_files
from annotator.corpus.errors import InputError
from annotator.corpus.formats import archives
from annotator.corpus.formats.choices import AnswerNeeded
from annotator.jobs.runner import Work
from annotator.models import Context, Gold, Revision, User
from annotator.queries.submissions import Selection, submissions_of
from tests.helpers import PARSER, PLAIN, content_of, corpus, fresh, json_lines, load, write_files

BRAT = {
    "a.txt": "Heat makes leaks.",
    "a.ann": "T1\tHeat 0 4\tHeat\nT2\tFault 11 16\tleaks\nT3\tFault 5 10\tmakes\n"
    "E1\tFault:T2 Cause:T1 Cause2:T3\nR1\tnear Arg1:T1 Arg2:T3\nA1\tSure E1\n",
}


def bring(project, *paths, **options):
    return import_files(project, paths, ImportOptions(**options), Work())


def everyones(project):
    return {
        (context.key, name): content_of(marks)
        for context in project.contexts.all()
        for name, marks in [(one.name, one.markup) for one in submissions_of(context)]
        + ([("gold", context.gold.markup)] if context.gold else [])
    }


def test_all_unknown_names_are_listed_with_counts_and_nothing_is_stored(project):
    with pytest.raises(AnswerNeeded, match=r"a.ann, line 1: .*no label “Heat” \(1\) or “Fault” \(2\)") as raised:
        load(project, BRAT)
    assert [tuple(one.values()) for one in raised.value.question["names"]] == [
        ("label", "Heat", 1),
        ("label", "Fault", 2),
        ("link", "Cause", 2),
        ("link", "near", 1),
        ("attribute", "Sure", 1),
    ]
    assert not Context.objects.exists()


def test_names_are_mapped_added_and_dropped_and_the_report_says_so(project):
    choices = {"mapping": {"fault": "SIGNAL", "Cause": "Root", "Typo": "ROOT"}, "drop": ["Heat"], "unknown": "add"}
    report = load(project, BRAT, **choices)
    marks = project.contexts.get().gold.markup
    assert [(span.label, span.attributes) for span in marks.spans] == [("SIGNAL", {"Sure": True}), ("SIGNAL", {})]
    assert [link.type for link in marks.links] == ["Root"]
    assert report.left_out == {"the label “Heat”, as asked": 1, "links to dropped spans": 2}
    assert "Found no “Typo” to map or drop." in report.lines()


def test_added_names_make_one_new_version_that_keeps_the_old_scheme(project):
    before = project.scheme
    for _ in range(2):
        load(fresh(project), BRAT, unknown="add")
    scheme = fresh(project).scheme
    assert (project.schemes.count(), Gold.objects.count()) == (2, 1)
    assert (scheme.labels[:5], scheme.links[:4], scheme.hints) == (before.labels, before.links, before.hints)
    assert [(link.name, link.role, link.targets) for link in scheme.links[4:]] == [
        ("Cause", True, ("Heat", "Fault")),
        ("near", False, ("Fault",)),
    ]


def test_a_scheme_from_the_files_follows_the_mapping(db):
    scheme = load("New", BRAT, scheme="auto", mapping={"Heat": "Source"}, drop=["near"]).project.scheme
    assert (list(scheme.label), list(scheme.link)) == (["Source", "Fault"], ["Cause"])


def test_names_that_no_scheme_can_hold_are_refused(project):
    with pytest.raises(InputError, match="names of 1 to 100 characters"):
        load(project, {"a.bio": f"It\tB-{'X' * 101}\n"}, unknown="add")


def test_offsets_that_cut_words_are_pointed_out(project):
    report = load(project, {"a.jsonl": json_lines({"text": " It leaks.", "label": [[3, 8, "SIGNAL"]]})})
    assert "inside a word, which may mean shifted offsets (1): a.jsonl, line 1" in report.lines()[-1]


def test_annotation_conf_serves_as_a_scheme(db, data):
    conf = data / "brat/tutorials/news/annotation.conf"
    scheme = load("News", corpus(PLAIN), scheme=str(conf)).project.scheme
    assert "Person" in scheme.label and scheme.link["Alias"].symmetric and "Merge-org" in scheme.anchors


@pytest.mark.parametrize("given", ["folder", "zip", "each"])
def test_a_folder_for_each_annotator_comes_in_at_once(project, tmp_path, given):
    documents = {"A": "T1\tSIGNAL 3 8\tleaks\n", "B": "T1\tROOT 0 2\tIt\n"}
    for name, marks in documents.items():
        write_files(tmp_path / "all/team" / name, {"news/a.txt": "It leaks.", "news/a.ann": marks})
    archives.pack(tmp_path / "all", tmp_path / "all.zip")
    paths = {"folder": ["all"], "zip": ["all.zip"], "each": ["all/team/A", "all/team/B"]}[given]
    for _ in range(2):
        report = bring(project, *(tmp_path / path for path in paths), by_annotator=True)
    assert (set(everyones(project)), Revision.objects.count()) == ({("news/a", "A"), ("news/a", "B")}, 2)
    assert "Stored as the work of A (1 context) and B (1 context)." in report.lines()


def test_folders_that_look_like_annotators_are_pointed_out(project, tmp_path):
    for name in "AB":
        write_files(tmp_path / name, {"a.txt": "It leaks.", "a.ann": "T1\tSIGNAL 3 8\tleaks\n"})
    assert "The folders A and B have texts in common" in " ".join(bring(project, tmp_path).lines())


def test_doccanos_file_for_each_member_leaves_out_those_who_marked_nothing(project):
    spans = {"A": [[3, 8, "SIGNAL"]], "B": [[0, 2, "ROOT"]], "idle": []}
    files = {f"{name}.jsonl": json_lines({"id": 1, "text": "It leaks.", "label": spans[name]}) for name in spans}
    with pytest.raises(AnswerNeeded, match="import them by annotator"):
        load(project, files)
    assert "Stored no work for idle, whose files have no marks." in load(project, files, by_annotator=True).lines()
    assert set(everyones(project)) == {("1", "A"), ("1", "B")}


def test_the_people_that_a_file_names_can_be_renamed_but_not_merged(project, lead):
    span = {"start_offset": 3, "end_offset": 8, "label": "SIGNAL"}
    spans = [span | {"user": 1}, span | {"user": 2, "label": "ROOT"}]
    files = {"a.jsonl": json_lines({"id": 1, "text": "It leaks.", "annotations": spans})}
    with pytest.raises(InputError, match="different marks from doccano user 1 and doccano user 2"):
        load(project, files, gold=True)
    with pytest.raises(InputError, match="would be one annotator"):
        load(project, files, mapping={"doccano user 1": "A", "doccano user 2": "a"})
    load(project, files, mapping={"doccano user 1": "A"}, drop=["annotator:doccano user 2"])
    assert set(everyones(project)) == {("1", "A")}


def test_a_file_cannot_put_work_in_an_outsiders_name(project, lead, tmp_path):
    User.objects.create_user("outsider", password="-")
    write_files(tmp_path, {"a.jsonl": json.dumps({"text": "It leaks.", "annotator": "outsider", "markup": {}})})
    with pytest.raises(InputError, match="not in this project"):
        import_files(project, [tmp_path], ImportOptions(), Work(), lead)


@pytest.mark.parametrize(
    ("format", "names_people"),
    [("brat", True), ("jsonl", True), ("label-studio", True), ("doccano", False), ("inline", False)],
)
def test_a_team_leaves_and_comes_back_with_everyones_work(project, tmp_path, format, names_people):
    load(project, corpus(PARSER, PLAIN), annotator="A")
    load(project, corpus(PARSER.replace("S*", "S")), annotator="B")
    load(project, corpus(PARSER), gold=True)
    out = tmp_path / ("out.json" if format == "label-studio" else "out")
    assert export(Selection(project), format, out, Work(), by_annotator=True).written == 2
    assert everyones(bring("Back", out, by_annotator=not names_people).project) == everyones(project)
    assert (bring(project, out, by_annotator=not names_people).new, Revision.objects.count()) == (0, 6)


@pytest.mark.parametrize(
    ("folder", "counts", "details"),
    [
        ("because", (15, 2181, 33), {"statement": 729, "attribute": 878, "note": 84}),
        # Its 14 relations, and 7 links for the members of its equivalences.
        ("tutorials", (26, 226, 21), {"statement": 47, "attribute": 20, "note": 8, "outside reference": 1}),
    ],
)
def test_public_brat_corpora_survive_the_database_and_an_export(db, data, tmp_path, folder, counts, details):
    report = bring("In", data / "brat" / folder, scheme="auto", gold=True)
    assert ((report.contexts, sum(report.spans.values()), report.links), report.details) == (counts, details)
    assert len(export(Selection(report.project), "brat", tmp_path, Work()).lines) == 1
    again = bring("Again", tmp_path, scheme="auto", gold=True)
    assert (everyones(again.project), again.left_out, report.left_out) == (everyones(report.project), {}, {})


def test_four_public_annotators_go_in_and_out(db, data, tmp_path):
    project = bring("In", data / "brat/four-annotators", scheme="auto", by_annotator=True).project
    export(Selection(project), "brat", tmp_path, Work(), by_annotator=True)
    assert (project.contexts.count(), len(everyones(project))) == (7, 28)
    assert everyones(bring("Again", tmp_path, scheme="auto").project) == everyones(project)


OVERLAPPING = {
    "a.txt": "Heat makes leaks worse.",
    "a.ann": "T1\tThing 0 4\tHeat\nT2\tCause 5 10;17 22\tmakes worse\nT3\tThing 0 10\tHeat makes\n"
    "E1\tCause:T2 Agent:T1\n*\tSame T1 T3\n",
}


def test_added_labels_may_overlap_and_have_gaps_as_they_do_in_the_files(project):
    with pytest.raises(AnswerNeeded, match="Adding these labels also lets all spans overlap and have gaps"):
        load(project, OVERLAPPING)
    lines = " ".join(load(project, OVERLAPPING, unknown="add").lines())
    assert "flagged" not in lines and "now lets spans overlap and have gaps" in lines
    scheme = load("Other", BRAT, unknown="add").project.scheme
    assert not (scheme.overlap or scheme.gaps)


@pytest.mark.parametrize("options", [{"scheme": "auto"}, {"unknown": "add"}])
def test_statements_survive_jsonl_into_a_project_that_lacks_their_scheme(db, tmp_path, options):
    export(Selection(load("In", OVERLAPPING, scheme="auto").project), "jsonl", tmp_path / "out.jsonl", Work())
    report = bring("Again", tmp_path / "out.jsonl", **options)
    assert (report.details, report.links, report.project.scheme.link["Same"].symmetric) == ({"statement": 1}, 1, True)


def test_a_published_corpus_with_a_span_that_is_too_short_can_be_mended(db, data):
    with pytest.raises(AnswerNeeded, match="“microarray analysi”, not “microarray analysis”"):
        bring("In", data / "eco/brat/T1", scheme="auto")
    assert "Mended 1 mark:" in bring("In", data / "eco/brat/T1", scheme="auto", bad_marks="mend").lines()
