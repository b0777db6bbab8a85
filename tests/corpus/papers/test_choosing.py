from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from annotator.corpus.cue_phrases import cue_scorer
from annotator.corpus.errors import InputError
from annotator.corpus.scheme_file import checked, read_scheme, write_scheme
from annotator.corpus.segmentation import segment
from annotator.corpus.text import Text
from annotator.papers.context_selection import focused_windows, method_named
from annotator.schemes import focus_of
from tests.helpers import OPEN_SCHEME, SCHEME

FOCUS = focus_of(SCHEME)


@given(st.lists(st.tuples(*[st.sampled_from([0, 0.5, 0.9])] * 2), min_size=6, max_size=30), st.integers(1, 6))
def test_windows_fit_keep_apart_and_leave_no_room_for_another(scores, size):
    windows = focused_windows(scores, size)
    fitting = {
        (end - size, end)
        for end in range(size, len(scores) + 1)
        if scores[end - 1][1] and any(holds for holds, _ in scores[end - size : end])
    }
    assert set(windows) <= fitting and all(one[1] <= two[0] for one, two in pairwise(windows))
    assert all(any(first < stop and start < end for first, end in windows) for start, stop in fitting)


def test_the_likelier_end_wins():
    assert focused_windows([(1, 0), (1, 0.6), (0, 0.9)], 2) == [(1, 3)]


def test_cues_match_whole_words_in_running_and_tokenised_text():
    score = cue_scorer(FOCUS)
    likely = [(holds >= 0.5, ends >= 0.5) for holds, ends in score(segment("It FAILED. Note it. Here, we tie a knot."))]
    assert likely == [(True, False), (False, False), (False, True)]
    assert score(Text.from_words([["It", "is", "non", "-", "trivial"]])) == score(segment("It is non-trivial"))


def test_a_focus_is_scheme_data():
    own = replace(SCHEME, focus=replace(FOCUS, ends=replace(FOCUS.ends, name="remedy")))
    assert focus_of(read_scheme(write_scheme(own))).name == "problem-remedy"
    assert checked(replace(SCHEME, focus=FOCUS)).focus.name == "problem-solution"
    assert focus_of(OPEN_SCHEME) is None and focus_of(replace(OPEN_SCHEME, name=SCHEME.name)) is None
    with pytest.raises(InputError, match="the focus on problem names SIGNAL"):
        checked(replace(OPEN_SCHEME, focus=FOCUS))


def test_methods_by_name():
    assert [method_named(name, FOCUS) for name in ("", "problem-solution", "windows")] == ["focus", "focus", "windows"]
    assert method_named("", None) == "paragraphs"
    with pytest.raises(InputError, match="Choose paragraphs, windows or documents"):
        method_named("problem-solution", None)
