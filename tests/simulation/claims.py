"""What the product says, checked against the study's record and against what it really does."""

import hashlib
import io
import re
import zipfile
from collections import Counter

import msgspec

from annotator.corpus.markup import Markup
from annotator.models import Annotation, Job
from annotator.queries.search import SearchFilters, search
from tests.helpers import content_of
from tests.simulation.dealing import deal_everything
from tests.simulation.marks import breaks_a_rule
from tests.simulation.pages import listed_contexts, number_before, said


def gist(markup):
    return content_of(markup), {name: answer.value for name, answer in markup.answers.items()}


def check_stored_work(project, record):
    """Nothing is lost, and nothing changes but by someone's doing."""
    stored = Annotation.objects.filter(project=project).select_related("context", "user", "revision")
    found = {(one.context.key, one.user.username): one for one in stored}
    submitted = {at: one.revision.markup for at, one in found.items() if one.state == "submitted" and not one.practice}
    assert {at: gist(one) for at, one in submitted.items()} == {at: gist(one) for at, one in record.submitted.items()}
    for at, draft in record.drafts.items():
        assert gist(found[at].markup) == gist(draft), f"The draft of {at} has changed."
    gold = dict(project.contexts.filter(gold__isnull=False).values_list("key", "gold__markup"))
    assert {key: gist(one) for key, one in gold.items()} == {key: gist(one) for key, one in record.gold.items()}


def check_work_to_go(project, record, lead):
    """Returns what could be dealt."""
    dealt, figures = deal_everything(project, record.roles), lead.call("get", "api-overview").json()
    assert {one["id"]: one["left"] for one in figures["rounds"] if one["left"]} == dealt.by_round

    rounds = {one["id"]: one for one in figures["rounds"]}
    for key, round in project.contexts.exclude(key__in=record.marked | dealt.contexts).values_list("key", "round"):
        # Nobody can be given it, so the lead must be told.
        is_told = rounds[round]["unplaced"] if rounds[round]["is_open"] else rounds[round]["kind"] == "main"
        assert is_told, f"{key} is stranded."
        dealt.stranded.add(key)

    unsettled = {key for key in record.marked - set(record.gold) if len(record.submissions(key)) > 1}
    assert figures["awaiting"] == len(unsettled - dealt.awaited)
    assert figures["incomplete"] == len(unsettled & dealt.awaited)
    return dealt


def check_overview(page, dealt):
    assert number_before("annotations? to go", page) == dealt.by_round.total()
    assert set(re.findall(r"(lead|\w+ \d) did not reach the pass mark", said(page))) == dealt.locked_out
    assert not ((dealt.stranded or dealt.by_round) and "All planned work is in" in page)


def _flags_are_pending():
    return Job.objects.filter(kind="reindex", state="queued").exists()


def check_flags(project, record):
    if not _flags_are_pending():
        assert set(search(project, SearchFilters(flag="rule")).values_list("key", flat=True)) == record.flagged(
            record.rules
        )


def check_browse(visitor, record):
    visitor.read("browse")
    page = visitor.read("browse", flag="rule")
    assert ("still being checked" in page) == _flags_are_pending()
    assert _flags_are_pending() or listed_contexts(page) == record.flagged(record.rules)


def check_release(content, record):
    """Its gold is what was settled, and its card describes its files."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {name.partition("/")[2]: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
    sums = dict(reversed(line.split("  ")) for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}

    card, gold = files["README.md"].decode(), dict(_markups(files, "gold"))
    assert {key: gist(one) for key, one in gold.items()} == {key: gist(one) for key, one in record.released.items()}
    theirs = sorted((key, repr(gist(one))) for key, one in _markups(files, "annotations"))
    assert theirs == sorted((key, repr(gist(one))) for (key, _), one in record.submitted.items())

    totals = {row[0]: int(row[1]) for row in re.findall(r"^\| *([^|]+?) *\|.*\| *(\d+) *\|$", card, re.MULTILINE)}
    counts = Counter(f"{span.label} spans" for markup in gold.values() for span in markup.spans)
    counts["solved-by links"] = sum(link.type == "solved-by" for markup in gold.values() for link in markup.links)
    assert {name: totals[name] for name in (*counts, "Contexts")} == {**counts, "Contexts": len(gold)}
    assert sum(map(int, re.findall(r"^- (\d+) contexts?:", card, re.MULTILINE))) == len(gold)

    origins = list(map(msgspec.json.decode, files["provenance.jsonl"].splitlines()))
    assert {one["id"] for one in origins if one["gold"]} == set(gold)
    splits = {one["id"]: one["split"] for one in origins}
    moved = sum(record.splits.get(key, split) != split for key, split in splits.items())
    assert sum(map(int, re.findall(r"(\d+) contexts? moved to another split", card))) == moved
    record.splits = splits

    breaking = {key for key, markup in gold.items() if breaks_a_rule(markup, record.rules)}
    listed = map(msgspec.json.decode, files.get("rule-breaks.jsonl", b"").splitlines())
    assert {one["id"] for one in listed if one["part"].startswith("gold/")} == breaking
    assert sum(map(int, re.findall(r"is kept in (\d+) contexts? in `gold/`", card))) == len(breaking)
    assert re.search(rf"(scheme version|is version) {len(record.versions)}\b", card)
    assert not any(name.encode() in content for name in record.roles if name != "lead" for content in files.values())


def _markups(files, folder):
    for name, content in files.items():
        if re.fullmatch(rf"{folder}/[\w-]+\.jsonl", name):
            for line in map(msgspec.json.decode, content.splitlines()):
                if "markup" in line:
                    yield line["id"], msgspec.convert(line["markup"], Markup)
