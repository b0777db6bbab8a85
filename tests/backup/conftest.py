import pytest

from annotator.actions.backup.installation import restore
from annotator.jobs.runner import Work
from annotator.models import Project
from tests.backup.archives import SECOND, unpack_release
from tests.installation import Installation


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


@pytest.fixture(scope="session")
def old_backup(tmp_path_factory):
    """Of the second release's study, as that release left it, and made with learning off."""
    home = tmp_path_factory.mktemp("second-release")
    unpack_release(SECOND, home)
    Installation(home, RUBRICATOR_LEARNING="off").run("backup", home / "backup.zip")
    return home / "backup.zip"


@pytest.fixture
def study(transactional_db, old_backup):
    """A project with something in nearly every table. A snapshot is another connection, so it must be committed."""
    restore(old_backup, Work())
    return Project.objects.get()
