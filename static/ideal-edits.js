// Sends edits to an ideal explanation one at a time. Each reply redraws the page, so it restores what was typed since.

const waiting = [];
// The request in flight, as { values, shown }.
let sent = null;
// The server's notices on earlier queued edits. They are kept here because the next reply would wipe them off the page.
let notices = [];

const typingFields = () => [...document.querySelectorAll("#drawing :is(input, select, textarea)[id]")];
const shownConcept = () => document.querySelector("#concept [name=concept]")?.value;

export const hasUnsavedEdits = () => Boolean(sent || document.querySelector("[data-unsaved]"));

export function sendEdit(values) {
  const last = waiting.at(-1) ?? sent?.values;
  const isDoubleClick = values.do !== "undo" && JSON.stringify(values) === JSON.stringify(last);
  if (!isDoubleClick) waiting.push(values);
  if (!sent) sendNext();
}

function sendNext() {
  const [form, values] = [document.getElementById("sender"), waiting.shift()];
  sent = null;
  if (!form || !values) {
    [waiting.length, notices] = [0, []];
    return;
  }
  const hidden = ([name, value]) => Object.assign(document.createElement("input"), { type: "hidden", name, value });
  form.lastElementChild.replaceChildren(...Object.entries(values).map(hidden));
  sent = { values, shown: new Map(typingFields().map((field) => [field.id, field.value])) };
  form.requestSubmit();
}

function onSubmit(event) {
  const { target: form, submitter } = event;
  if (!form.matches("#drawing form:not(#sender)")) return;
  event.preventDefault();
  event.stopPropagation();
  // The chosen concept's fields go with every request, as they stand when it is sent.
  const own = form.id === "concept" ? {} : Object.fromEntries(new FormData(form));
  delete own.csrfmiddlewaretoken;
  if ("new" in own) form.elements.new.value = "";
  if (own.new === "" && sent) return;
  sendEdit(submitter?.name ? { ...own, [submitter.name]: submitter.value } : own);
}

/** Captures what is being typed, and returns a function that puts it back into the redrawn page. */
function takeTyping() {
  const concepts = [shownConcept(), sent.shown.get("name")?.trim()];
  const typed = typingFields().filter((field) => field.id === "new" || field.value !== sent.shown.get(field.id));
  const kept = typed.map((field) => [field.id, field.value, field.selectionStart, field.selectionEnd]);
  return () => {
    for (const [id, value, ...selection] of kept) {
      const field = document.getElementById(id);
      if (!field || (field.closest("#concept") && !concepts.includes(shownConcept()))) continue;
      field.value = value;
      field.setSelectionRange?.(...selection);
    }
  };
}

function afterReply(putBack) {
  putBack();
  document.querySelector("#drawing .heading")?.after(...notices);
  notices = [...document.querySelectorAll("#drawing > [role=alert]")];
  sendNext();
}

function afterFailure() {
  const names = [sent.values, ...waiting.splice(0)].flatMap((values) => values.new || []);
  if (names.length) {
    const textContent = `Not added: ${names.join(", ")}.`;
    const notice = Object.assign(document.createElement("p"), {
      className: "notice error",
      role: "alert",
      textContent,
    });
    document.querySelector("#drawing .heading")?.after(notice);
  }
  sendNext();
}

document.addEventListener("submit", onSubmit, { capture: true });
document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr } }) => {
  if (target.id !== "sender") return;
  let putBack = null;
  // This event fires before "load", in which htmx redraws the page.
  xhr.addEventListener("readystatechange", () => {
    if (xhr.readyState === XMLHttpRequest.DONE && xhr.status === 200) putBack = takeTyping();
  });
  xhr.addEventListener("loadend", () => (putBack ? afterReply(putBack) : afterFailure()));
});
