import pytest

from annotator.actions import annotating
from annotator.actions.assignments import assign_next
from annotator.actions.search_index import reindex
from annotator.models import Mark, User
from annotator.queries.search import SearchFilters, concordance, search, varied_phrases
from tests.helpers import corpus, load


@pytest.fixture
def marked(project, first):
    load(
        project,
        corpus("//Noise//RR //hurts//S .", "The //noise//S grows .", "Some noise , 100% Ärger ."),
        annotator="A",
    )
    load(project, corpus("//Noise//RR hurts ."), annotator="B")
    load(project, corpus("Silence .", first=4))
    annotation = assign_next(project, first)
    annotating.ask(annotation, "Is it?", None)
    annotating.skip(annotation, "")
    return project


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"words": "NOISE grows"}, [2]),
        ({"words": "%"}, [3]),
        ({"words": "ärger"}, [3]),
        ({"words": "paper4"}, [4]),
        ({"label": "SIGNAL"}, [1, 2]),
        ({"label": "SIGNAL", "span": "Noise"}, [2]),
        ({"person": "B", "label": "SIGNAL"}, []),
        ({"person": "B"}, [1]),
        ({"state": "awaiting"}, [1]),
        ({"state": "unstarted"}, [4]),
        ({"state": "skipped", "flag": "question"}, [4]),
        ({"flag": "rule"}, [1]),
        ({"flag": "unsure"}, []),
    ],
)
def test_filters(marked, filters, expected):
    person = {"person": User.objects.get(username=filters["person"]).pk} if "person" in filters else {}
    assert [int(context.key[5]) for context in search(marked, SearchFilters(**filters | person))] == expected


def test_the_concordance_shows_each_way_a_phrase_is_labelled(marked):
    groups, more = concordance(marked, "noise", marked.contexts.all())
    assert {way: [line.people for line in lines] for way, lines in groups.items()} == {
        ("ROOT", True): [["A", "B"]],
        ("SIGNAL", True): [["A"]],
        ("", False): [["A"]],
    }
    assert not more and varied_phrases(marked) == [("noise", [("ROOT", 2), ("SIGNAL", 1)])]


def test_the_table_can_be_rebuilt(marked):
    def rows():
        return sorted(Mark.objects.values_list("context", "annotation", "name", "start", "phrase", "breaks_a_rule"))

    before = rows()
    Mark.objects.all().delete()
    reindex(marked)
    assert rows() == before != []
