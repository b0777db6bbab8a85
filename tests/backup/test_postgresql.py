"""Backups, archives and deleting on a PostgreSQL database, through the command, and between it and SQLite."""

import json
import os
import secrets
from urllib.parse import urlsplit

import pytest
from django.db import connection

from tests.backup.archives import RELEASES, THIRD, Contents, unpack_release
from tests.backup.test_releases import assert_within
from tests.installation import Installation

LOG = "annotator.AuditEntry"


@pytest.fixture
def postgresql(transactional_db):
    if not (url := os.environ.get("RUBRICATOR_TEST_DATABASE_URL")):
        pytest.skip("RUBRICATOR_TEST_DATABASE_URL names no PostgreSQL server")
    name = f"rubricator_moving_{secrets.token_hex(4)}"
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name}")
    yield urlsplit(url)._replace(path=f"/{name}").geturl()
    with connection.cursor() as cursor:
        cursor.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.mark.team
def test_moving_to_postgresql_and_back_keeps_every_row(postgresql, old_backup, tmp_path):
    homes = [Installation(tmp_path / "team", DATABASE_URL=postgresql), Installation(tmp_path / "embedded")]
    archives = [old_backup, tmp_path / "from-postgresql.zip", tmp_path / "from-sqlite.zip"]
    for home, source, out in zip(homes, archives, archives[1:], strict=False):
        home.run("restore", source)
        home.run("backup", out)
    original, moved, back = map(Contents, archives)
    assert original.files == moved.files == back.files
    assert back.tables[LOG][:-1] == moved.tables[LOG]
    assert moved.tables | {LOG: []} == back.tables | {LOG: []}
    assert any(row["embedding"] for row in original.tables["mlbackend.MapRow"])
    for label, table in original.tables.items():
        # Later releases have added columns.
        pairs = zip(table, moved.tables[label], strict=True)
        assert table == [{column: now[column] for column in then} for then, now in pairs], label


def counts(archive):
    return {label: len(rows) for label, rows in Contents(archive).tables.items() if label != LOG}


@pytest.mark.team
def test_a_project_goes_to_postgresql_and_back_and_is_deleted_there(postgresql, old_backup, tmp_path):
    then = unpack_release(THIRD, old := tmp_path / "old")
    team, embedded = Installation(tmp_path / "team", DATABASE_URL=postgresql), Installation(tmp_path / "embedded")
    # Another project is there first, so that every id must change and something can be harmed.
    team.run("restore", old_backup)
    team.run("backup", before := tmp_path / "before.zip")

    team.run("import-project", old / "project.zip", "--name", "Moved")
    team.run("export-project", "moved", "--out", from_team := tmp_path / "from-postgresql.zip")
    embedded.run("import-project", from_team)
    embedded.run("export-project", "moved", "--out", back := tmp_path / "from-sqlite.zip")
    assert counts(old / "project.zip").items() <= counts(from_team).items() and counts(from_team) == counts(back)
    assert len({tuple(sorted(Contents(one).files.values())) for one in (old / "project.zip", from_team, back)}) == 1

    ask = f"import json, sys; sys.path.append({str(RELEASES)!r}); from reports import reported\n"
    ask += "from django.conf import settings; print(json.dumps(reported('moved', settings.HOME)))"
    for home in (team, embedded):
        assert_within(then["reported"], json.loads(home.shell(ask)))

    team.run("delete-project", "moved", "--yes")
    team.run("backup", after := tmp_path / "after.zip")
    staying = {LOG: [], "annotator.User": []}
    assert Contents(after).tables | staying == Contents(before).tables | staying
    stored = {
        path.relative_to(team.home / "files").as_posix() for path in team.home.glob("files/**/*") if path.is_file()
    }
    assert stored == set(Contents(before).files)
    assert "project.deleted" in [entry["action"] for entry in Contents(after).tables[LOG]]
