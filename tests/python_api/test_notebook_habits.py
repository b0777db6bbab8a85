"""What people pass in from a notebook: cleaned texts, values from a data frame, and ids that don't match."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

import rubricator
from rubricator import Context, DataLossWarning, ImportQuestion, InputError, Markup, Span

pytestmark = pytest.mark.usefixtures("demo_folder")


def place(*fragments):
    return Markup(spans=(Span("s", "PLACE", fragments),))


OSLO = Context("1", "It rains in Oslo.", place((12, 16)))


def test_a_copy_with_another_text_has_that_texts_tokens():
    unmarked = replace(OSLO, markup=None, split="dev")
    assert replace(unmarked, text="Snow fell.").words == ["Snow", "fell", "."]
    assert replace(unmarked, text="Snow fell.", sentences=((0, 10),), tokens=((0, 10),)).words == ["Snow fell."]
    assert replace(OSLO, text="Oslo is wet.", markup=place((0, 4))).spans == [("PLACE", "Oslo", 0, 4)]
    assert "_copied" not in asdict(OSLO)


def test_a_copy_with_another_text_cannot_keep_the_old_spans():
    with pytest.raises(InputError, match="would point at other words"):
        replace(replace(OSLO, split="dev"), text="NB: It rains in Oslo.")


def test_numpys_values_are_taken_as_pythons():
    fragment = np.array([12, 16])
    context = Context(np.int64(1), np.str_(OSLO.text), place(tuple(fragment)), metadata={"year": np.int64(2020)})
    rubricator.write([context], "out.jsonl")
    (stored,) = rubricator.read("out.jsonl")
    assert (stored.id, stored.spans, stored.metadata) == ("1", OSLO.spans, {"year": 2020})


@pytest.mark.parametrize(
    "wrong",
    [
        {"text": float("nan")},
        {"markup": list(OSLO.markup.spans)},
        {"markup": place(12, 16)},
        {"split": "validation"},
        {"metadata": {"model": object()}},
    ],
)
def test_a_value_of_the_wrong_kind_is_named_with_its_context(wrong):
    with pytest.raises(InputError, match=f"Context '7' can't have this {next(iter(wrong))}"):
        Context(**{"id": "7", "text": OSLO.text} | wrong)


def test_agreement_warns_of_ids_that_do_not_match():
    with pytest.warns(DataLossWarning, match="Left out 2 contexts with only one annotation, and compared 1"):
        rubricator.agreement({"a": [OSLO, replace(OSLO, id="2")], "b": [OSLO, replace(OSLO, id="two")]})
    with pytest.raises(InputError, match="no contexts to compare"):
        rubricator.agreement({})
    with pytest.raises(InputError, match="Pass a dict"):
        rubricator.agreement([[OSLO], [OSLO]])


def test_agreement_says_whose_files_raise_a_question():
    Path("a.txt").write_text(OSLO.text)
    Path("a.ann").write_text("T1\tPLACE 11 15\tOslo\n")
    with pytest.raises(ImportQuestion, match=r"(?s)Read the files of a with rubricator.read.*bad_marks='mend'"):
        rubricator.agreement({"a": "a.ann", "b": [OSLO]})


def test_papers_an_empty_path_and_an_unset_token_are_named():
    Path("paper.pdf").write_bytes(b"%PDF-1.7\n\xff\x00")
    with pytest.raises(InputError, match="These are papers"):
        rubricator.read("paper.pdf")
    with pytest.raises(InputError, match="The path is empty"):
        rubricator.read("")
    with pytest.raises(rubricator.AuthenticationError, match="not a token"):
        rubricator.Client("http://127.0.0.1:8000", None)
