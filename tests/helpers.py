"""Short ways to write marked text, and to do what users do."""

import json
import tempfile
from pathlib import Path

from django.utils import timezone

from annotator.actions import annotating, planning
from annotator.actions.assignments import NothingToDo, assign_next
from annotator.actions.importing.pipeline import ImportOptions, import_files
from annotator.corpus.formats import reading, writing
from annotator.corpus.formats.choices import Choices
from annotator.corpus.markup import Link, Markup, Span
from annotator.corpus.scheme_file import read_scheme
from annotator.jobs import runner
from annotator.models import Job, Project, Round, Worker
from annotator.schemes import FOLDER, built_in

SCHEME = built_in("problem-solving")
DEMO = FOLDER / "problem-solving"
OPEN_SCHEME_FILE = Path(__file__).parent / "cases" / "open-scheme.toml"
OPEN_SCHEME = read_scheme(OPEN_SCHEME_FILE.read_text(encoding="utf-8"))

PARSER = "//The parser//RR //fails//S* //on tweets//CL .\nWe propose \\\\a new parser\\\\ ."
PLAIN = "The parser fails on tweets .\nWe propose a new parser ."


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read_path(path, scheme=SCHEME, format="", left_out=None, **choices):
    """`left_out` is a dict to fill with what could not be kept."""
    with tempfile.TemporaryDirectory() as scratch:
        intake = reading.gather([path], format, Path(scratch), Choices(**choices))
        records = list(intake.records(scheme or intake.scheme()))
    if left_out is not None:
        left_out.update(intake.ledger.left_out)
    return records


def read(files, scheme=SCHEME, format="", **options):
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        path = Path(folder) / next(iter(files)) if len(files) == 1 else Path(folder)
        return read_path(path, scheme, format, **options)


def json_lines(*objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


def inline(body):
    return read({"x.txt": f"x S-1\n{body}\n"})[0]


def written(records, format, scheme=SCHEME):
    """The file's text, or for brat each file's by name; and the losses."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out"
        _, losses = writing.write(records, scheme, format, out)
        if format != "brat":
            return out.read_bytes().decode(), losses
        files = [path for path in out.rglob("*") if path.is_file()]
        return {path.relative_to(out).as_posix(): path.read_bytes().decode() for path in files}, losses


def round_trip(records, format, scheme=SCHEME):
    content, _ = written(records, format, scheme)
    return read(content if format == "brat" else {"out": content}, scheme, format)


def markup(*spans, links=()):
    """Spans as (label, start, end, …), and links as (type, source's place, target's place)."""
    return Markup(
        spans=tuple(
            Span(f"s{at}", label, tuple(zip(edges[::2], edges[1::2], strict=True)))
            for at, (label, *edges) in enumerate(spans)
        ),
        links=tuple(Link(f"l{at}", type, f"s{a}", f"s{b}") for at, (type, a, b) in enumerate(links)),
    )


def content_of(marks):
    """Markup without its ids, order and origins."""
    spans = marks.spans_by_id()
    return (
        sorted((span.key, sorted(span.attributes.items()), span.note, repr(span.references)) for span in marks.spans),
        sorted(
            (link.type, spans[link.source].key, spans[link.target].key, link.note, sorted(link.attributes.items()))
            for link in marks.links
        ),
    )


def words_of(record):
    return [(span.label, record.text.quote(span.fragments)) for span in record.markup.spans]


def load(project, files, **options):
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_files(Path(folder), files) / name for name in files]
        return import_files(project, paths, ImportOptions(**options), runner.Work())


def corpus(*bodies, first=1):
    return {"corpus.txt": "".join(f"paper{at} S-1\n{body}\n\n" for at, body in enumerate(bodies, first))}


def pool(project, size, first=1):
    """Unmarked contexts on which the markup of PARSER fits."""
    return load(project, corpus(*(f"{PLAIN} {at}" for at in range(first, first + size)), first=first))


def plan(project, people=(), round=None, **settings):
    round = round or project.rounds.get(kind=Round.Kind.MAIN)
    for name, value in settings.items():
        setattr(round, name, value)
    planning.save_round(round, list(people))
    return round


def submit(annotation, marks=None):
    annotation.refresh_from_db(fields=["version"])
    annotating.submit(annotation, annotating.Save(Markup() if marks is None else marks, annotation.version))
    return annotation


def work_through(project, *people, marks=None):
    """They take turns until nobody has anything left. Returns the contexts that each got, in order."""
    got, working = {person: [] for person in people}, list(people)
    while working:
        for person in list(working):
            try:
                got[person].append(submit(assign_next(project, person), marks).context_id)
            except NothingToDo:
                working.remove(person)
    return got


def run_jobs():
    """Do what the workers would, with their own code."""
    while job := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
        runner.run(job.pk)


def enlist(queue, **state):
    """The row of a worker that is alive."""
    usual = {"host": "here", "process": 1, "started": timezone.now(), "seen": timezone.now(), "reaches_broker": True}
    return Worker.objects.create(queue=queue, **usual | state)


def fresh(project):
    return Project.objects.get(pk=project.pk)
