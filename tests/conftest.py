import os
import threading

import pytest
import pytest_timeout
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from annotator.actions.projects import create_project
from annotator.models import Membership, Role, User
from tests import corpora
from tests.helpers import SCHEME
from tests.study import build_study
from tests.word_problems import save_tiny_generator

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


_CLEANING_SECONDS = 120
_DATABASES = {"db", "transactional_db"}
# Started first, so that the test processes end together.
_SLOW = ("test_faults.py", "test_whole_loop.py", "test_papers_to_map.py", "test_study.py", "test_hard_cases.py")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    def is_for_a_team(item):
        return (
            item.get_closest_marker("team") or item.get_closest_marker("django_db") or _DATABASES & {*item.fixturenames}
        )

    if config.getoption("team"):
        config.hook.pytest_deselected(items=[item for item in items if not is_for_a_team(item)])
        items[:] = filter(is_for_a_team, items)
    items.sort(key=lambda item: item.path.name not in _SLOW)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """pytest-timeout interrupts a test only once. If it then hangs in its cleaning up, this ends the process."""
    limits, marker = pytest_timeout.get_env_settings(item.config), item.get_closest_marker("timeout")
    seconds = marker.args[0] if marker else limits.timeout
    if not seconds:
        return (yield)
    watchdog = threading.Timer(seconds + _CLEANING_SECONDS, pytest_timeout.timeout_timer, (item, limits))
    watchdog.start()
    try:
        return (yield)
    finally:
        watchdog.cancel()


@pytest.fixture(scope="session")
def data():
    """The public corpora. They aren't part of the repository; tests/corpora.toml says where they come from."""
    folder = corpora.find_folder()
    if not (folder / "problem-solving").is_dir():
        reason = f"the test corpora are not in {folder}; run `make data`, or set RUBRICATOR_TEST_DATA"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return folder


@pytest.fixture(scope="session")
def tiny_generator(tmp_path_factory):
    return str(save_tiny_generator(tmp_path_factory.mktemp("generator")))


@pytest.fixture(autouse=True)
def quick_passwords(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def lead(db):
    User.objects.create_user("administrator", password="-", is_superuser=True)
    return User.objects.create_user("lead", password="-")


@pytest.fixture
def project(lead):
    """With nothing shared or held out, until a test plans otherwise."""
    project = create_project("Study", SCHEME, lead)
    project.test_percent = project.blind_percent = 0
    project.save()
    project.rounds.update(shared_percent=0)
    return project


@pytest.fixture
def enrol(project):
    def enrol(name, role=Role.ANNOTATOR):
        user = User.objects.create_user(name, password="-")
        Membership.objects.create(project=project, user=user, role=role)
        return user

    return enrol


@pytest.fixture
def study(project, lead, enrol):
    return build_study(project, lead, enrol)


@pytest.fixture
def first(enrol):
    return enrol("first annotator")


@pytest.fixture
def second(enrol):
    return enrol("second annotator")
