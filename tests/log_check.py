"""A pytest plugin that fails a test if any server, worker or command, or this process, logs a fault during it.

A test that causes one on purpose says so with `@pytest.mark.allow_log("a regular expression", …)`.
"""

import logging

import pytest

from tests.logs import Log, faults


@pytest.hookimpl(trylast=True)
def pytest_configure(config):
    """Last, since setting Django up replaces the handlers."""
    config.addinivalue_line("markers", "allow_log(*patterns): the faults in the log that the test causes on purpose")
    handler = logging.FileHandler(Log().file.name, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)


def _checked(item, phase):
    try:
        result = yield
    finally:
        text = "".join(log.unchecked() for log in Log.all)
        item.add_report_section(phase, "product log", text)
    allowed = [pattern for marker in item.iter_markers("allow_log") for pattern in marker.args]
    if found := faults(text, allowed):
        pytest.fail("The log has faults that the test doesn't declare:\n\n" + "\n".join(found), pytrace=False)
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    return (yield from _checked(item, "setup"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    return (yield from _checked(item, "call"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item):
    return (yield from _checked(item, "teardown"))
