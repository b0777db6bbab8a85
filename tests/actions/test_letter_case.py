"""Names and searches ignore the case of letters in every alphabet, on both databases."""

import pytest

from annotator import audit
from annotator.actions.projects import create_project
from annotator.corpus.errors import InputError
from annotator.models import Project
from annotator.queries.activity import audit_entries
from tests.helpers import SCHEME


def test_a_project_name_is_taken_in_any_case(lead):
    create_project("Étude (1)", SCHEME, lead)
    with pytest.raises(InputError, match="étude"):
        create_project("étude (1)", SCHEME, lead)
    create_project("étude", SCHEME, lead)
    assert Project.objects.filter(name__iexact="ÉTUDE").count() == 1


def test_the_audit_log_is_searched_in_any_case(project):
    audit.record(project, "round.added", "Раунд 100%")
    assert [entry.detail for entry in audit_entries(project, words="раУНД")] == ["Раунд 100%"]
    assert not audit_entries(project, words="р.унд")
