"""Gold is what its adjudicator saw. These tests post the page's own forms."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from msgspec import to_builtins
from msgspec.structs import replace

from annotator.actions import adjudication
from annotator.actions.adjudication_leases import lease_next
from annotator.actions.projects import create_project
from annotator.actions.schemes import add_example, add_version
from annotator.corpus.adjudication import Decision
from annotator.corpus.formats.records import Record
from annotator.jobs.runner import Work
from annotator.models import AdjudicationLease, Context, Role
from annotator.queries.adjudication import case_of
from tests.corpus.test_adjudication import APPLES, WORD_PROBLEM, solved
from tests.helpers import PARSER, PLAIN, SCHEME, content_of, corpus, fresh, inline, load, submit, written

SHORT = PARSER.replace("//on tweets//CL", "on tweets")
UNLINKED = PARSER.replace("S*", "S")
# Nobody marked "on".
OWN = PARSER.replace("//on tweets//CL", "on //tweets//CL")


class Tab:
    """One adjudicator's browser tab, which keeps what it last showed."""

    def __init__(self, user, context=None):
        self.client, self.context = Client(), context
        self.client.force_login(user)

    def open(self, **query):
        self.url = reverse("context", args=[self.context.pk], query=query)
        self.html = self.client.get(self.url).text
        return self

    def form(self, route):
        """The hidden fields of the last form for this route."""
        action = re.escape(reverse(route, args=[self.context.pk]))
        *_, body = re.findall(f'<form method="post" action="{action}.*?</form>', self.html, re.DOTALL)
        fields = {}
        for name, value in re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', body):
            fields.setdefault(name, []).append(value)
        return fields

    def send(self, route, fields=None, **more):
        url, fields = reverse(route, args=[self.context.pk]), fields or self.form(route)
        self.html = self.client.post(url, fields | more, follow=True, headers={"Referer": self.url}).text
        return self

    def choose(self, choice, at=0, **more):
        dispute = case(self.context).merge.disputes[at]
        key = dispute.options[choice].key if isinstance(choice, int) else choice
        return self.open(at=dispute.id).send("decide", choice=key, **more)


def stored(context):
    return Context.objects.get(pk=context.pk)


def case(context):
    return case_of(stored(context))


def is_gold(context, body):
    return content_of(stored(context).gold.markup) == content_of(inline(body).markup)


def marked(project, *bodies):
    for name, body in zip("ab", bodies, strict=False):
        load(project, corpus(body), annotator=name, format="inline")
    return project.contexts.get()


@pytest.fixture
def context(project):
    return marked(project, PARSER, SHORT)


@pytest.fixture
def hers(lead, context):
    return Tab(lead, context)


@pytest.fixture
def his(enrol, context):
    return Tab(enrol("second adjudicator", Role.ADJUDICATOR), context)


def test_a_decision_that_another_adjudicator_changed_is_not_settled_unseen(context, hers, his):
    hers.choose(0)
    assert "lead is adjudicating this context" in his.choose("reject").html
    assert "nothing was saved" in hers.send("settle").html and not stored(context).gold
    assert 'data-key="x" aria-pressed="true"' in hers.html and "has its gold" in hers.send("settle").html
    assert is_gold(context, SHORT)


@pytest.mark.parametrize("change", ["rubric", "gold", "decision"])
def test_the_page_the_editor_and_the_api_are_refused_after_any_change(project, lead, context, hers, change):
    hers.choose(0)
    editor = hers.client.get(reverse("edit-gold", args=[context.pk])).context["setup"]["gold"]
    read = hers.client.get(reverse("api-disputes", args=[context.pk])).json()
    if change == "rubric":
        add_example(project, "ROOT", "[It](ROOT) leaks.", lead)
    elif change == "gold":
        load(project, corpus(UNLINKED), gold=True)
    else:
        adjudication.decide(context, read["disputes"][0]["id"], Decision("reject"))
    before = context.golds.count()
    for send, route, source, names in (
        (hers.client.put, "api-gold", editor, ("markup", "revisions", "fingerprint")),
        (hers.client.post, "api-settle", read, ("revisions", "fingerprint")),
    ):
        answer = send(reverse(route, args=[context.pk]), {name: source[name] for name in names}, "application/json")
        assert (answer.status_code, "nothing was saved" in answer.json()["detail"]) == (400, True)
    assert "nothing was saved" in hers.send("settle").html and context.golds.count() == before


def test_a_double_press_makes_one_gold(lead, context, hers):
    fields = hers.choose(0).form("settle")
    assert all("has its gold" in hers.send("settle", fields).html for _ in range(2))
    adjudication.settle(stored(context), case(context).revisions, lead)
    assert context.golds.count() == 1
    edit = {"markup": to_builtins(inline(OWN).markup), "revisions": case(context).revisions}
    edit["fingerprint"] = case(context).fingerprint
    puts = [hers.client.put(reverse("api-gold", args=[context.pk]), edit, "application/json") for _ in range(2)]
    assert ([put.status_code for put in puts], context.golds.count()) == ([204, 204], 2)


def test_the_adjudicators_own_marks_outlive_a_resubmission(project, lead):
    context, own = marked(project, SHORT, SHORT), inline(OWN).markup
    adjudication.settle(context, case(context).revisions, lead, own)
    theirs = inline(SHORT).markup
    annotation = context.annotations.get(user__username="b")
    submit(annotation, replace(theirs, spans=(replace(theirs.spans[0], note="Hm."), *theirs.spans[1:])))
    tab = Tab(lead, context).open()
    assert 'title="CONDITION">tweets<' in tab.html and "marks stay as they are" in tab.html
    tab.send("settle")
    assert (stored(context).gold.markup, context.golds.count()) == (own, 2)

    submit(annotation, inline(SHORT.replace("//The parser", "The //parser")).markup)
    (reopened,) = case(context).merge.undecided
    assert reopened.subject == "ROOT"
    assert tab.client.get(reverse("edit-gold", args=[context.pk])).context["setup"]["gold"]["markup"] == to_builtins(
        own
    )
    tab.open().send("decide", choice=next(option.key for option in reopened.options if option.people == ["b"]))
    tab.send("settle")
    assert is_gold(context, OWN.replace("//The parser", "The //parser"))


def test_changing_one_decision_keeps_the_rest_of_imported_gold(project, context, hers):
    load(project, corpus(OWN.replace("S*", "S")), gold=True)
    assert [dispute.kind for dispute in case(context).merge.disputes] == ["boundary", "link"]
    hers.choose(0, at=1).send("settle")
    assert is_gold(context, OWN)


def test_a_changed_decision_is_pending_until_it_is_settled_or_discarded(project, context, hers):
    hers.choose(0, reason="It says when.").send("settle")
    queue, listing = (
        reverse("adjudicate", args=["study"]),
        reverse("browse", args=["study"], query={"state": "pending"}),
    )
    assert "decisions pending" in hers.choose("reject").html
    assert re.search(r'id="gold-changes".*?Drop.*?on tweets', hers.html, re.DOTALL) and is_gold(context, PARSER)
    assert "state=pending" in hers.client.get(queue).text and context.key in hers.client.get(listing).text

    assert "decisions pending" not in hers.send("discard-decisions").html
    assert context.key not in hers.client.get(listing).text
    assert case(context).merge.disputes[0].decision.reason == "It says when."
    hers.choose("reject")
    assert "decisions pending" not in hers.choose(0, reason="It says when.").html
    hers.choose("reject").send("settle")
    assert is_gold(context, SHORT) and case(context).is_settled


def test_adjudicators_who_start_together_get_different_contexts(project, lead, enrol):
    for name, body in (("a", PARSER), ("b", SHORT)):
        load(project, corpus(body, body), annotator=name)
    pages = [reverse("context", args=[one.pk]) for one in project.contexts.order_by("pk")]
    tabs = [Tab(lead), *(Tab(enrol(name, Role.ADJUDICATOR)) for name in ("second", "third"))]

    def start(tab):
        return tab.client.post(reverse("adjudicate-next", args=["study"]), follow=True)

    assert [start(tab).request["PATH_INFO"] for tab in (*tabs[:2], tabs[0])] == [*pages, pages[0]]
    assert "Other adjudicators are at work" in start(tabs[2]).text
    AdjudicationLease.objects.filter(user=lead).update(expires=timezone.now())
    assert start(tabs[2]).request["PATH_INFO"] == pages[0]


def test_an_example_has_the_remark_and_not_the_reason_and_is_made_once(project, hers):
    def examples():
        return fresh(project).scheme.label["CONDITION"].examples[len(SCHEME.label["CONDITION"].examples) :]

    fields = hers.choose("reject", reason="Secret One overreads.").form("make-example")
    for _ in range(2):
        hers.send("make-example", fields, remark="It names the input.")
    sentence = "[The parser](ROOT) [fails](SIGNAL) on tweets . → “on tweets” is no CONDITION."
    assert (examples(), fresh(project).scheme_version.number) == ((f"{sentence} It names the input.",), 2)
    assert 'value="It names the input."' in hers.html
    hers.send("make-example", remark="")
    assert examples() == (sentence,)


def test_a_link_that_the_rubric_now_forbids_is_named_and_needs_a_decision(project, lead):
    context = marked(project, PARSER, PARSER)
    narrowed = [replace(one, sources=("ROOT",)) if one.name == "solved-by" else one for one in SCHEME.links]
    add_version(project, replace(SCHEME, links=tuple(narrowed)), lead, "")
    assert adjudication.accept_unanimous(fresh(project), lead, Work()) == 0
    tab = Tab(lead, context).open()
    assert "doesn't allow this link" in tab.html
    assert re.findall(r"<strong>(\w+):</strong> No solved-by link can", tab.html) == ["a", "b"]
    assert "link can go from SIGNAL" in tab.choose(0).send("settle").html and not stored(context).gold
    tab.choose("reject").send("settle")
    assert is_gold(context, UNLINKED)


def test_settled_gold_shows_the_rule_that_it_breaks_and_keeps_its_link(project, lead):
    context = marked(project, PARSER, PARSER)
    adjudication.accept_unanimous(project, lead, Work())
    narrowed = [replace(one, sources=("ROOT",)) if one.name == "solved-by" else one for one in SCHEME.links]
    add_version(project, replace(SCHEME, links=tuple(narrowed)), lead, "")
    load(project, corpus(PLAIN), annotator="c", format="inline")
    assert "<strong>Gold:</strong> No solved-by link can" in Tab(lead, context).open().html
    assert content_of(case(context).markup) == content_of(inline(PARSER).markup)


def test_a_word_problems_gold_must_agree_with_its_expression_and_shows_it(lead):
    project = create_project("Sums", WORD_PROBLEM, lead)
    for name, marks in (("a", solved("7 + 3", "IRRELEVANT_NUMBER")), ("b", solved("NUM0 + 3"))):
        content, _ = written([Record("apples", "apples", APPLES, marks)], "jsonl", WORD_PROBLEM)
        load(project, {"sums.jsonl": content}, annotator=name)
    tab = Tab(lead, context := project.contexts.get())
    tab.choose(0).choose(1, at=1).send("settle")
    assert "but the solution uses it" in tab.html and not stored(context).gold
    tab.choose(1).send("settle")
    assert re.search(r"\[Gold\], b</span>.*?solution: 7 \+ 3 = 10 \(written NUM0 \+ 3\)", tab.open().html, re.DOTALL)


@pytest.mark.team
@pytest.mark.django_db(transaction=True)
def test_simultaneous_presses_get_different_contexts_and_make_one_gold(project, lead, enrol):
    for name in "ab":
        load(project, corpus(*[PARSER] * 4), annotator=name)
    people, ready = [enrol(f"adjudicator {at}", Role.ADJUDICATOR) for at in range(4)], Barrier(4, timeout=30)

    def together(action, arguments):
        def press(argument):
            ready.wait()
            try:
                return action(argument)
            finally:
                connection.close()

        with ThreadPoolExecutor(4) as pool:
            return set(pool.map(press, arguments, timeout=60))

    assert together(lambda user: lease_next(project.contexts.all(), user), people) == set(project.contexts.all())
    seen = case(context := project.contexts.earliest("pk"))
    copies = [stored(context) for _ in people]
    golds = together(lambda copy: adjudication.settle(copy, seen.revisions, lead, None, seen.fingerprint), copies)
    assert golds == {context.golds.get()}


def test_the_list_says_which_version_was_taken(project, lead):
    context = marked(project, PARSER, OWN.replace("S*", "S"))
    tab = Tab(lead, context)

    def lines():
        return re.findall(r'class="grow clipped reading">(.*?)<', tab.html)

    tab.choose(0, at=1)
    assert lines() == ["fails solved-by a new parser"]
    taken = {tab.choose(option) and lines()[0] for option in (0, 1)}
    assert taken == {"on tweets", "tweets"}
    tab.choose("edit", label="CONDITION", start=17, end=19)
    assert lines()[0] == "CONDITION: on"
