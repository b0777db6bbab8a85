"""A lead, two adjudicators and four annotators, who act in any order. A new action of a study becomes a rule here."""

import random
import re
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta

import msgspec
from django.db import connection
from django.db.models import F
from django.utils.encoding import force_str
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from annotator.actions.assignments import expire_leases
from annotator.actions.members import invite
from annotator.actions.projects import create_project
from annotator.corpus.errors import InputError
from annotator.corpus.markup import Markup, as_accepted
from annotator.corpus.scheme_file import write_scheme
from annotator.models import AdjudicationLease, Annotation, Assignment, Role, User
from mlbackend.actions import loop
from mlbackend.actions.current_model import change_learning
from mlbackend.queries.learning import models_of
from tests.helpers import enlist, fresh, load, run_jobs
from tests.simulation import claims
from tests.simulation.marks import RULES, WAYS, as_read, breaks_a_rule, inline_of, key_of, marks_of, scheme_with
from tests.simulation.pages import Visitor, form_on, listed_contexts, number_before, project_pages, tinted
from tests.simulation.record import Record
from tests.study import undone

ANNOTATORS = [f"annotator {number}" for number in range(1, 5)]
ADJUDICATORS = ["adjudicator 1", "adjudicator 2"]
INTERRUPTERS = ["colleague", "annotator", "lead"]
# They fit one page of Browse.
MOST_CONTEXTS = 14

# Which of the things that there are at that moment.
picks = st.integers(0, 59)
ways = st.sampled_from(WAYS)
workers = st.sampled_from([*ANNOTATORS, *ANNOTATORS[:3], "lead"])
adjudicators = st.sampled_from(ADJUDICATORS)
groups = st.one_of(st.just([]), st.lists(st.sampled_from([*ANNOTATORS, "lead"]), min_size=1, max_size=3, unique=True))
overlaps = st.fixed_dictionaries(
    {
        "core_percent": st.sampled_from([0, 50, 0, 100]),
        "shared_percent": st.sampled_from([50, 0, 30, 100]),
        "shared_among": st.sampled_from([2, 3]),
        "check_percent": st.sampled_from([0, 40]),
    }
).map(lambda plan: plan | {"shared_percent": min(plan["shared_percent"], 100 - plan["core_percent"])})


def one_of(things, pick):
    things = list(things)
    return things[pick % len(things)] if things else None


class Study(RuleBasedStateMachine):
    # Over all the studies of a run: the steps that were checked, and what came about in them.
    seen = Counter()
    # Each role with each of its pages, and how many of them are read after a step, if not all.
    pages, pages_a_step = None, 0

    def __init__(self):
        super().__init__()
        self.exits, self.has_changed, self.dealt = ExitStack(), True, None
        self.exits.enter_context(undone())
        self.exits.enter_context(connection.execute_wrapper(self.note_writes))
        User.objects.create_user("administrator", password="-", is_superuser=True)
        users = [User.objects.create_user(name, password="-") for name in ("lead", *ADJUDICATORS, *ANNOTATORS)]
        self.project = create_project("Study", scheme_with(()), users[0])
        self.people = {user.username: Visitor(user, self.project) for user in users}
        self.lead, self.record = self.people["lead"], Record({"lead": "lead"})
        # By adjudicator: the context that they have on their screen, and its page as they got it.
        self.screens, self.texts = {}, 0
        for queue in ("default", "ml"):
            enlist(queue)
        change_learning(self.project, learner="crf", linker="logistic", automatic=False, blind_percent=30)
        Study.pages = Study.pages or project_pages(self.lead)

    def note_writes(self, execute, sql, *rest):
        # psycopg2 sends a batch of statements as bytes.
        self.has_changed |= not force_str(sql).startswith(("SELECT", "SAVEPOINT", "RELEASE", "ROLLBACK"))
        return execute(sql, *rest)

    def teardown(self):
        self.exits.close()
        self.seen["studies"] += bool(self.texts)

    @initialize(
        overlap=overlaps, annotators=st.integers(2, 3), head_start=st.lists(ways, min_size=2, max_size=12), seed=picks
    )
    def begin(self, overlap, annotators, head_start, seed):
        # Hypothesis would otherwise begin with a study that takes its first rule at every step.
        assume(len(set(head_start)) > 1)
        random.seed(f"{seed} {head_start}")
        for name in (*ADJUDICATORS, *ANNOTATORS[:annotators]):
            self.join(name)
        self.import_texts(7)
        self.import_marks(range(8, 11), "whole", None)
        self.change_round(0, overlap, [], is_open=True, size=1, tie=None)
        if random.random() < 0.4:
            self.a_model_arrives()
        for at, way in enumerate(head_start):
            self.mark_the_next(ANNOTATORS[at % annotators], way)

    def contexts(self):
        return self.project.contexts.order_by("pk")

    # People

    @rule(name=st.sampled_from(ANNOTATORS))
    def join(self, name):
        role = name.split()[0]
        has_left = self.project.members.filter(user__username=name, active=False).exists()
        visitor = self.people[name]
        assert visitor.press("join", invite(self.project, Role(role), self.lead.user).code) != has_left
        if not has_left:
            self.record.roles.setdefault(name, role)

    @rule(name=st.sampled_from([*ANNOTATORS, ADJUDICATORS[1]]))
    def leave_or_come_back(self, name):
        if member := self.project.members.filter(user__username=name).first():
            leaving = {"remove": "yes"} if name in self.record.roles else {}
            assert self.lead.press("update-member", member=member.pk, role=member.role, **leaving)
            if not self.record.roles.pop(name, None):
                self.record.roles[name] = member.role

    @rule(hours=st.sampled_from([49, 24]))
    def time_passes(self, hours):
        ago = timedelta(hours=hours)
        Assignment.objects.update(expires=F("expires") - ago)
        AdjudicationLease.objects.update(expires=F("expires") - ago)
        Annotation.objects.update(updated=F("updated") - ago)
        self.project.rounds.update(changed=F("changed") - ago)
        expire_leases()

    # The plan

    def ids_of(self, names):
        return [self.people[name].user.pk for name in names if name in self.record.roles]

    @precondition(lambda self: self.project.rounds.count() < 4)
    @rule(kind=st.sampled_from(["pilot", "training"]), size=st.integers(1, 3), overlap=overlaps, names=groups)
    def add_round(self, kind, size, overlap, names):
        name = f"Round {self.project.rounds.latest('pk').pk}"
        settings = {"name": name, "size": size, "pass_mark": 0.9, "people": self.ids_of(names), "is_open": "on"}
        self.seen[f"{kind} rounds"] += self.lead.press("new-round", kind, **settings, **overlap)

    @rule(pick=picks, overlap=overlaps, names=groups, is_open=st.integers(0, 3).map(lambda n: n < 3),
          size=st.integers(1, 4), tie=st.none() | picks)  # fmt: skip
    def change_round(self, pick, overlap, names, is_open, size, tie):
        round = one_of(self.project.rounds.order_by("pk"), pick)
        settings = {"name": round.name, "size": size, "pass_mark": 0.9, "people": self.ids_of(names), **overlap}
        if tie is not None:
            settings["scheme"] = one_of(self.project.schemes.order_by("pk").values_list("pk", flat=True), tie)
        self.lead.press("round", round.pk, **settings, **({"is_open": "on"} if is_open else {}))

    @precondition(lambda self: self.project.rounds.count() > 1)
    @rule(pick=picks)
    def close_open_or_delete_round(self, pick):
        round = one_of(self.project.rounds.exclude(kind="main").order_by("pk"), pick)
        if pick % 3:
            answer = self.lead.call("patch", "api-round", round.pk, is_open=not round.is_open)
            assert answer.status_code == 200 or not round.is_open, "A round can always be closed."
        else:
            is_offered = bool(form_on(self.lead.read("round", round.pk), self.lead.url("delete-round", round.pk))[1])
            assert self.lead.press("delete-round", round.pk) == is_offered

    @precondition(lambda self: self.project.rounds.filter(kind="training").exists())
    @rule(name=st.sampled_from(ANNOTATORS), pick=picks)
    def let_through(self, name, pick):
        round = one_of(self.project.rounds.filter(kind="training").order_by("pk"), pick)
        answer = self.lead.call("post", "api-waive", round.pk, person=name)
        assert (answer.status_code == 204) == (name in self.record.roles)

    # The rubric

    @rule(switch=st.sampled_from(RULES), waits=st.booleans())
    def change_rubric(self, switch, waits):
        rules = self.record.rules ^ {switch}
        toml = write_scheme(scheme_with(rules, fresh(self.project).scheme))
        promise = self.lead.call("post", "api-scheme-impact", toml=toml).json()
        assert promise["flagged"] == len(self.record.flagged(rules))
        form = {"toml": toml, "based_on": len(self.record.versions)}
        if not self.lead.press("edit-scheme", **form):
            assert promise["breaking"] and number_before("contexts? in all", self.lead.last.text) == promise["flagged"]
            assert self.lead.press("edit-scheme", **form, accept_breaks="on")
            self.seen["rubric changes that break work"] += 1
        self.record.versions.append(rules)
        if waits:
            run_jobs()

    # Files

    @rule(more=st.integers(0, 2))
    def import_texts(self, more):
        """The whole file comes in again, with some new texts at its end."""
        self.texts = min(max(self.texts, self.contexts().count()) + more, MOST_CONTEXTS)
        load(fresh(self.project), {"texts.txt": "".join(inline_of(n, None) for n in range(1, self.texts + 1))})

    @rule(
        numbers=st.lists(st.integers(1, 9), min_size=1, max_size=3, unique=True),
        way=st.sampled_from(WAYS[:-1]),
        owner=st.sampled_from([None, "earlier work", ANNOTATORS[0]]),
    )
    def import_marks(self, numbers, way, owner):
        """As gold, under a name that nobody has claimed, or as the work of someone in the study."""
        files = {"marks.txt": "".join(inline_of(number, way) for number in numbers)}
        try:
            load(fresh(self.project), files, **({"annotator": owner} if owner else {"gold": True}))
        except InputError as refusal:
            assert "as practice" in str(refusal)
            return
        for key, text in self.contexts().filter(key__in=map(key_of, numbers)).values_list("key", "content"):
            if owner:
                self.record.submitted[key, owner] = marks_of(text, way)
            else:
                self.record.gold[key] = marks_of(text, way)

    # Annotating

    def next_for(self, name):
        return name in self.record.roles and self.people[name].call("post", "api-next").json()["next"]

    def save(self, name, item, markup, *, submits):
        assert not (item["blind"] and item["suggestion"])
        at, rules = (item["context"]["id"], name), self.record.versions[item["scheme_version"] - 1]
        method, route = ("post", "api-submit") if submits else ("put", "api-draft")
        body = {"markup": msgspec.to_builtins(markup), "base_version": item["version"]}
        is_taken = self.people[name].call(method, route, item["id"], **body).status_code == 200
        assert is_taken != (submits and breaks_a_rule(markup, rules))
        if is_taken and submits:
            self.record.drafts.pop(at, None)
            self.seen["submissions"] += 1
            if not Annotation.objects.get(pk=item["id"]).practice:
                self.record.submitted[at] = markup
        elif is_taken and markup != self.record.submitted.get(at):
            self.record.drafts[at] = markup
        elif is_taken:
            self.record.drafts.pop(at, None)
        return is_taken

    def marks_for(self, item, way):
        """They answer the question where they must."""
        rules = self.record.versions[item["scheme_version"] - 1]
        return marks_of(item["context"]["text"], way, "parsing" * (RULES[0] in rules))

    @rule(name=workers, way=ways)
    def mark_the_next(self, name, way):
        """If the rubric refuses it, they try with less."""
        if item := self.next_for(name):
            tries = [self.marks_for(item, one) for one in (way, "no condition", "unlinked", "empty")]
            if item["suggestion"] and way in WAYS[:3]:
                tries.insert(0, as_accepted(msgspec.convert(item["suggestion"], Markup)))
                self.seen["suggestions accepted"] += 1
            assert any(self.save(name, item, markup, submits=True) for markup in tries)

    @rule(names=st.permutations(ANNOTATORS), way=ways, other=ways)
    def everyone_marks_one(self, names, way, other):
        for name, theirs in zip(names, (way, other, way, way), strict=True):
            self.mark_the_next(name, theirs)

    @rule(name=workers, way=ways)
    def leave_a_draft(self, name, way):
        if item := self.next_for(name):
            self.save(name, item, self.marks_for(item, way), submits=False)

    @rule(name=workers)
    def skip(self, name):
        if item := self.next_for(name):
            answer = self.people[name].call("post", "api-skip", item["id"], reason="Unclear.")
            assert (answer.status_code == 400) == item["training"]

    @rule(name=workers, pick=picks, way=ways, submits=st.booleans())
    def go_back(self, name, pick, way, submits):
        """To revise a submission, or to finish a context that was skipped or whose lease ran out."""
        if earlier := one_of(self.project.annotations.filter(user__username=name).order_by("pk"), pick):
            self.revise(name, earlier, way, submits=submits)

    def revise(self, name, annotation, way, *, submits):
        if name in self.record.roles:
            item = self.people[name].call("get", "api-annotation", annotation.pk).json()
            self.save(name, item, self.marks_for(item, way), submits=submits)

    # Adjudicating

    def look_at(self, name, context):
        self.screens[name] = context, self.people[name].read("context", context.pk)

    def is_looking(self, name):
        """Someone who has no context on their screen takes the one that their colleague has."""
        if name in self.record.roles and name not in self.screens:
            self.look_over_a_shoulder(name, 0)
        return name in self.record.roles

    @precondition(lambda self: self.record.submitted)
    @rule(name=adjudicators, pick=picks, starts=st.booleans())
    def open_a_context(self, name, pick, starts):
        if name in self.record.roles:
            visitor, marked = self.people[name], sorted({key for key, _ in self.record.submitted})
            context = self.contexts().get(key=one_of(marked, pick))
            if starts and visitor.press("adjudicate-next") and (id := re.match(r"/contexts/(\d+)", visitor.last.url)):
                context = self.contexts().get(pk=id[1])
            self.look_at(name, context)

    @precondition(lambda self: self.screens)
    @rule(name=adjudicators, pick=picks)
    def look_over_a_shoulder(self, name, pick):
        """Both then have the same context."""
        if name in self.record.roles:
            self.look_at(name, one_of(self.screens.values(), pick)[0])

    @precondition(lambda self: self.screens)
    @rule(name=adjudicators, choices=st.lists(picks, min_size=1, max_size=5))
    def decide(self, name, choices):
        for pick in choices if self.is_looking(name) else ():
            visitor, (context, page) = self.people[name], self.screens[name]
            options = re.findall(r'<button class="option" name="choice" value="([^"]+)"', page)
            if not options and (decided := one_of(re.findall(r'class="dispute-line[^>]*at=(\w+)"', page), pick)):
                page = visitor.read("context", context.pk, at=decided)
                options = re.findall(r'<button class="option" name="choice" value="([^"]+)"', page)
            if options:
                dispute = re.search(r'dispute current.*?name="dispute" value="([^"]+)"', page, re.DOTALL)[1]
                self.seen["decisions"] += visitor.press(
                    "decide", context.pk, dispute=dispute, choice=one_of(options, pick)
                )
                self.look_at(name, context)

    @precondition(lambda self: self.screens)
    @rule(name=adjudicators, presses=st.integers(1, 2))
    def make_it_gold(self, name, presses):
        """On the page that they have, however old it is by now."""
        if not self.is_looking(name):
            return
        visitor, (context, page) = self.people[name], self.screens[name]
        fields, form = form_on(page, visitor.url("settle", context.pk))
        if not re.search(r"<button(?![^>]*disabled)[^>]*>\s*Make it gold", form):
            return
        is_fresh = form_on(visitor.read("context", context.pk), visitor.url("settle", context.pk))[0] == fields
        golds = context.golds.count()
        is_taken = all([visitor.press("settle", context.pk, **fields) for _ in range(presses)])  # noqa: C419
        assert is_taken or not is_fresh, "The page offered what was then refused."
        assert context.golds.count() <= golds + is_taken
        self.seen["golds settled" if is_taken else "stale confirmations refused"] += 1
        if is_taken:
            gold = self.contexts().get(pk=context.pk).gold.markup
            assert as_read(gold, context.content) == tinted(page), "The gold is not what its adjudicator saw."
            assert not breaks_a_rule(gold, self.record.rules) or context.golds.count() == golds
            self.record.gold[context.key] = gold
        self.look_at(name, context)

    @precondition(lambda self: self.record.submitted)
    @rule(name=adjudicators, pick=picks, choices=st.lists(picks, min_size=4, max_size=4))
    def adjudicate_in_one_go(self, name, pick, choices):
        if name in self.record.roles:
            self.open_a_context(name, pick, starts=True)
            self.decide(name, choices)
            self.make_it_gold(name, 1)

    @precondition(lambda self: self.record.submitted)
    @rule(pick=picks, choices=st.lists(picks, min_size=5, max_size=5), way=ways, by=st.sampled_from(INTERRUPTERS))
    def adjudicate_with_an_interruption(self, pick, choices, way, by):
        """Between her last look at the page and her Enter, someone else changes what it rests on."""
        name, colleague = ADJUDICATORS
        self.open_a_context(name, pick, starts=bool(pick % 2))
        self.decide(name, choices[:4])
        context = self.screens[name][0]
        if by == "colleague" and colleague in self.record.roles:
            self.look_at(colleague, context)
            self.decide(colleague, choices[4:])
        elif by == "lead":
            self.change_rubric(one_of(RULES, choices[4]), waits=True)
        elif author := one_of([who for key, who in self.record.submitted if key == context.key], pick):
            self.revise(author, context.annotations.get(user__username=author), way, submits=True)
        self.make_it_gold(name, 1)

    @precondition(lambda self: self.screens)
    @rule(name=adjudicators, way=ways)
    def edit_the_gold(self, name, way):
        if self.is_looking(name):
            visitor, (context, page) = self.people[name], self.screens[name]
            fields = form_on(page, visitor.url("settle", context.pk))[0]
            markup = marks_of(context.content, way, "parsing" * (RULES[0] in self.record.rules))
            body = {"revisions": list(map(int, fields.get("revision", []))), "fingerprint": fields["fingerprint"][0]}
            answer = visitor.call("put", "api-gold", context.pk, markup=msgspec.to_builtins(markup), **body)
            if answer.status_code < 300:
                assert not breaks_a_rule(markup, self.record.rules) or markup == self.record.gold[context.key]
                self.record.gold[context.key] = markup
            self.look_at(name, context)

    @precondition(lambda self: self.screens)
    @rule(name=adjudicators, route=st.sampled_from(["make-example", "discard-decisions"]))
    def make_an_example_or_discard(self, name, route):
        if self.is_looking(name):
            visitor, (context, page) = self.people[name], self.screens[name]
            if fields := form_on(page, visitor.url(route, context.pk))[0]:
                visitor.press(route, context.pk, **fields)
                self.record.versions += [self.record.rules] * (self.project.schemes.count() - len(self.record.versions))
                self.look_at(name, context)

    @precondition(lambda self: len(self.record.submitted) > 1)
    @rule()
    def accept_the_unanimous(self):
        waiting = listed_contexts(self.lead.read("browse", state="awaiting"))
        assert self.lead.press("accept-unanimous")
        run_jobs()
        for key in waiting:
            first, *others = self.record.submissions(key)
            alike = all(claims.gist(other) == claims.gist(first) for other in others)
            if alike and not breaks_a_rule(first, self.record.rules):
                self.record.gold[key] = first
                self.seen["unanimous golds"] += 1

    # Workers, models and releases

    @rule()
    def workers_catch_up(self):
        loop.start_due_work()
        run_jobs()

    @precondition(lambda self: models_of(self.project).count() < 3)
    @rule()
    def a_model_arrives(self):
        self.lead.press("model")
        run_jobs()
        if model := models_of(self.project).order_by("number").last():
            self.lead.press("use-model", model=model.number)
            self.seen["models"] += 1
        self.workers_catch_up()

    @precondition(lambda self: models_of(self.project).exists())
    @rule(name=workers, ways=st.lists(ways, min_size=3, max_size=3))
    def work_on_with_the_model(self, name, ways):
        """Several in a row, since the first are often blind."""
        self.workers_catch_up()
        for way in ways:
            self.mark_the_next(name, way)

    @precondition(lambda self: models_of(self.project).count() > 1)
    @rule(pick=picks)
    def roll_back(self, pick):
        model = one_of(models_of(self.project).order_by("number"), pick)
        if self.lead.press("use-model", model=model.number):
            assert models_of(self.project).get(current=True) == model

    @precondition(lambda self: self.project.releases.count() < 3)
    @rule()
    def release(self):
        name = f"v{self.project.releases.count()}"
        assert self.lead.press("releases", name=name, dev_percent=20, test_percent=20, seed=1)
        run_jobs()
        download = self.lead.client.get(self.lead.url("release-file", self.project.releases.get(name=name).pk))
        claims.check_release(b"".join(download.streaming_content), self.record)
        self.seen["releases"] += 1

    # After every step

    @invariant()
    def all_that_the_product_says_is_true(self):
        self.seen["steps"] += 1
        claims.check_stored_work(self.project, self.record)
        if self.has_changed:
            assert not self.project.jobs.filter(state="failed").exclude(kind="train").exists()
            self.dealt = claims.check_work_to_go(self.project, self.record, self.lead)
            claims.check_flags(self.project, self.record)
            self.seen["steps that stored something"] += 1
        for _ in range(self.pages_a_step or len(self.pages)):
            turn, place = divmod(self.seen["pages"], len(self.pages))
            self.seen["pages"] += 1
            self.read_page(*self.pages[place], turn)
        self.has_changed = False

    def read_page(self, role, route, turn):
        """The people of a role take turns, as do the contexts, rounds and annotations that an address names."""
        if not (name := one_of([name for name, theirs in self.record.roles.items() if theirs == role], turn)):
            return
        visitor = self.people[name]
        own = self.project.annotations.filter(user=visitor.user)
        named = {
            "context": self.contexts(),
            "edit-gold": self.contexts(),
            "round": self.project.rounds.all(),
            "annotation": own,
            "feedback": own.filter(assignment__reason="training", revision__isnull=False),
        }
        if route == "overview":
            claims.check_overview(visitor.read(route), self.dealt)
        elif route == "browse":
            claims.check_browse(visitor, self.record)
        elif route not in named:
            visitor.read(route)
        elif id := one_of(named[route].order_by("pk").values_list("pk", flat=True), turn):
            visitor.read(route, id)
