"""A project with one of everything, so that any route can be tried on real objects."""

import re
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from msgspec.structs import replace

from annotator.actions import adjudication, annotating
from annotator.actions.accounts import issue_token
from annotator.actions.assignments import assign_next
from annotator.actions.file_jobs import start_export, start_import
from annotator.actions.importing.pipeline import ImportOptions
from annotator.actions.members import invite
from annotator.actions.password_resets import make_reset_link
from annotator.actions.projects import create_project
from annotator.actions.releases import make_release
from annotator.actions.schemes import add_example, add_version
from annotator.corpus.adjudication import Decision
from annotator.corpus.release.contents import ReleaseOptions
from annotator.corpus.scheme import IdealLink
from annotator.jobs.queue import enqueue
from annotator.jobs.runner import Work
from annotator.models import Role, Round, User
from annotator.papers.map.findings import Finding, Mark
from annotator.papers.map.rows import new_row
from annotator.queries.adjudication import case_of
from annotator.queries.submissions import Selection
from mlbackend.actions.current_model import add_model
from mlbackend.models import Doubt, TrainedModel
from mlbackend.selection.mistakes import ProbableMistake
from tests.helpers import PARSER, SCHEME, corpus, enlist, inline, load, plan, pool, run_jobs, submit
from tests.papers import as_uploads, load_papers, upload_papers

# What an address names, by the part of it before the parameter.
_NAMED_AFTER = {
    "accounts": "account",
    "annotate": "draft",
    "annotations": "draft",
    "contexts": "disputed",
    "disputes": "dispute",
    "files": "uploaded paper",
    "invitations": "invitation",
    "jobs": "finished job",
    "join": "invitation code",
    "map": "map row",
    "members": "account",
    "models": "model",
    "paper-uploads": "upload",
    "papers": "paper",
    "plan": "pilot",
    "questions": "question",
    "releases": "release",
    "reset": "reset code",
    "rounds": "pilot",
    "rubric": "scheme",
    "schemes": "scheme",
    "tokens": "token",
    "work": "submitted",
}


@dataclass
class Study:
    project: object
    people: dict
    ids: dict

    def arguments(self, path, **named):
        """For a route's or an OpenAPI path. `named` says which of `ids` a parameter is, where it isn't the usual."""
        found = {}
        for before, name in re.findall(r"([\w-]+)[/.][<{](?:\w+:)?(\w+)[>}]", path):
            key = named.get(name) or (name if name in self.ids else _NAMED_AFTER.get(before))
            if key:
                found[name] = self.ids[key]
        return found


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def build_study(project, lead, enrol):
    people = {
        "administrator": User.objects.get(is_superuser=True),
        "lead": lead,
        "adjudicator": enrol("adjudicator", Role.ADJUDICATOR),
        "annotator": enrol("annotator"),
        "author": enrol("author"),
        "leaver": enrol("leaver", Role.LEAD),
        "outsider": User.objects.create_user("outsider", password="-"),
    }
    project.members.filter(user=people["leaver"]).update(active=False)
    create_project("Elsewhere", SCHEME, people["outsider"])
    issue_token(lead, "a script")
    invitation = invite(project, Role.ANNOTATOR, lead)
    forgetful = enrol("forgetful")
    add_version(project, replace(SCHEME, ideal=(IdealLink("solved-by", "SIGNAL", "SOLUTION"),)), lead, "")
    ids = {
        "slug": project.slug,
        "kind": "pilot",
        "extension": "csv",
        "scheme": add_example(project, "ROOT", "[It](ROOT) leaks.", lead).number,
        "token": lead.tokens.latest("pk").pk,
        "invitation": invitation.pk,
        "invitation code": invitation.code,
        "account": forgetful.pk,
        "member": forgetful.memberships.get().pk,
        "reset code": make_reset_link(forgetful, lead).path.split("/")[-2],
    }
    ids |= _work(project, people)
    ids |= _files(project, lead)
    for queue in ("default", "ml"):
        enlist(queue, seen=timezone.now() + timedelta(hours=1))
    return Study(project, people, ids | _learning(project, ids["disputed"]))


def _work(project, people):
    author, marks = people["author"], inline(PARSER).markup
    load(project, corpus(PARSER), annotator="author")
    load(project, corpus(PARSER.replace("//on tweets//CL", "on tweets")), annotator="annotator")
    disputed = project.contexts.get()
    (dispute,) = case_of(disputed).merge.disputes
    adjudication.decide(disputed, dispute.id, Decision(dispute.options[0].key))
    load(project, corpus(PARSER, PARSER, first=2), gold=True)
    pool(project, 6, first=4)
    training = plan(project, round=Round(project=project, name="Training", kind="training", size=1), people=[author])
    trained = submit(assign_next(project, author), marks)
    draft = assign_next(project, author)
    pilot = plan(project, round=Round(project=project, name="Pilot", kind="pilot", size=1, is_open=False))
    return {
        "disputed": disputed.pk,
        "dispute": dispute.id,
        "revisions": case_of(disputed).revisions,
        "submitted": disputed.annotations.get(user=author).pk,
        "training": training.pk,
        "pilot": pilot.pk,
        "trained": trained.pk,
        "draft": draft.pk,
        "question": annotating.ask(draft, "Is this a problem?", (0, 3)).pk,
    }


def _files(project, lead):
    export = start_export(Selection(project), "jsonl", lead)
    unknown_label = as_uploads({"a.txt": "It leaks.", "a.ann": "T1\tThing 0 2\tIt\n"})
    asking = start_import(project, unknown_label, ImportOptions(), lead)
    upload = upload_papers(project, lead, {"a.txt": "The pump leaks."})
    run_jobs()
    load_papers(project, {"b.txt": "The valve sticks. We propose a seal."})
    return {
        "finished job": export.pk,
        "asking job": asking.pk,
        "upload": upload.pk,
        "uploaded paper": upload.files.get().pk,
        "paper": project.papers.get().pk,
        "release": make_release(project, ReleaseOptions("v1"), lead, Work()).pk,
        "pasted": enqueue(project, "pasted-essay", lead, text="It leaks.").pk,
        "waiting job": start_export(Selection(project), "bio", lead).pk,
    }


def _learning(project, doubted):
    """Rows only: no request opens a model's files."""
    model = TrainedModel(
        project=project, learner="crf", linker="logistic", scheme=project.scheme_version, data_version=0, contexts=3,
        seconds=1,
    )  # fmt: skip
    add_model(model, as_current=True)
    finding = Finding(Mark("SIGNAL", "sticks", 10, 16, 0.9), [], [], "The valve sticks.", 0, 0, (0, 2))
    (row := new_row(project.papers.get(), finding, model.number)).save()
    suspicions = [ProbableMistake("extra", 2, ("ROOT", ((0, 10),)))]
    Doubt.objects.create(project=project, context_id=doubted, score=1, suspicions=suspicions, last_revision=2**40)
    return {"model": model.number, "map row": row.pk}
