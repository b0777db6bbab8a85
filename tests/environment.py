"""Loaded before Django, so that tests never touch a real installation."""

import atexit
import os
import shutil
import tempfile

os.environ["RUBRICATOR_HOME"] = tempfile.mkdtemp(prefix="rubricator-tests-")
atexit.register(shutil.rmtree, os.environ["RUBRICATOR_HOME"], ignore_errors=True)
os.environ["RUBRICATOR_ENCODER"] = "sentence-transformers/all-MiniLM-L6-v2"
# Tests that train on expressions name a tiny model of their own.
os.environ["RUBRICATOR_GENERATOR"] = os.environ["RUBRICATOR_HOME"] + "/no-generator"
for name in ("DATABASE_URL", "CELERY_BROKER_URL", "RUBRICATOR_LEARNING", "RUBRICATOR_SECRET_KEY"):
    os.environ.pop(name, None)
# Only a database that is named for the tests is used by them.
if url := os.environ.get("RUBRICATOR_TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = url
# The tests start many processes, and each would otherwise compile the product again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Playwright keeps an event loop in the main thread, which Django would take for asynchronous code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
# Several test processes share the cores, and torch's threads would spin waiting for each other.
os.environ["OMP_NUM_THREADS"] = "1"


def pytest_addoption(parser):
    parser.addoption("--team", action="store_true", help="only the tests marked team, and those that use the database")
