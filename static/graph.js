// Clicks and drags on the graph of an ideal explanation. This only reports them; the server applies rules and layout.

import { hasUnsavedEdits, sendEdit } from "./ideal-edits.js";

const DRAG_PIXELS = 5;
let drag = null;

const send = (name, value) => sendEdit({ [name]: value });
const partAt = (target) => target?.closest?.(".graph.editable [data-part]");

function stretchBand(graph, from, event) {
  const box = from.querySelector(".box").getBBox();
  const to = new DOMPoint(event.clientX, event.clientY).matrixTransform(graph.getScreenCTM().inverse());
  const ends = { x1: box.x + box.width / 2, y1: box.y + box.height / 2, x2: to.x, y2: to.y, visibility: "visible" };
  for (const [name, value] of Object.entries(ends)) graph.querySelector(".band").setAttribute(name, value);
}

function aim(target) {
  drag.to?.classList.remove("aimed-at");
  drag.to = target?.dataset.concept && target !== drag.from ? target : null;
  drag.to?.classList.add("aimed-at");
}

function endDrag() {
  if (!drag) return;
  aim(null);
  drag.from.ownerSVGElement?.querySelector(".band").setAttribute("visibility", "hidden");
  drag = null;
}

document.addEventListener("pointerdown", (event) => {
  const from = event.button === 0 && partAt(event.target);
  if (from) drag = { from, x: event.clientX, y: event.clientY, moved: false, to: null };
});

document.addEventListener("pointermove", (event) => {
  if (!drag?.from.dataset.concept || !drag.from.isConnected) return;
  drag.moved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > DRAG_PIXELS;
  if (!drag.moved) return;
  stretchBand(drag.from.ownerSVGElement, drag.from, event);
  aim(partAt(document.elementFromPoint(event.clientX, event.clientY)));
});

document.addEventListener("pointerup", () => {
  if (!drag) return;
  const { from, to, moved } = drag;
  endDrag();
  if (!moved) send("choose", from.dataset.part);
  else if (to) {
    const type = document.getElementById("type")?.value ?? document.getElementById("sender").dataset.type;
    send("edit", JSON.stringify({ action: "link", name: from.dataset.concept, other: to.dataset.concept, type }));
  }
});
document.addEventListener("pointercancel", endDrag);

document.addEventListener("keydown", (event) => {
  const part = partAt(event.target);
  if (event.key === "Escape") endDrag();
  else if (part && ["Enter", " "].includes(event.key)) {
    event.preventDefault();
    send("choose", part.dataset.part);
  } else if (event.key === "Delete" && !event.target.matches("input, select, textarea")) {
    document.querySelector("#drawing [data-removes]")?.click();
  }
});

addEventListener("beforeunload", (event) => hasUnsavedEdits() && event.preventDefault());
document.addEventListener("htmx:confirm", (event) => {
  const isLeaving = event.target.matches("a") && hasUnsavedEdits();
  if (isLeaving && !confirm("Leave this page, and lose the unsaved changes?")) event.preventDefault();
});
