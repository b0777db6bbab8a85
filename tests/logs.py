"""What the product logs, and which of it is a fault. `log_check.py` fails the test during which one is logged."""

import re
import tempfile

_TRACEBACK = "Traceback (most recent call last):"
# The product's lines and gunicorn's start with the date.
_DATED = re.compile(r"\[?\d{4}-\d\d-\d\d \d\d:")
_ERROR = re.compile(_DATED.pattern + r"\S+ (\S+ \[\d+\] \[)?(ERROR|CRITICAL)\b")
_CRASH = re.compile(f"{re.escape(_TRACEBACK)}|Fatal Python error|Starting it again|lost its worker")
# Tests ask for the health of servers that are still starting.
_UNWELL = "Service Unavailable: /health/"


class Log:
    """A file that processes append their stderr to. It is outside any home, whose disk a test may fill."""

    all = []

    def __init__(self):
        self.file, self._checked = tempfile.NamedTemporaryFile("ab", buffering=0, suffix=".log"), 0  # noqa: SIM115
        Log.all.append(self)

    def text(self):
        return self._read(0).decode(errors="replace")

    def unchecked(self):
        """The whole lines that have come since the last call."""
        new = self._read(self._checked)
        new = new[: new.rfind(b"\n") + 1]
        self._checked += len(new)
        return new.decode(errors="replace")

    def _read(self, start):
        with open(self.file.name, "rb") as file:  # noqa: PTH123
            file.seek(start)
            return file.read()


def faults(text, allowed=()):
    """The entries that tell of a traceback, a restart or an error (as every 500 is), and match no allowed pattern."""
    return [
        entry
        for entry in _entries(text)
        if (_ERROR.match(entry) or _CRASH.search(entry))
        and not any(re.search(pattern, entry) for pattern in (_UNWELL, *allowed))
    ]


def _entries(text):
    """A traceback belongs to the error before it. After any other line it is a crash of its own."""
    entries = [""]
    for line in text.splitlines(keepends=True):
        is_crash = line.startswith(_TRACEBACK) and not (_ERROR.match(entries[-1]) or _TRACEBACK in entries[-1])
        if _DATED.match(line) or is_crash:
            entries.append("")
        entries[-1] += line
    return entries
