"""What the Model page and the editor say of the loop, and what becomes of a lead's choice of model."""

import html
import re

import pytest
from django.core.management import call_command
from msgspec.structs import replace

from annotator.actions.assignments import assign_next
from annotator.actions.schemes import add_version
from annotator.jobs.queue import cancel
from annotator.jobs.runner import Work
from annotator.models import Job
from annotator.queries.editor import editor_state
from mlbackend.actions import loop, training
from mlbackend.actions.current_model import change_learning, use_model
from mlbackend.actions.model_report import build_report
from mlbackend.queries.learning import current_model, learning_of
from tests.helpers import PARSER, SCHEME, corpus, inline, load, pool, run_jobs, submit
from tests.mlbackend.projects import gold, settle, varied_bodies

pytestmark = pytest.mark.usefixtures("no_encoder")


def words_on(site, name="model"):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", site.get(site.url(name)).text)).split())


def train(project, **options):
    return training.train(project, Work(), "hmm", **options)


@pytest.mark.parametrize("marked", [3, 5])
def test_after_a_cancelled_first_training_the_count_promised_is_the_one_that_starts_it(site, project, first, marked):
    load(project, gold(marked), gold=True)
    pool(project, 5)
    project.refresh_from_db()
    cancel(loop.queue_training(project))
    for left in ("3 more submissions", "2 more submissions", "1 more submission"):
        loop.start_due_work()
        promise = f"The last training was cancelled. The next starts by itself after {left}."
        opened = assign_next(project, first)
        opened.project.refresh_from_db()
        assert promise in words_on(site) and editor_state(opened)["model_note"] == promise
        assert not Job.objects.filter(kind="train", state="queued").exists()
        submit(opened, inline(PARSER).markup)
    assert "A training is due" in words_on(site)
    loop.start_due_work()
    assert "starts once the worker is free" in words_on(site)
    Job.objects.filter(kind="train", state="queued").update(state="running")
    assert site.get(site.url("api-model-status")).json()["next_training"] == "A model is training now."


def test_the_loops_waiting_training_follows_a_change_of_settings(project, lead):
    load(project, gold(15), gold=True)
    loop.start_due_work()
    waiting = Job.objects.filter(kind="train", state="queued")
    first = waiting.get()
    change_learning(project, blind_percent=20, learner=first.arguments["learner"])
    assert waiting.get() == first

    change_learning(project, learner="hmm")
    assert waiting.get().arguments["learner"] == "hmm"
    change_learning(project, automatic=False)
    assert not waiting.exists()

    asked_for = loop.queue_training(project, lead, "hmm")
    change_learning(project, learner="crf")
    assert waiting.get() == asked_for


def test_people_are_told_while_the_first_suggestions_are_made(site, project, first):
    load(project, gold(15), gold=True)
    pool(project, 2)
    opened = assign_next(project, first)
    assert "The first model is about to train" in words_on(site, "overview")
    train(project)
    loop.start_due_work()
    assert editor_state(opened)["model_note"] == "Model 1 is making suggestions. Waiting for a worker."
    assert "Model 1 is making suggestions" in words_on(site, "overview")
    run_jobs()
    assert not editor_state(assign_next(project, first))["model_note"]
    assert not site.get(site.url("model-activity")).text


def test_after_a_roll_back_the_page_says_which_models_had_taken_over(site, project, lead):
    load(project, gold(15), gold=True)
    first_model = train(project)
    assert train(project, only_if_better=True).current
    use_model(first_model)
    loop.queue_training(project, lead, "hmm", only_if_better=True)
    run_jobs()
    page = words_on(site)
    assert re.search(r"3 hmm, \S+ Did not take over. A lead had chosen.* 2 hmm, \S+ Was the current one", page)
    assert page.count("Did not take over") == 1 and "It does not take over" in page
    site.post(site.url("use-model"), {"model": 3})
    assert "not take over" not in words_on(site)


def test_a_model_from_before_a_new_label_is_not_said_to_suggest_or_to_stay(site, project, first, lead):
    load(project, gold(15), gold=True)
    pool(project, 2)
    use_model(train(project))
    assert " Suggesting " in words_on(site) and "stays the current one" in words_on(site)
    added = replace(SCHEME.labels[-1], name="METHOD", key="")
    add_version(project, replace(SCHEME, labels=(*SCHEME.labels, added)), lead, "")
    page = words_on(site)
    assert "Not suggesting It was trained before the scheme's rules changed." in page
    assert "stays the current one" not in page and "the next model replaces it" in page
    assert "The rules have changed" in editor_state(assign_next(project, first))["model_note"]
    assert site.get(site.url("api-model-status")).json()["suggesting"] is False
    settle()
    assert current_model(project).number == 2


def test_advice_names_the_model_whose_score_it_quotes(site, project):
    load(project, corpus(*varied_bodies(100)), gold=True)
    first_model, _ = train(project), train(project)
    use_model(first_model)
    build_report(project, Work())
    page = words_on(site)
    assert "model 2's span F1 is" in page and "and not about the current one" in page


def opened_form(site):
    """As a browser would send it."""
    form = site.get(site.url("model-methods")).context["settings"]
    return {"loop": "save"} | {field.html_name: field.value() for field in form if field.value() not in (None, False)}


def test_a_kept_model_outlasts_an_import_and_a_settings_page_that_was_opened_before(site, project, tmp_path):
    load(project, gold(15), gold=True)
    first_model, _ = train(project), train(project)
    earlier = opened_form(site) | {"loop-blind_percent": 0}
    use_model(first_model)
    change_learning(project, strategy="random")

    assert site.post(site.url("model-methods"), earlier | {"loop-learner": "hmm"}).status_code == 302
    learning = learning_of(project)
    assert (learning.pinned, learning.strategy, learning.learner) == (True, "random", "hmm")
    # Its box was for model 2.
    assert "has become the current one" in site.post(site.url("model-methods"), earlier | {"loop-pinned": "on"}).text

    call_command("export-model", "Study", out=tmp_path / "model.zip")
    assert "it does not take over" in call_command("import-model", "Study", tmp_path / "model.zip")
    assert (current_model(project).number, learning_of(project).pinned) == (1, True)
    unticked = {name: value for name, value in opened_form(site).items() if name != "loop-pinned"}
    site.post(site.url("model-methods"), unticked | {"loop-blind_percent": 0})
    assert not learning_of(project).pinned

    use_model(first_model)
    assert "in place of model 1, which a lead had kept" in call_command("train", "Study", learner="hmm")


def test_the_use_of_suggestions_says_when_it_is_behind(site, project, first):
    load(project, gold(15), gold=True)
    pool(project, 2)
    train(project)
    words_on(site)
    run_jobs()
    assert "Nobody has submitted a context with suggestions" in words_on(site)
    submit(assign_next(project, first))
    page = words_on(site)
    assert "The latest submissions are counted once" in page and "Nobody has submitted" not in page
