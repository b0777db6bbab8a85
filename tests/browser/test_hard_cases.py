"""Faults that users report against other annotation tools."""

import json

import pytest
from playwright.sync_api import expect

from annotator.corpus.scheme import Label, Scheme
from annotator.corpus.scheme_file import write_scheme
from tests.browser.driver import PASSWORD, Editor
from tests.helpers import OPEN_SCHEME_FILE
from tests.installation import eventually, pausing

TEXT = "The parser fails on idioms for long tweets. We propose a new parser."


def offsets(editor):
    return [span.fragments for span in editor.markup().spans]


def exported(site, editor, format):
    out = site.folder / f"{editor.project}-{format}"
    site.installation.run("export", editor.project, "--format", format, "--out", out)
    return (next(out.glob("*.ann")) if format == "brat" else out).read_text(encoding="utf-8")


@pytest.mark.parametrize("character", ["🧪", "𝛼"])
def test_astral_characters(site, edit, character):
    editor = edit(f"{character} The assay fails.").mark(s="assay")
    assert offsets(editor) == [((6, 11),)]
    editor.submit()
    assert exported(site, editor, "brat").startswith("T1\tSIGNAL 6 11\tassay\n")
    assert json.loads(exported(site, editor, "jsonl"))["markup"]["spans"][0]["fragments"] == [[6, 11]]
    assert "The\tO\nassay\tB-SIGNAL\nfails\tO" in exported(site, editor, "bio")


def test_line_ends(edit):
    assert offsets(edit("It leaks.\r\nWe seal it.").mark(v="seal")) == [((14, 18),)]


def test_stray_spaces_are_trimmed_and_a_blank_selection_marks_nothing(edit):
    editor = edit("a  slow  pump .").drag((1, 3)).press("s")
    expect(editor.page.locator("#notice")).to_contain_text("Select some words first")
    assert editor.spans() == []
    assert editor.mark(s=" slow  pump ").spans() == [("SIGNAL", "slow  pump")]


def test_a_span_across_lines(site, edit):
    editor = edit("poor\nyield").mark(s="poor\nyield")
    editor.submit()
    assert exported(site, editor, "brat").startswith("T1\tSIGNAL 0 4;5 10\tpoor yield\n")


def test_right_to_left_words_keep_their_order(edit):
    editor = edit("המשאבה X2 דולפת. BERT نموذج بطيء جدا")
    before = [editor.box(offset)["x"] for offset in (0, 7, 10)]
    assert editor.click("דולפת").press("s").spans() == [("SIGNAL", "דולפת")]
    assert [editor.box(offset)["x"] for offset in (0, 7, 10)] == before == sorted(before, reverse=True)
    mark = editor.page.locator(".mark").bounding_box()
    assert mark["x"] == pytest.approx(editor.box(14)["x"], abs=1)

    def handles(words):
        editor.click(words).press("s")
        start, end = (editor.page.locator(f".handle[data-edge={edge}]").bounding_box() for edge in ("start", "end"))
        return "rtl" if start["x"] > end["x"] else "ltr"

    assert editor.box(editor.find("BERT")[0])["x"] > editor.box(editor.find("جدا")[0])["x"]
    assert [handles("بطيء"), handles("BERT")] == ["rtl", "ltr"]
    editor.submit()
    editor.page.goto(f"/projects/{editor.project}/my-work/")
    expect(editor.page.locator(".listed .reading")).to_have_attribute("dir", "rtl")


def test_text_without_spaces(site, edit):
    editor = edit("电池寿命太短").mark(s="寿命")
    assert offsets(editor) == [((2, 4),)]
    editor.submit()
    assert exported(site, editor, "bio").split()[1::2] == ["O", "O", "B-SIGNAL", "I-SIGNAL", "O", "O"]


def test_a_letter_never_parts_from_its_accent(edit):
    editor = edit("cafe\u0301 noir").click("cafe").press("s")
    assert offsets(editor) == [((0, 5),)]
    assert offsets(editor.press("Alt+Shift+ArrowLeft")) == [((0, 3),)]
    assert offsets(editor.press("Alt+Shift+ArrowRight")) == [((0, 5),)]


def test_overlap_and_gaps_can_be_seen_and_picked(site, edit):
    editor = edit("slow and costly training", scheme=OPEN_SCHEME_FILE).mark(c="slow")
    editor.drag("training").press("+").mark(e="costly training")
    page = editor.page
    bottoms = {box["y"] + box["height"] for box in (mark.bounding_box() for mark in page.locator(".mark").all())}
    assert (page.locator(".mark").count(), len(bottoms)) == (3, 2)
    editor.press("Escape")
    for words in ("costly training", "slow … training"):
        editor.click("training")
        expect(page.locator("#cards .line.focus")).to_contain_text(words)
    editor.submit()
    assert exported(site, editor, "brat") == "T1\tCAUSE 0 4;16 24\tslow training\nT2\tEFFECT 9 24\tcostly training\n"


def test_spans_inside_a_token(site, edit):
    text = {"text": "heat/noise limits range", "sentences": [[0, 23]], "tokens": [[0, 10], [11, 17], [18, 23]]}
    editor = edit(text).button("By character").mark(s="limits", r="heat").mark(s="range", r="noise")
    editor.submit()
    assert exported(site, editor, "bio").split()[:6] == ["heat", "B-ROOT-RIGHT", "/", "O", "noise", "B-ROOT-RIGHT"]


def test_a_dropped_response_is_retried_and_saved_shows_only_after_the_answer(edit):
    editor = edit(TEXT)
    held = []

    def drop_the_response(route):
        route.fetch()
        editor.page.route("**/draft/", lambda retry: held.append(retry), times=1)
        route.abort()

    editor.page.route("**/draft/", drop_the_response, times=1)
    editor.mark(s="fails")
    eventually(lambda: held, pause=pausing(editor.page))
    expect(editor.page.locator("#footer")).to_contain_text("Not saved")
    held[0].continue_()
    assert editor.spans() == [("SIGNAL", "fails")]


def test_a_dropped_response_to_a_submission(site, edit):
    editor = edit(TEXT).mark(s="fails")
    editor.page.route("**/submit/*", lambda route: (route.fetch(), route.abort()), times=1)
    expect(editor.press("Enter").page.locator("#notice")).to_contain_text("It was submitted after all")
    editor.submit()
    assert site.installation.shell(f"print(Revision.objects.filter(annotation={editor.id}).count())") == "1"


def test_work_done_offline_is_saved_on_return(edit):
    editor = edit(TEXT)
    editor.page.context.set_offline(True)
    editor.mark(s="fails")
    expect(editor.page.locator("#footer")).to_contain_text("Your work is kept in this browser")
    editor.page.context.set_offline(False)
    assert editor.spans() == [("SIGNAL", "fails")]


def test_a_reload_loses_nothing_that_the_server_never_got(edit):
    editor = edit(TEXT)
    editor.page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()); }")
    editor.mark(s="fails", r="The parser")
    assert editor.stored()["markup"]["spans"] == []
    editor.page.reload()
    expect(editor.page.locator("#notice")).to_contain_text("had not reached the server are back")
    assert editor.links() == [("Root", "fails", "The parser")]
    editor.page.reload()
    assert len(editor.follow().spans()) == 2


def test_an_expired_login_loses_nothing(edit):
    editor = edit(TEXT)
    editor.page.context.clear_cookies()
    editor.mark(s="fails")
    with editor.page.context.expect_page() as opened:
        editor.page.get_by_role("link", name="Sign in").click()
    opened.value.get_by_label("Name").fill("lead")
    opened.value.get_by_label("Password").fill(PASSWORD)
    opened.value.get_by_role("button", name="Sign in").click()
    assert editor.spans() == [("SIGNAL", "fails")]


def test_two_tabs(edit):
    one = edit(TEXT)
    two = Editor(one.page.context.new_page(), one.project).open()
    one.mark(s="fails").expect_saved()
    two.mark(v="a new parser")
    expect(two.page.locator("#notice")).to_contain_text("also changed in another tab")
    assert two.spans() == [("SIGNAL", "fails"), ("SOLUTION", "a new parser")]
    assert two.press("Control+z").spans() == [("SIGNAL", "fails")]


def test_saves_out_of_order(edit):
    editor = edit(TEXT)
    sent = []
    editor.page.route("**/draft/", lambda route: (sent.append(route.request), route.abort()))
    editor.drag("parser")
    for key, label in (("r", "ROOT"), ("s", "SIGNAL"), ("r", "ROOT")):
        editor.press(key)
        eventually(
            lambda label=label: sent and sent[-1].post_data_json["markup"]["spans"][0]["label"] == label,
            pause=pausing(editor.page),
        )
    for request in [sent[-1], sent[0], *sent[1:-1]]:
        assert editor.page.request.put(request.url, headers=request.headers, data=request.post_data).ok
    assert {request.post_data_json["markup"]["spans"][0]["label"] for request in sent} == {"ROOT", "SIGNAL"}
    assert [span["label"] for span in editor.stored()["markup"]["spans"]] == ["ROOT"]


def test_empty_skipped_and_untouched_stay_apart(site, edit):
    editor = edit("One.", "Two.")
    empty = editor.key
    editor.submit()
    editor.press("Shift+S").button("The text is garbled")
    expect(editor.page.get_by_text("nothing left")).to_be_visible()
    assert [json.loads(line)["id"] for line in exported(site, editor, "jsonl").splitlines()] == [empty]


def test_a_long_text_with_many_spans(site, page):
    """benchmarks/editor.py times this."""
    sentence = "The old parser //fails//S on most of the long tweets that we have tried it on so far today ."
    project = site.project({"long.txt": "x S-1\n" + "\n".join([sentence] * 500)}, "--annotator", "lead")
    page.goto(f"/projects/{project}/my-work/")
    page.get_by_role("link", name="x S-1").click()
    editor = Editor(page, project).follow()
    expect(page.locator(".mark").first).to_be_in_viewport()
    last = editor.text.sentences[-1][0]
    editor.mark(r=(last, last + 14))
    expect(page.locator(".mark[data-label=ROOT]")).to_be_in_viewport()
    expect(page.get_by_role("region", name="Statement 500")).to_contain_text("The old parser")
    assert (len(editor.text.tokens), len(editor.markup().spans)) == (10_000, 501)

    editor.mark(v=(last + 24, last + 28)).click((15, 20)).press("l")
    expect(page.locator("#inspector .distant")).to_contain_text(["sentence 500"])
    assert ("solved-by", "fails", "most") in editor.press("a").links()


def test_markup_in_text_stays_text(site, new_page, page, tmp_path):
    hostile = '</script><b hx-get="/x">p<0.05</b>'
    (tmp_path / "s.toml").write_text(write_scheme(Scheme("s", (Label(hostile, key="s"),))))
    file = hostile.replace("/", "") + ".txt"
    project = site.project({file: f"{hostile} holds."}, "--scheme", tmp_path / "s.toml")
    invitation = page.request.post(
        f"/api/v1/projects/{project}/invitations/",
        data={},
        headers={"X-CSRFToken": next(one["value"] for one in site.session["cookies"] if "csrf" in one["name"])},
    )
    theirs, requests = new_page(site.url), []
    for each in (page, theirs):
        each.on("request", lambda request: requests.append(request.url))
    theirs.goto(invitation.json()["url"])
    theirs.get_by_label("Your name").fill(hostile)
    theirs.get_by_label("Password").fill(PASSWORD)
    theirs.get_by_role("button", name="Join").click()
    expect(theirs.locator(".me")).to_have_text(hostile)

    editor = Editor(theirs, project).open().mark(s="0.05").press("Shift+N")
    theirs.get_by_role("textbox").fill(hostile)
    editor.press("Enter")
    for place in ("#sheet", "#toolbar", "#inspector"):
        expect(theirs.locator(place)).to_contain_text(hostile)
    expect(theirs.locator("#footer")).to_contain_text(file)
    assert offsets(editor) == [((26, 30),)]
    editor.submit()
    for name in ("overview", "people", "rubric", "browse"):
        page.goto(f"/projects/{project}/{name}/")
        expect(page.locator("main")).to_contain_text(hostile)
    page.get_by_role("link", name=file).click()
    expect(page.get_by_text(f"{hostile} notes: {hostile}")).to_be_visible()
    assert page.locator("b").count() == theirs.locator("b").count() == 0
    assert not [url for url in requests if url.endswith("/x")]


def test_no_mouse_and_no_colour(edit):
    editor = edit(TEXT)
    editor.page.evaluate("document.documentElement.style.filter = 'grayscale(1)'")
    right, more = "ArrowRight", "Shift+ArrowRight"
    editor.press(right, more, "r", right, "s", right, right, "c", right, "Shift+End", "d")
    editor.press("ArrowDown", right, right, "Shift+End", "v", "k", "l", "a")
    assert [type for type, *_ in editor.links()] == ["Complement", "Condition", "Root", "solved-by"]
    expect(editor.page.locator(".tag")).to_have_text(["ROOT 1", "SIG 1", "COMP 1", "COND 1", "SOL 1"])
    expect(editor.page.locator("#spoken")).to_have_text("CONDITION: for long tweets")
    expect(editor.press("c").page.locator("#spoken")).to_have_text("COMPLEMENT: for long tweets")
