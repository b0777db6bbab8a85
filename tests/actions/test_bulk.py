"""Rows that are written in plain SQL."""

from annotator.actions.backup.id_mapping import reserve_ids
from annotator.models import Source, bulk


def test_insert_returns_the_id_of_each_row_over_several_statements(project):
    Source.objects.create(project=project, name="deleted").delete()
    names = [f"source {number}" for number in range(1200)]
    ids = bulk.insert(Source, ("name",), [(name,) for name in names], project=project.pk)
    assert dict(zip(ids, names, strict=True)) == dict(project.sources.values_list("pk", "name"))
    assert bulk.insert(Source, ("name",), [], project=project.pk) == []


def test_no_later_row_gets_a_reserved_id(project):
    before = Source.objects.create(project=project, name="before")
    reserved = list(reserve_ids(Source, 3))
    after = Source.objects.create(project=project, name="after")
    assert reserved == sorted(set(reserved)) and len(reserved) == 3
    assert before.pk < reserved[0] and reserved[-1] < after.pk
