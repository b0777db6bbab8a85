// What can be done with the span in focus, and the problems of the markup.

import { fixFor, problemsInTurn } from "../fixes.js";
import { linkTypes, otherHomes, pick, pickable, removeLink, startLinking } from "../linking.js";
import { describe, extensible } from "../marking.js";
import { attributesOf } from "../scheme.js";
import { focusOn, focused } from "../selection.js";
import { togglesOf, viewOf } from "../view.js";
import { quoted } from "../wording.js";
import { built, button, commandButton, h, keyCap, patch } from "./dom.js";
import { lineOf } from "./lines.js";

const PROBLEMS_SHOWN = 3;
const small = { selector: ".small" };

function attributeControls(editor, kind, mark) {
  const set = (name, value) =>
    editor.update((state) => {
      const attributes = { ...mark.attributes, [name]: value };
      if (!value) delete attributes[name];
      return describe(state, kind, mark.id, { attributes });
    });
  return attributesOf(editor.state.scheme, mark.label ?? mark.type).map(({ name, values }) => {
    const [now, control] = [mark.attributes?.[name], `${mark.id} ${name}`];
    if (!values) {
      return h(
        "label",
        {},
        h("input", {
          type: "checkbox",
          checked: now === true,
          "data-control": control,
          onchange: (event) => set(name, event.target.checked),
        }),
        ` ${name}`,
      );
    }
    const options = ["", ...values].map((value) => h("option", { value, selected: value === now }, value));
    return h(
      "label",
      {},
      `${name} `,
      h("select.small", { "data-control": control, onchange: (event) => set(name, event.target.value) }, options),
    );
  });
}

/** The links from a span that a card's toggles and slots don't already show in full. */
function linksToDetail(state, span) {
  const { scheme } = state;
  const view = viewOf(state);
  const statement = view.statementOf.get(span.id);
  const toggled = statement ? togglesOf(statement, view, scheme).map((toggle) => toggle.link) : [];
  const isPlain = (link) => toggled.includes(link) || scheme.elementRoles.has(view.span.get(link.target).label);
  return state.work.markup.links.filter(
    (link) => link.source === span.id && (!isPlain(link) || link.note || attributesOf(scheme, link.type).length),
  );
}

function spanPanel(editor, span) {
  const { state } = editor;
  const view = viewOf(state);
  const types = span.suggested ? [] : linkTypes(state);
  const links = linksToDetail(state, span).map((link) => ({
    link,
    words: quoted(state.text.quote(view.span.get(link.target).fragments), 24),
  }));
  const commands = span.suggested
    ? [commandButton(editor, "accept", "Accept", small), commandButton(editor, "reject", "Reject", small)]
    : [
        commandButton(editor, "remove", "Remove", small),
        otherHomes(state).length ? commandButton(editor, "move", "Move", small) : null,
        commandButton(editor, "also", "Also…", small),
        commandButton(editor, "note", "Note", { ...small, showsKey: false }),
      ];
  const linkButton = (type, at) =>
    button(
      ".small",
      {
        "aria-pressed": String(state.picking?.type === type),
        onclick: () => editor.update((now) => startLinking(now, type)),
      },
      types.length > 1 ? `${type.name}…` : "Link…",
      !at && keyCap("l"),
    );
  const description = [
    span,
    types.map((type) => type.name),
    state.picking?.type?.name,
    links,
    commands.map((entry) => entry?.[0]),
  ];
  return [
    description,
    () =>
      h(
        "section.inspected",
        { "aria-label": "The span in focus" },
        h(
          "div.row.wraps",
          {},
          commands.map(built),
          types.map(linkButton),
          !span.suggested && attributeControls(editor, "spans", span),
        ),
        span.note && h("p.help", {}, span.note),
        span.references?.map(({ resource, entry, name }) => h("p.help", {}, `${resource}: ${entry} ${name ?? ""}`)),
        links.map(({ link, words }) =>
          h(
            "div.row.wraps",
            {},
            h("span.grow", {}, `${link.type} ${words}`, link.note && h("span.quiet", {}, ` ${link.note}`)),
            attributeControls(editor, "links", link),
            button(
              ".tool",
              { "aria-label": `Note on the ${link.type} link`, onclick: () => editor.writeNote("links", link) },
              "✎",
            ),
            button(
              ".tool",
              {
                "aria-label": `Remove the ${link.type} link`,
                onclick: () => editor.update((now) => removeLink(now, link)),
              },
              "✕",
            ),
          ),
        ),
      ),
  ];
}

/** Lists the link targets that are off screen, since their letters can't be seen in the text. */
function distantTargets(editor) {
  const { state, sheet } = editor;
  return [...pickable(state)].flatMap(([id, letters]) => {
    const span = viewOf(state).span.get(id);
    if (!letters.startsWith(state.picking.typed) || sheet.isOnScreen(span)) return [];
    const { name, words, hue } = lineOf(span, state);
    const sentence = state.text.sentenceAt(span.fragments[0][0]) + 1;
    const build = () =>
      button(
        ".line.distant",
        { hue, onclick: () => editor.update((now) => pick(now, id)) },
        h("kbd", {}, letters.toUpperCase()),
        h("span.name", {}, name),
        h("span.words", { dir: "auto" }, words),
        h("span.confidence", {}, `sentence ${sentence}`),
      );
    return [[[id, letters, name, words], build]];
  });
}

function conflictsRow(editor) {
  const { conflicts } = editor.state;
  const dismiss = () => editor.update((state) => ({ ...state, conflicts: [] }));
  const build = () =>
    h(
      "div.problem",
      {},
      h("p", {}, h("strong", {}, "Changes made in two places did not all fit together.")),
      conflicts.map((words) => h("p", {}, words)),
      button(".small", { onclick: dismiss }, "Dismiss"),
    );
  return conflicts.length > 0 && [conflicts, build];
}

export function drawInspector(container, editor) {
  const { state } = editor;
  const span = focused(state);
  const longer = extensible(state);
  const { picking } = state;
  const prompt =
    picking &&
    `Type the letter of ${picking.moving ? "its new statement" : `the ${picking.type.name} target`}, or click it. Esc cancels.`;
  patch(container, [
    prompt && [prompt, () => h("p.prompt", { role: "status" }, prompt)],
    ...distantTargets(editor),
    span && spanPanel(editor, span),
    longer && commandButton(editor, "fragment", `Add to ${quoted(state.text.quote(longer.fragments), 24)}`, small),
  ]);
}

export function drawProblems(container, editor) {
  const problems = problemsInTurn(editor.state);
  const rows = problems.slice(0, PROBLEMS_SHOWN).map((problem, at) => {
    const title = fixFor(problem, editor.state)?.title;
    const fix = () => editor.update((state) => fixFor(problem, state).apply(state));
    const show = () => problem.spans.length && editor.update((state) => focusOn(state, problem.spans[0]));
    return [
      [problem, title, at],
      () =>
        h(
          `div.problem.${problem.severity}`,
          {},
          h(
            "p",
            { onclick: show },
            h("strong", {}, problem.severity === "error" ? "Error: " : "Hint: "),
            problem.message,
            " ",
            h("span.quiet", {}, problem.rule),
          ),
          title && button(".small", { onclick: fix }, title, !at && keyCap("f")),
        ),
    ];
  });
  const more = problems.length - rows.length;
  patch(container, [conflictsRow(editor), ...rows, more > 0 && [more, () => h("p.help", {}, `And ${more} more.`)]]);
}
