"""Where sentences end in text as students and teachers write it."""

import textwrap

import pytest

from annotator.corpus.segmentation import segment
from annotator.corpus.wrapping import unwrapped

PARAGRAPHS = [
    "Why corals bleach",
    "When the trade winds weaken, warm water moves east across the Pacific Ocean and the sea heats up. The algae in "
    "the coral can't make food in such well-warmed water, so the polyps push them out. Then the coral turns white.",
    "Storms matter too. Rain makes the sea less salty, and that puts the coral under stress until it starves.",
]


def sentences(content, **options):
    text = segment(content, **options)
    return [" ".join(words) for words in text.sentence_words()]


@pytest.mark.parametrize("parting", ["\n", "\n\n"])
@pytest.mark.parametrize("line_end", ["\n", " \r\n"])
def test_wrapped_text_has_the_sentences_of_clean_text(parting, line_end):
    clean = parting.join(PARAGRAPHS)
    expected = sentences(clean, lines_end_sentences=True)
    assert (len(expected), expected[0]) == (6, PARAGRAPHS[0])
    for width in range(35, 121):
        wrapped = parting.join(textwrap.fill(one, width) for one in PARAGRAPHS).replace("\n", line_end)
        assert sentences(wrapped, lines_end_sentences=True) == expected
        assert unwrapped(wrapped).split() == clean.split()


@pytest.mark.parametrize(
    "lines",
    [
        ["the water warms", "the algae leave", "the coral is white"],
        ["The water in the Pacific gets warmer", "The algae can no longer make food", "The coral turns white"],
        ["- the water in the Pacific gets warmer", "- the algae can no longer make food", "- it turns white"],
        ["it is warm in the sea near the reef .", "the algae can no longer make food .", "it turns white ."],
    ],
)
def test_the_lines_of_a_list_stay_sentences(lines):
    assert sentences("\n".join(lines), lines_end_sentences=True) == lines


@pytest.mark.parametrize(
    "expected",
    [
        ["How much do 5 lbs. of apples cost?"],
        ["It takes 2hrs. 30 min. by bus.", "How many lbs. are left?"],
        ["It weighs 5 lbs.", "How much is it?"],
        ["It weighs 5 lbs.", "3 boys carry it."],
        ["it weighs 5 lbs.", "how much is it?"],
    ],
)
def test_a_unit_ends_a_sentence_only_before_another(expected):
    text = segment(" ".join(expected))
    assert [text.quote([sentence]) for sentence in text.sentences] == expected
