"""Composed input, as from a Japanese or Chinese input method. Its keys are its own until the words are committed."""

from playwright.sync_api import expect

from tests.helpers import OPEN_SCHEME_FILE

IME_KEY_CODE = 229


class InputMethod:
    def __init__(self, page):
        self.page, self.session = page, page.context.new_cdp_session(page)

    def press(self, key):
        self.session.send(
            "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": IME_KEY_CODE}
        )

    def compose(self, words):
        self.session.send("Input.imeSetComposition", {"text": words, "selectionStart": 1, "selectionEnd": 1})

    def write(self, field, words):
        expect(field).to_be_focused()
        self.compose("ね")
        for key in ("c", "ArrowDown", "Escape", "Enter"):
            self.press(key)
        self.page.keyboard.press("Control+Enter")
        self.compose("ねつ")
        self.session.send("Input.insertText", {"text": words})
        # Safari sends the Enter that commits only after the composition has ended.
        self.press("Enter")
        expect(field).to_be_focused()
        expect(field).to_have_value(words)


def test_keys_during_composition_submit_skip_and_mark_nothing(edit, tmp_path):
    fields = '[[fields]]\nname = "gist"\ntype = "text"\n[[fields]]\nname = "sum"\ntype = "expression"\n'
    (tmp_path / "s.toml").write_text(OPEN_SCHEME_FILE.read_text().replace("EFFECT", "結果") + fields, "utf-8")
    editor = edit("Heat bleaches coral.", scheme=tmp_path / "s.toml").mark(c="Heat")
    page, method = editor.page, InputMethod(editor.page)
    box = page.get_by_role("dialog").get_by_role("textbox")

    editor.press("Shift+N")
    method.write(box, "熱")
    editor.press("Enter", "Shift+Q")
    method.write(box, "熱ですか")
    expect(editor.press("Enter").page.locator("#cards")).to_contain_text("熱ですか")
    editor.drag("coral").press("/")
    method.write(box, "結果")
    editor.press("Enter", "Shift+S")
    method.write(box, "文字化け")
    editor.press("Escape")
    expect(box).to_have_count(0)
    editor.drag("bleaches")
    for name, words in (("gist", "白化"), ("sum", "1+2")):
        page.locator(f"[data-field={name}]").focus()
        method.write(page.locator(f"[data-field={name}]"), words)

    markup, stored = editor.markup(), editor.stored()
    assert [(span.label, span.note) for span in markup.spans] == [("CAUSE", "熱"), ("結果", "")]
    assert {name: answer.value for name, answer in markup.answers.items()} == {"gist": "白化", "sum": "1+2"}
    assert (stored["state"], len(stored["questions"])) == ("draft", 1)
