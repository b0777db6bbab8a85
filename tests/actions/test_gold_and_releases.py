import hashlib
import json
import zipfile
from collections import Counter

import pytest
from django.urls import reverse
from msgspec.structs import replace

import rubricator
from annotator.actions import adjudication
from annotator.actions.releases import make_release, start_release
from annotator.corpus.adjudication import Decision
from annotator.corpus.errors import InputError
from annotator.corpus.release.contents import ReleaseOptions
from annotator.jobs.runner import Work
from annotator.models import Revision
from annotator.queries.adjudication import awaiting_gold, case_of, outdated_gold
from tests.helpers import PARSER, PLAIN, corpus, inline, load, submit

UNLINKED = PARSER.replace("S*", "S")


@pytest.fixture
def disputed(project):
    load(project, corpus(PARSER, PARSER), annotator="Secret One")
    load(project, corpus(UNLINKED, PARSER), annotator="Secret Two")
    return project.contexts.earliest("pk")


def test_gold_names_its_revisions_and_shows_a_later_change(project, lead, disputed):
    case = case_of(disputed)
    with pytest.raises(InputError, match="remaining 1 disagreement"):
        adjudication.settle(disputed, case.revisions, lead)
    adjudication.decide(disputed, case.merge.disputes[0].id, Decision("reject", reason="Not said."))
    originals = list(Revision.objects.values_list("markup"))
    gold = adjudication.settle(disputed, case.revisions, lead)
    assert sorted(revision.pk for revision in gold.revisions.all()) == case.revisions
    assert [decision["reason"] for decision in gold.decisions.values()] == ["Not said."]
    assert (len(gold.markup.links), list(Revision.objects.values_list("markup"))) == (2, originals)
    assert not outdated_gold(project).exists()

    load(project, corpus(PLAIN), annotator="Secret Two")
    assert list(outdated_gold(project)) == [disputed]
    with pytest.raises(InputError, match="changed meanwhile"):
        adjudication.settle(disputed, case.revisions, lead)


def test_unanimous_contexts_are_accepted_in_bulk(project, lead, disputed):
    assert adjudication.accept_unanimous(project, lead, Work()) == 1
    assert list(awaiting_gold(project)) == [disputed]


def files_of(release):
    with zipfile.ZipFile(release.archive.path) as archive:
        return {name.split("/", 1)[1]: archive.read(name) for name in archive.namelist()}


def test_a_release_is_complete_checksummed_pseudonymous_and_frozen(project, lead, disputed):
    marks = inline(PARSER).markup
    submit(
        project.annotations.earliest("pk"),
        replace(marks, spans=(replace(marks.spans[0], note="Ask Secret Two"), *marks.spans[1:])),
    )
    adjudication.accept_unanimous(project, lead, Work())
    release = make_release(project, ReleaseOptions("v1", licence="CC BY 4.0"), lead, Work())
    files = files_of(release)
    expected = {"README.md", "rubric.md", "scheme.toml", "agreement.md", "agreement.tex", "agreement.json"}
    expected |= {
        f"{stem}{end}"
        for stem in ("gold/train", "annotations/annotator-2")
        for end in (".jsonl", ".bio", ".txt", "-brat/annotation.conf")
    }
    assert expected <= set(files)
    assert not any(b"Secret" in content or "Secret" in name for name, content in files.items())
    sums = dict(line.split("  ", 1)[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert "1 context with several annotations and no gold yet" in files["README.md"].decode()
    assert "| SIGNAL spans | 1 | 0 | 0 | 1 |" in files["README.md"].decode()

    load(project, corpus(PLAIN, PLAIN), gold=True)
    with pytest.raises(InputError, match="never changes"):
        make_release(project, ReleaseOptions("v1"), lead, Work())
    assert hashlib.sha256(release.archive.read()).hexdigest() == release.sha256


def test_splits_are_seeded_by_source_and_given_ones_stand(project, lead):
    load(project, {"a.txt": "".join(f"paper{at // 2} S-{at}\nIt //fails//S {at} .\n\n" for at in range(40))}, gold=True)
    load(project, {"b.txt": "given S-1\nIt //leaks//S ."}, gold=True, split="dev")

    def splits(name, seed):
        files = files_of(make_release(project, ReleaseOptions(name, 20, 20, seed), lead, Work()))
        return {
            split: {json.loads(line)["source"] for line in files[f"gold/{split}.jsonl"].splitlines()}
            for split in ("train", "dev", "test")
        }

    one = splits("a", 1)
    assert one == splits("b", 1) != splits("c", 2)
    assert "given" in one["dev"] and len(one["test"]) == 4
    assert sum(map(len, one.values())) == len(set.union(*one.values())) == 21


def test_pseudonyms_stay_from_one_release_to_the_next(project, lead):
    load(project, corpus(PARSER), annotator="Early")
    make_release(project, ReleaseOptions("v1"), lead, Work())
    for number in range(2, 8):
        load(project, corpus(PLAIN, first=number), annotator=f"Later {number}")
    files = files_of(make_release(project, ReleaseOptions("v2"), lead, Work()))
    assert json.loads(files["annotations/annotator-1.jsonl"])["id"] == "paper1 S-1"


def lines_of(release, name):
    return {line["id"]: line for line in map(json.loads, files_of(release)[name].splitlines())}


def test_a_growing_corpus_keeps_its_released_splits_and_a_new_draw_is_announced(client, project, lead):
    def grow(first, stop):
        texts = "".join(f"paper{at} S-{at}\nIt //fails//S {at} .\n\n" for at in range(first, stop))
        load(project, {f"{first}.txt": texts}, gold=True)

    def release(name, seed):
        made = make_release(project, ReleaseOptions(name, 20, 20, seed), lead, Work())
        return made, {id: line["split"] for id, line in lines_of(made, "provenance.jsonl").items()}

    grow(0, 40)
    _, one = release("v1", 7)
    grow(40, 60)
    made, two = release("v2", 7)
    assert one.items() <= two.items() and Counter(two.values()) == {"train": 36, "dev": 12, "test": 12}
    assert set(lines_of(made, "gold/test.jsonl")) == {id for id in two if two[id] == "test"}
    assert b"those of release v1" in files_of(made)["README.md"] and not made.summary["split_warning"]

    made, three = release("v3", 8)
    warning = f"Since v2, {sum(two[id] != three[id] for id in two)} contexts moved to another split."
    client.force_login(lead)
    page = client.get(reverse("releases", args=[project.slug]))
    assert warning in page.text and warning in files_of(made)["README.md"].decode()
    assert page.context["form"]["seed"].value() == 8
    assert release("v4", 7)[1] == two
    start_release(project, ReleaseOptions("queued", seed=9), lead)
    assert client.get(reverse("releases", args=[project.slug])).context["form"]["seed"].value() == 9

    # A context that joins a train source to a test text moves neither.
    train, test = (next(id for id in two if two[id] == split) for split in ("train", "test"))
    load(project, {"bridge.txt": f"{train.split()[0]} S-99\nIt //fails//S {test.split('-')[1]} ."}, gold=True)
    assert release("v5", 7)[1] == two | {f"{train.split()[0]} S-99": "test"}


@pytest.mark.parametrize("part", ["zip", "gold"])
def test_a_release_is_imported_once_with_its_splits(project, lead, part, tmp_path):
    texts = "".join(f"paper{at} S-{at}\nIt //fails//S {at} .\n\n" for at in range(10))
    load(project, {"a.txt": texts}, annotator="One")
    release = make_release(project, ReleaseOptions("v1"), lead, Work())
    with zipfile.ZipFile(release.archive.path) as archive:
        archive.extractall(tmp_path / "unpacked")
    path = release.archive.path if part == "zip" else next(tmp_path.glob("unpacked/*/gold"))
    assert Counter(record.split for record in rubricator.read(path)) == {"train": 8, "dev": 1, "test": 1}


def test_a_release_says_which_work_was_assisted_and_how_each_gold_was_made(project, lead, disputed):
    load(project, corpus(PARSER, first=3), annotator="Secret One")
    load(project, corpus(PARSER, first=4), gold=True)
    Revision.objects.filter(annotation__context=disputed, annotation__user__username="Secret Two").update(assisted=True)
    adjudication.accept_unanimous(project, lead, Work())
    release = make_release(project, ReleaseOptions("v1"), lead, Work())
    pseudonym = f"annotator-{project.members.get(user__username='Secret Two').pseudonym}"
    assert [(line["gold"], line["assisted"]) for line in lines_of(release, "provenance.jsonl").values()] == [
        (None, [pseudonym]),
        ("marked alike by all their annotators", []),
        ("marked by one annotator, without a model's suggestions", []),
        ("imported as gold", []),
    ]
    files = files_of(release)
    assert json.loads(files["agreement.json"])["contexts"] == 1
    assert b"2 contexts with only one annotation to compare and 1 annotation made with sugg" in files["README.md"]
