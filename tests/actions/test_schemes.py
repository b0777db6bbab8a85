import pytest
from msgspec.structs import replace

from annotator.actions.assignments import assign_next
from annotator.actions.schemes import change_scheme
from annotator.corpus.errors import InputError
from annotator.corpus.scheme import Label, Scheme
from annotator.models import Mark, Revision
from tests.helpers import PARSER, SCHEME, corpus, fresh, load, plan, pool, run_jobs

WIDER = replace(SCHEME, labels=(*SCHEME.labels, Label("EVALUATION")))


def test_a_change_is_a_new_version_and_old_work_keeps_its_own(project, lead):
    load(project, corpus(PARSER), annotator="A")
    assert change_scheme(project, WIDER, lead, "").number == 2
    assert (Revision.objects.get().scheme.definition, fresh(project).scheme) == (SCHEME, WIDER)


def test_what_is_in_use_cannot_be_removed(project, lead):
    load(project, corpus(PARSER), gold=True)
    with pytest.raises(InputError, match="used in 1 annotation"):
        change_scheme(project, Scheme("other", (Label("X"),)), lead, "", accept_breaks=True)


def test_a_stricter_rule_needs_consent_and_flags_what_it_breaks(project, lead):
    load(project, corpus(PARSER), annotator="A")
    labels = tuple(replace(label, retired=label.name == "CONDITION") for label in SCHEME.labels)
    with pytest.raises(InputError, match="1 annotation would break"):
        change_scheme(project, replace(SCHEME, labels=labels), lead, "")
    change_scheme(project, replace(SCHEME, labels=labels), lead, "", accept_breaks=True)
    run_jobs()
    assert [mark.phrase for mark in Mark.objects.filter(breaks_a_rule=True)] == ["on tweets"]


def test_a_round_can_stay_on_its_version(project, lead, first, second):
    pool(project, 2)
    plan(project, scheme=project.scheme_version)
    change_scheme(project, WIDER, lead, "")
    assert assign_next(project, first).scheme.number == 1
    plan(project, scheme=None)
    assert assign_next(project, second).scheme.number == 2


def test_no_round_can_use_a_version_whose_labels_are_gone(project, lead):
    wider = change_scheme(project, WIDER, lead, "")
    change_scheme(project, SCHEME, lead, "")
    with pytest.raises(InputError, match="that the latest version lacks"):
        plan(fresh(project), scheme=wider)
