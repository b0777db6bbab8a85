"""The check that fails a test for what the product logs."""

import subprocess
import sys
from pathlib import Path

import django
import pytest

from annotator.jobs import queue, runner
from tests.helpers import write_files
from tests.logs import Log, faults

_INFO = "2026-01-05 10:00:00,001 INFO [7] annotator.jobs.runner: Job 1 (import in p, attempt 1) is done after 0.1 s\n"
_RESTART = "2026-01-05 10:00:00,002 WARNING [6] x: The ml worker stopped with code 1. Starting it again.\n"
_CRASH = 'Traceback (most recent call last):\n  File "worker.py", line 1\nKeyError: 1\n'
_500 = "2026-01-05 10:00:00,003 ERROR [8] django.request: Internal Server Error: /p/study/agreement/\n"
_GUNICORN = "[2026-01-05 10:00:00 +0000] [5] [ERROR] Worker (pid:8) was sent SIGKILL! Perhaps out of memory?\n"


@pytest.mark.parametrize("fault", [_RESTART, _CRASH, _500, _500 + _CRASH, _GUNICORN])
def test_a_restart_a_traceback_and_an_error_are_faults(fault):
    assert faults(_INFO + fault + _INFO) == [fault]


def test_a_declared_restart_does_not_hide_the_crash_after_it():
    assert faults(_RESTART + _CRASH + _500 + _CRASH, ["ml worker stopped", "/agreement/"]) == [_CRASH]


_TESTS = """
import logging
import pytest
from tests.installation import Installation

def test_quiet():
    logging.getLogger("annotator").warning("Slow")

def test_job_in_this_process():
    logging.getLogger("annotator.jobs.runner").error("Job 1 failed")

def test_another_process(tmp_path):
    installation = Installation(tmp_path)
    installation.command = "PYTHON"
    installation.start("-c", "1 / 0").wait(60)

@pytest.mark.allow_log("Job 1 failed")
def test_declared():
    test_job_in_this_process()
"""


def test_a_test_fails_for_a_fault_that_it_does_not_declare(tmp_path):
    write_files(tmp_path, {"pytest.ini": "", "test_it.py": _TESTS.replace("PYTHON", sys.executable)})
    command = [sys.executable, "-m", "pytest", "-v", "--disable-plugin-autoload", "-p", "tests.log_check", tmp_path]
    said = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=120).stdout
    assert "test_job_in_this_process FAILED" in said and "test_another_process FAILED" in said
    assert "2 failed, 2 passed" in said and "ZeroDivisionError" in said


@pytest.mark.allow_log("failed")
def test_a_job_that_crashes_in_this_process_is_seen(project):
    # As any test does that makes a WSGI application. It replaces the log's handlers.
    django.setup()
    job = queue.enqueue(project, "import")
    runner.run(job.pk)
    assert f"Job {job.pk} (import in study, attempt 1) failed" in faults(Log.all[0].text())[-1]
