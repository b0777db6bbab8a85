import re

import msgspec
import pytest
from playwright.sync_api import expect

from annotator.corpus.markup import Markup
from annotator.corpus.statements import relations, statements
from tests.browser.driver import Editor
from tests.helpers import OPEN_SCHEME_FILE, SCHEME, content_of, read_path

TEXT = "The parser often fails on idioms for long tweets, and the tagger is slow. We propose a new parser."
KEYS = {label.name: label.key for label in SCHEME.labels}


def by_mouse(editor, span):
    editor.drag(span.fragments[0]).button(span.label, "#toolbar")


def by_keyboard(editor, span):
    text = editor.text
    sentence, held = text.sentence_at(span.start), text.tokens_in(span.start, span.end)
    editor.press("Escape", *["ArrowUp"] * (len(text.sentences) - sentence))
    leaps, steps = divmod(held.start - text.sentence_tokens(sentence).start, 5)
    editor.press(*["Control+ArrowRight"] * leaps, *["ArrowRight"] * steps, *["Shift+ArrowRight"] * (len(held) - 1))
    editor.press(KEYS[span.label])


@pytest.mark.parametrize("mark", [by_mouse, by_keyboard])
def test_real_contexts_come_out_as_their_gold(site, page, data, mark):
    path = data / "problem-solving/dev/dev_docs.txt"
    gold = {record.id: record for record in read_path(path)[:5]}
    unmarked = "".join(f"{record.id}\n{record.text.content}\n\n" for record in gold.values())
    editor = Editor(page, site.project({"dev.txt": unmarked})).open()
    while gold:
        markup = gold.pop(editor.key).markup
        linked = {link.source for link in relations(markup, SCHEME)}
        for solution in (span for span in markup.spans if span.label == "SOLUTION"):
            mark(editor, solution)
        for number, statement in enumerate(statements(markup, SCHEME), 1):
            for span in (statement.anchor, *(part for _, part in statement.parts)):
                mark(editor, span)
            if statement.anchor.id in linked and mark is by_mouse:
                editor.button("solved-by SOL 1", f"[aria-label='Statement {number}']")
            elif statement.anchor.id in linked:
                editor.press("1")
        url, before = f"/api/v1/annotations/{editor.id}/", page.url
        editor.button("Submit") if mark is by_mouse else editor.press("Enter")
        page.wait_for_url(lambda now, before=before: now != before)
        stored = page.request.get(url).json()
        assert (stored["state"], content_of(msgspec.convert(stored["markup"], Markup))) == (
            "submitted",
            content_of(markup),
        )
        if gold:
            editor.follow()
    expect(page.get_by_text("There is nothing left for you to mark")).to_be_visible()


def test_a_statement_takes_eight_actions_and_a_link_one_and_no_word_moves(edit):
    editor = edit(TEXT).mark(v="a new parser")
    places, editor.actions = [editor.box(offset) for offset in (0, 50, 90)], 0
    editor.mark(r="The parser", s="fails", c="idioms", d="for long tweets")
    assert editor.actions == 8
    editor.press("1")
    assert editor.links() == [
        ("Complement", "fails", "idioms"),
        ("Condition", "fails", "for long tweets"),
        ("Root", "fails", "The parser"),
        ("solved-by", "fails", "a new parser"),
    ]
    assert [editor.box(offset) for offset in (0, 50, 90)] == places
    expect(editor.page.locator(".arc.bright")).to_have_count(1)
    expect(editor.page.get_by_role("button", name="Submit")).to_be_in_viewport()


def test_selection_snaps_to_words_unless_told_not_to(edit):
    editor = edit(TEXT).mark(s="ails o")
    editor.page.keyboard.down("Alt")
    editor.drag("low")
    editor.page.keyboard.up("Alt")
    editor.press("s").click("a new").click("parser.", shift=True).press("v")
    assert editor.spans() == [("SIGNAL", "fails on"), ("SIGNAL", "low"), ("SOLUTION", "a new parser")]


def test_relabelling_and_moving_edges_keep_links_and_all_can_be_undone(edit):
    editor = edit(TEXT).mark(v="new parser", s="fails", r="idioms").press("1")
    original = editor.markup()
    editor.press("c").click("fails").press("Control+Shift+ArrowLeft").click("new").click("a new", shift=True)
    editor.click("idioms").page.locator(".handle[data-edge=end]").hover()
    editor.page.mouse.down()
    editor.page.mouse.move(*editor.point(editor.find("tweets")[0]), steps=8)
    editor.page.mouse.up()
    changed = [("Complement", "often fails", "idioms for long tweets"), ("solved-by", "often fails", "a new parser")]
    assert editor.links() == changed
    assert editor.press(*["Control+z"] * 4).markup() == original
    assert editor.press(*["Control+Shift+z"] * 4).links() == changed
    assert editor.press(*["Control+z"] * 8).spans() == []


def test_an_element_can_be_moved_to_another_statement(edit):
    editor = edit(TEXT).mark(s="fails", r="the tagger").mark(s="slow")
    assert editor.click("tagger").press("m").links() == [("Root", "slow", "the tagger")]
    assert editor.button("Empty ROOT slot", "[aria-label='Statement 1']").links() == [("Root", "fails", "the tagger")]


def test_errors_stop_a_submission_and_hints_do_not_and_both_cite_a_rule_and_have_a_fix(edit):
    editor = edit(TEXT).mark(r="The parser").press("Enter")
    problems = editor.page.locator("#problems")
    expect(editor.page.locator("#notice")).to_contain_text("Mend 1 error")
    expect(problems).to_contain_text("Without a signal there is no problem statement.")
    editor.mark(s="often fails on", v="tagger")
    expect(problems).to_contain_text("Solutions are marked in the last sentence only.")
    editor.press("f", "f")
    expect(problems).to_contain_text("How often a problem arises stays out of the signal.")
    assert editor.spans() == [("ROOT", "The parser"), ("SIGNAL", "often fails")]
    assert not editor.submit() and editor.stored()["state"] == "submitted"


def test_the_guide_walks_the_rubric_and_can_be_turned_off(edit):
    editor = edit("Parsers are popular. " + TEXT, guide=True)
    guide = editor.page.get_by_label("Guide", exact=True)

    def at(heading):
        expect(guide).to_contain_text(re.compile(heading))
        return editor

    expect(guide).to_contain_text(SCHEME.label["SOLUTION"].definition)
    at("SOLUTION.*sentence 3.*a pruning rule").mark(v="a new parser").press("Space")
    at("SIGNAL.*sentence 1").press("Space")
    at("SIGNAL.*sentence 2").mark(s="fails")
    at("COMPLEMENT.*“fails”").mark(c="idioms")
    at("CONDITION").press("Space")
    at("ROOT").press("Shift+Space")
    at("CONDITION").press("Space").mark(r="The parser")
    at("SIGNAL.*sentence 2 · any more").press("Space", "Space")
    at("solved-by.*“fails”").press("1", "Space")
    assert len(at("the last step").links()) == 3

    editor.press("t")
    expect(editor.page.get_by_role("dialog").get_by_role("heading", level=3)).to_have_count(7)
    editor.press("t", "?")
    expect(editor.page.get_by_role("dialog")).to_contain_text("Mark or relabel as SIGNAL")
    editor.press("Escape")
    expect(editor.page.get_by_role("dialog")).to_have_count(0)
    editor.press("g").open()
    expect(guide).to_have_count(0)


def test_another_scheme_has_typed_links_sentence_labels_attributes_notes_and_fields(edit):
    editor = edit("Heat bleaches coral. Coral dies.", scheme=OPEN_SCHEME_FILE)
    page = editor.page
    expect(page.locator("#toolbar .label")).to_have_text([re.compile(name) for name in ("CAUSE", "EFFECT", "CLAIM")])
    editor.mark(q="dies", e="bleaches coral").mark(e="dies", c="Heat").press("l")
    expect(page.locator(".tag.letter")).to_have_text(["A", "S"])
    editor.press("a", "l", "l", "s")
    page.get_by_label("Negated").check()
    page.get_by_label("Strength").select_option("strong")
    editor.button("Note").page.get_by_role("textbox").fill("Sea heat")
    editor.press("Enter")
    page.get_by_label("What is the tone?").select_option("hedged")
    markup = editor.markup()
    assert ("CLAIM", "Coral dies.") in editor.spans()
    assert editor.links() == [("causes", "Heat", "bleaches coral"), ("same-as", "Heat", "dies")]
    heat = markup.spans[-1]
    assert (heat.attributes, heat.note, markup.links[0].attributes) == (
        {"Negated": True},
        "Sea heat",
        {"Strength": "strong"},
    )
    assert markup.answers["tone"].value == "hedged"


def test_a_drag_from_the_middle_of_a_letter_selects_all_its_words(site, page):
    editor = Editor(page, site.project({"a.txt": TEXT})).open()
    start, end = editor.find("The parser often")
    for first, last in [(start, end - 1), (start + 1, end - 1), (start + 2, end - 1), (end - 1, start)]:
        page.mouse.move(*editor.point(first))
        page.mouse.down()
        page.mouse.move(*editor.point(last), steps=3)
        page.mouse.up()
        assert editor.press("s").spans() == [("SIGNAL", "The parser often")]
        editor.press("Delete")
