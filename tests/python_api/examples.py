"""Runs the examples of docs/python.md."""

import doctest
import re
from pathlib import Path

import rubricator

PAGE = Path(__file__).parents[2] / "docs" / "python.md"
# The sections whose examples need the `rubricator` command or a server.
MODELS, SERVER = "Models", "A server"


def sections():
    parts = re.split(r"^## (.*)\n", PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def blocks(heading, language):
    return re.findall(rf"^```{language}\n(.*?)^```", sections()[heading], flags=re.MULTILINE | re.DOTALL)


def run_examples(headings, **names):
    source = "\n".join(block for heading in headings for block in blocks(heading, "pycon"))
    examples = doctest.DocTestParser().get_doctest(source, {"rubricator": rubricator, **names}, PAGE.name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(examples)
    assert attempted and not failed
