"""The checks of the server and of the editor, to be held against each other."""

import subprocess
from pathlib import Path

import msgspec

from annotator.corpus.hints import hints
from annotator.corpus.validation import validate
from annotator.corpus.violations import Violation


def run_script(name, given):
    command = ["node", Path(__file__).parent / "js" / name]
    return subprocess.run(
        command, input=msgspec.json.encode(given), capture_output=True, check=True, timeout=120
    ).stdout


def described(text):
    return {"text": text.content, "sentences": text.sentences, "tokens": text.tokens}


def on_the_server(marks, text, scheme):
    return validate(marks, text, scheme) + hints(marks, text, scheme)


def in_the_browser(contexts, scheme):
    given = {"scheme": scheme, "contexts": [described(text) | {"markup": marks} for marks, text in contexts]}
    return msgspec.json.decode(run_script("run-checks.js", given), type=list[list[Violation]])
