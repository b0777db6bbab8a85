// On every page but the editor: sends the drafts that are only in this browser, and lists those that can't be sent.

import { Backup } from "./editor/backup.js";

const RETRY_MS = 15000;
let timer = null;
let turn = Promise.resolve();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function notice({ backup, context, page, project, problem }) {
  const name = page ? element("a", { href: page }, context) : context;
  if (!problem)
    return element(
      "p",
      { className: "notice success", role: "status" },
      "Your changes to ",
      name,
      " have now reached the server. They count once you submit it.",
    );
  const discard = () => {
    if (!confirm(`Discard your unsent changes to ${context}? This can't be undone.`)) return;
    backup.clear();
    row.remove();
  };
  const row = element(
    "p",
    { className: "notice error unsent", role: "alert" },
    ...["Your changes to ", name, project ? ` in ${project}` : "", ` are only in this browser. ${problem} `],
    element("button", { type: "button", className: "small", onclick: discard }, "Discard them"),
  );
  return row;
}

async function send() {
  const { user, api } = document.querySelector("[data-user]")?.dataset ?? {};
  clearTimeout(timer);
  const isDue = user && Backup.of(`${user} annotation`).length;
  const results = isDue ? await (await import("./editor/outbox.js")).sendBackups(user, api) : [];
  for (const old of document.querySelectorAll(".unsent")) old.remove();
  document.querySelector("main").prepend(...results.map(notice));
  if (results.some((each) => !each.problem)) document.body.dispatchEvent(new Event("drafts-sent"));
  if (results.some((each) => each.isPassing)) timer = setTimeout(sendInTurn, RETRY_MS);
}

function sendInTurn() {
  turn = turn.then(send, send);
}

sendInTurn();
addEventListener("online", sendInTurn);
document.addEventListener("htmx:load", (event) => event.target.matches("main") && sendInTurn());
