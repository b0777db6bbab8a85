"""From papers to the map, with the CRF as the model."""

import csv
import json

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from annotator.actions.assignments import assign_next
from annotator.actions.overlap import replan
from annotator.corpus.markup import Markup
from annotator.models import Assignment, Job
from annotator.papers.map import mining
from annotator.papers.map.models import MapRow
from mlbackend.queries.contexts import reported_on
from tests.helpers import PARSER, corpus, load, markup, pool, run_jobs, submit, work_through, write_files
from tests.mlbackend.projects import settle
from tests.papers import PDF, load_papers

pytestmark = pytest.mark.usefixtures("no_encoder")

FILLERS = ["Many people study this .", "The field is old .", "Results follow below .", "Others came before us ."]
PROBLEMS = [
    "//The parser//RR //fails//S* //on tweets//CL .",
    "//Annotated corpora//RR are //scarce//S* //for small languages//CL .",
    "//Beam search//RR is //slow//S* //on long inputs//CL .",
    "//The ranker//RR //idles//S* //on verse//CL .",
]
PAPERS = {
    "parsing.txt": "The parser fails on tweets. Many people study this. We propose a new parser. The field is old.",
    "corpora.txt": "The field is old. Annotated corpora are scarce for small languages. We propose a new corpus.",
    "search.txt": f"{'Results follow below. ' * 8}Beam search is slow on long inputs. {'Others came before us. ' * 8}",
}


@pytest.fixture
def site(client, lead, project):
    bodies = (
        f"{FILLERS[at % 4]}\n{PROBLEMS[at // 2 % 4]}\n{FILLERS[at // 4 % 4]} {at}\nWe propose \\\\a new {thing}\\\\ ."
        for at, thing in enumerate(["parser", "corpus", "tagger", "method", "ranker"] * 9)
    )
    load(project, corpus(*bodies, first=1000), gold=True)
    call_command("train", "Study", learner="crf")
    client.force_login(lead)
    client.url = lambda name, *arguments: reverse(name, args=[project.slug, *arguments])
    client.rows = lambda **filters: client.get(client.url("api-map"), filters).json()["results"]
    return client


@pytest.fixture
def mapped(site, project):
    load_papers(project, PAPERS, format="paper")
    site.post(site.url("map"))
    run_jobs()
    return site


def phrases(rows):
    return [" ".join(mark["words"] for mark in sorted(row["marks"], key=lambda mark: mark["start"])) for row in rows]


def test_a_trained_model_chooses_the_contexts_and_is_scored_beside_the_cues(site, project):
    assert "by the model's sentence classifiers" in " ".join(load_papers(project, PAPERS, format="paper").lines())
    assert [context.content[-13:] for context in project.contexts.filter(key__startswith="corpora")] == [
        "a new corpus."
    ]
    load(
        project,
        corpus(
            "Many people study this .\n//The ranker//RR //idles//S //on prose//CL .\nWe propose \\\\a new tagger\\\\ ."
        ),
        gold=True,
        split="dev",
    )
    scores = json.loads(call_command("evaluate", "Study", split="dev", json=True))["sentences"]
    assert (scores["classifiers"]["problem"]["f1"], scores["cues"]["problem"]["f1"]) == (1, 0)


def test_every_statement_of_a_paper_is_found_once_and_only_real_solutions_are_linked(mapped, project):
    rows = {row["paper"]: row for row in mapped.rows()}
    assert sorted(phrases(mapped.rows())) == [
        "Annotated corpora scarce for small languages",
        "Beam search slow on long inputs",
        "The parser fails on tweets",
    ]
    linked = {name: [link["to"]["words"] for link in row["linked"]] for name, row in rows.items()}
    assert linked == {"parsing.txt": ["a new parser"], "corpora.txt": ["a new corpus"], "search.txt": []}
    text, head = project.papers.get(source__name="search.txt").content, rows["search.txt"]["marks"][0]
    assert text[head["start"] : head["end"]] == "slow" and 0 < rows["search.txt"]["confidence"] <= 1
    assert phrases(mapped.rows(words="NEW  corpus")) == ["Annotated corpora scarce for small languages"]
    for quoted in ('"corpora are scarce"', "“Corpora  are” small", 'small "corpora are'):
        assert phrases(mapped.rows(words=quoted)) == ["Annotated corpora scarce for small languages"]
    assert mapped.rows(words='"scarce corpora"') == []
    assert len(mapped.rows(linked=True)) == 2


def test_a_search_by_meaning_needs_no_shared_word(mapped):
    asked = {"query": "who tackled a lack of labelled data?", "how": "meaning"}
    assert "Searching by meaning" in mapped.get(mapped.url("map"), asked).text
    run_jobs()
    page = mapped.get(mapped.url("map"), asked).text
    assert page.index("Annotated corpora") < min(page.index("Beam search"), page.index("The parser"))
    job = mapped.post(mapped.url("api-map-search"), {"question": "decoding takes too long"}, "application/json").json()
    run_jobs()
    assert mapped.rows(search=job["id"])[0]["paper"] == "search.txt"
    assert Job.objects.filter(kind="map-search").count() == 2


def test_a_row_that_is_sent_goes_out_first_and_comes_back_as_peoples(mapped, project, first, second):
    pool(project, 5)
    (row,) = mapped.rows(words="beam")
    mapped.post(mapped.url("send-row"), {"row": row["id"]})
    settle()
    assert "Sent for annotation" in mapped.get(mapped.url("map"), {"query": "beam"}).text
    annotation = assign_next(project, first)
    assert (annotation.assignment.reason, len(annotation.context.sentences)) == (Assignment.Reason.REQUESTED, 6)
    start = annotation.context.content.index("is slow")
    submit(annotation, markup(("SIGNAL", start, start + 7)))
    mapped.get(mapped.url("map"))
    run_jobs()
    (row,) = mapped.rows(words="beam")
    assert (row["marked_by"], row["confidence"], phrases([row])) == ("people", None, ["is slow"])
    assert len(mapped.rows(by="model")) == 2

    mapped.post(mapped.url("api-send-row", row["id"]))
    replan(project)
    assert assign_next(project, second).context == annotation.context
    submit(annotation, Markup())
    mapped.get(mapped.url("map"))
    run_jobs()
    assert mapped.rows(words="beam") == []


def test_downloads_follow_the_search_and_keep_formulas_inert(site, project):
    load_papers(
        project,
        {"=2+3.txt": "The parser fails on tweets. We propose a new parser."} | {"b.txt": PAPERS["search.txt"]},
        format="paper",
    )
    call_command("map", "Study")

    def download(extension):
        return b"".join(site.get(site.url("download-map", extension), {"query": "parser"}).streaming_content)

    (line,) = csv.DictReader(download("csv").decode("utf-8-sig").splitlines())
    assert (line["title"], line["SIGNAL"], line["ROOT"], line["linked_to"]) == (
        "'=2+3",
        "fails",
        "The parser",
        "a new parser",
    )
    assert json.loads(download("jsonl"))["title"] == "=2+3"


def test_long_mining_gives_way_to_other_jobs_and_goes_on_where_it_stopped(site, project, monkeypatch):
    monkeypatch.setattr(mining, "SECONDS_IN_A_JOB", 1e-9)
    load_papers(project, PAPERS, format="paper")
    site.post(site.url("api-map"))
    run_jobs()
    assert [job.result["papers_left"] for job in Job.objects.filter(kind="mine").order_by("pk")] == [2, 1, 0]
    assert MapRow.objects.count() == 3


def test_the_import_command_tells_papers_from_a_corpus_with_its_guidelines(project, tmp_path):
    papers = write_files(tmp_path / "papers", {"a.pdf": PDF, "bad.pdf": b"%PDF-1.4 and no more"})
    assert "Nothing was stored" in call_command("import", "Study", papers, preview=True)
    said = call_command("import", "Study", papers, contexts="windows", window=3)
    assert "Added 1 paper and 3 contexts" in said and "Not read: bad.pdf" in said
    with pytest.raises(CommandError, match="--column doesn't apply"):
        call_command("import", "Study", papers, column="text")
    marked = write_files(tmp_path / "corpus", {"guidelines.pdf": PDF, **corpus(PARSER)})
    said = call_command("import", "Study", marked)
    assert "4 spans" in said and "Passed over 1 file: guidelines.pdf" in said


def test_a_row_sent_from_a_test_paper_is_neither_learnt_from_nor_scored_on(site, project, first):
    load_papers(
        project,
        {"a.txt": f"{'The field is old. ' * 3}{PAPERS['parsing.txt']} {PAPERS['search.txt']}"},
        format="paper",
        split="test",
    )
    call_command("map", "Study")
    site.post(site.url("api-send-row", site.rows(words="beam")[0]["id"]))
    work_through(project, first)
    assert [len(found) for found in (project.contexts.filter(split="test"), reported_on(project, "test"))] == [2, 1]
