"""Finds text that a page doesn't show whole."""

PHONE = {"width": 360, "height": 740}

_MISFITS = """async () => {
    for (const details of document.querySelectorAll("main details")) details.open = true;
    await document.fonts.ready;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const width = document.documentElement.clientWidth;
    const found = document.documentElement.scrollWidth > width ? ["The page scrolls sideways"] : [];
    // A picture, a matrix or a block of code may scroll in its own frame.
    const exempt = "svg, .heat, pre, script, textarea, option, .unseen, .as-list thead";
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
        const parent = node.parentElement;
        if (!node.data.trim() || parent.closest(exempt) || !parent.checkVisibility()) continue;
        const range = new Range();
        range.selectNode(node);
        const box = range.getBoundingClientRect();
        const say = (fault) => found.push(`${fault}: ${node.data.trim().slice(0, 40)}`);
        if (box.left < -1 || box.right > width + 1) say("Off the screen");
        for (let frame = parent; frame !== document.body; frame = frame.parentElement) {
            if (getComputedStyle(frame).overflowX === "visible" && !frame.matches(".card, button")) continue;
            const edges = frame.getBoundingClientRect();
            if (box.left < edges.left - 1 || box.right > edges.right + 1) say("Cut, or outside its box");
        }
        for (const word of node.data.matchAll(/(?<!\\S)\\p{L}{2,12}(?!\\S)/gu)) {
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            if (range.getClientRects().length > 1) say("So narrow that a word breaks");
        }
    }
    return [...new Set(found)];
}"""


def misfits(page):
    return page.evaluate(_MISFITS)
