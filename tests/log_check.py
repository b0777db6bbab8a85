"""A pytest plugin that fails a test if any server, worker or command, or this process, logs a fault during it.

A test that causes one on purpose says so with `@pytest.mark.allow_log("a regular expression", …)`.
"""

import logging.config

import pytest
from django.conf import settings

from tests.logs import Log, faults


@pytest.hookimpl(trylast=True)
def pytest_configure(config):
    """Last, so that Django is set up. The handler goes into the settings, where a further `setup` finds it again."""
    config.addinivalue_line("markers", "allow_log(*patterns): the faults in the log that the test causes on purpose")
    handler = {"class": "logging.FileHandler", "filename": Log().file.name, "formatter": "plain"}
    settings.LOGGING["handlers"]["check"] = handler | {"encoding": "utf-8", "errors": "backslashreplace"}
    settings.LOGGING["root"]["handlers"].append("check")
    logging.config.dictConfig(settings.LOGGING)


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
