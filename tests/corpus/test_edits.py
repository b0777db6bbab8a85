import pytest

from annotator.corpus.edits import count_edits, edits_from_scratch
from tests.helpers import PARSER, SCHEME, inline

SOLUTION = "\nWe propose \\\\a new parser\\\\ ."


@pytest.mark.parametrize(
    ("start", "edits"),
    [
        ("//The parser//RR //fails//S* //on tweets//CL .", 0),
        ("//The parser//RR //fails//S* on tweets .", 1),
        ("The //parser//RR //fails//S* //on tweets//CL .", 1),
        ("//The parser//RR //fails//S* //on tweets//HL .", 1),
        ("//The parser//RR //fails//S* on //tweets//HL .", 2),
        ("//The parser//RR //fails//S //on tweets//CL .", 1),
        ("//The parser//RR //fails on//S* //tweets//CL .", 2),
        ("//The parser//RR //fails//S* //on tweets//CL //.//S*", 2),
        ("The parser fails on tweets .", 4),
    ],
)
def test_one_edit_for_each_span_or_link_added_removed_relabelled_or_rebounded(start, edits):
    ours, goal = inline(start + SOLUTION).markup, inline(PARSER).markup
    assert count_edits(ours, goal, SCHEME) == count_edits(goal, ours, SCHEME) == edits


def test_role_links_are_no_edits():
    assert edits_from_scratch(inline(PARSER).markup, SCHEME) == 5
