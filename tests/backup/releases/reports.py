"""What the commands say of a project. Every release is asked in the same way."""

import io
import json

from django.core.management import call_command

PASSWORD = "only for this fixture"


def run(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


def reported(slug, scratch):
    def written(*arguments):
        run(*arguments, "--out", scratch / "out.jsonl")
        return [json.loads(line) for line in (scratch / "out.jsonl").read_text(encoding="utf-8").splitlines()]

    origins = ["gold", "model", "first annotator", *(f"Model-labelled {letter}" for letter in "ABC")]
    found = {origin: written("export", slug, "--format", "jsonl", "--from", origin) for origin in origins}
    found["agreement"] = json.loads(run("agreement", slug, "--json"))
    found["scores"] = json.loads(run("evaluate", slug, "--split", "test", "--json"))
    return found
