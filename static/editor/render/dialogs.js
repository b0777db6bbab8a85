// What opens over the editor: the keys, the rubric, and short questions. Marking itself never opens one.

import { isComposing, shownKey } from "../keys.js";
import { h } from "./dom.js";
import { example, nameOf } from "./rubric.js";

function open(title, selector, ...content) {
  const dialog = h(
    `dialog${selector}`,
    { "aria-label": title },
    h(
      "div.row",
      {},
      h("h2.grow", {}, title),
      h("button.small", { type: "button", onclick: () => dialog.close() }, "Close"),
    ),
    content,
  );
  dialog.addEventListener("close", () => {
    dialog.remove();
    document.getElementById("sheet").focus({ preventScroll: true });
  });
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && isComposing(event)) event.preventDefault();
  });
  document.body.append(dialog);
  dialog.showModal();
  dialog.scrollTop = 0;
  return dialog;
}

/** Opens a help dialog, which the same key closes again. */
function openReference(title, key, ...content) {
  const dialog = open(title, ".reference", h("div.columns", { tabindex: 0, autofocus: true }, content));
  dialog.addEventListener("keydown", (event) => {
    if (event.key.toLowerCase() !== key) return;
    event.stopPropagation();
    dialog.close();
  });
  return dialog;
}

export function showKeys(commands) {
  const groups = [...new Set(commands.map((command) => command.group))];
  const caps = ({ keys, shown }) => (shown ? [shown] : keys.map(shownKey)).map((key) => [h("kbd", {}, key), " "]);
  openReference(
    "Keys",
    "?",
    groups.map((group) =>
      h(
        "section",
        {},
        h("h3", {}, group),
        h(
          "dl.keys",
          {},
          commands
            .filter((command) => command.group === group && command.keys.length)
            .map((command) => [h("dt", {}, caps(command)), h("dd", {}, command.title)]),
        ),
      ),
    ),
  );
}

export function showPatterns(scheme) {
  openReference(
    "Types of statement",
    "t",
    scheme.patterns.map(({ name, parts = {}, example: source }, at) =>
      h(
        "section",
        {},
        h("h3", {}, `${at + 1}. ${name}`),
        h(
          "p.quiet",
          {},
          Object.entries(parts)
            .map(([label, part]) => `${label}: ${part}`)
            .join(" · "),
        ),
        source && example(source, scheme),
      ),
    ),
  );
}

export function showRubric(scheme, first, graphTemplate) {
  const graph = graphTemplate && graphTemplate.content.cloneNode(true);
  for (const part of graph ? graph.querySelectorAll("[data-colour]") : [])
    part.style.setProperty("--hue", part.dataset.colour);
  const entries = [...scheme.labels.filter((label) => !label.retired), ...scheme.relations];
  entries.sort((a, b) => (b.name === first) - (a.name === first));
  openReference(
    "The rubric",
    "r",
    graph,
    entries.map((entry) =>
      h(
        "section",
        {},
        h("h3", {}, nameOf(entry)),
        h("p", {}, entry.definition),
        entry.advice.length > 0 &&
          h(
            "ul.quiet",
            {},
            entry.advice.map((advice) => h("li", {}, advice)),
          ),
        entry.examples.map((source) => example(source, scheme)),
      ),
    ),
  );
}

/** Asks for a label, and resolves to its name or null. Enter takes the first match; names match before definitions. */
export function chooseLabel(scheme) {
  return new Promise((resolve) => {
    const give = (name) => {
      dialog.close();
      resolve(name);
    };
    const choices = h("div.choices");
    const narrow = (typed) => {
      const words = typed.toLowerCase().split(/\s+/);
      const having = (text) => (label) =>
        !label.retired && words.every((word) => text(label).toLowerCase().includes(word));
      const found = new Set([
        ...scheme.labels.filter(having((label) => `${label.name} ${label.tag}`)),
        ...scheme.labels.filter(having((label) => label.definition)),
      ]);
      const choice = (label) =>
        h(
          "button.line",
          { type: "button", hue: label.colour, onclick: () => give(label.name) },
          nameOf(label),
          h("span.quiet.grow.clipped", {}, label.definition),
        );
      choices.replaceChildren(...(found.size ? [...found].map(choice) : [h("p.quiet", {}, "No label matches.")]));
    };
    const field = h("input", {
      autofocus: true,
      "aria-label": "Part of a label's name",
      oninput: () => narrow(field.value),
    });
    const dialog = open("Find a label", ".asking", field, choices);
    dialog.addEventListener("keydown", (event) => {
      if (isComposing(event)) return;
      const step = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
      const first = choices.querySelector("button");
      if (step) (event.target === field ? first : (event.target[step] ?? field))?.focus();
      else if (event.key === "Enter" && event.target === field) first?.click();
      else return;
      event.preventDefault();
      event.stopPropagation();
    });
    dialog.addEventListener("close", () => resolve(null));
    narrow("");
  });
}

/** Resolves to what was typed or chosen, or to null. */
export function askFor({ title, action, value = "", choices = [], limit }) {
  return new Promise((resolve) => {
    const give = (words) => {
      resolve(words);
      dialog.close();
    };
    const field = h(
      "textarea",
      { rows: 2, dir: "auto", maxlength: limit, autofocus: true, "aria-label": title },
      value,
    );
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
      event.preventDefault();
      event.stopPropagation();
      give(field.value);
    });
    const dialog = open(
      title,
      ".asking",
      field,
      h(
        "div.row.wraps",
        {},
        choices.map((choice) => h("button.small", { type: "button", onclick: () => give(choice) }, choice)),
        h("span.grow"),
        h("button.primary", { type: "button", onclick: () => give(field.value) }, action),
      ),
    );
    dialog.addEventListener("close", () => resolve(null));
  });
}
