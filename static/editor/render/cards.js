// The side panel's list: suggestions, link targets, a card for each statement, other links, fields and questions.

import { anchorsFor } from "../grouping.js";
import { afterMarking } from "../guide.js";
import { moveTo, startLinking, toggleNumbered } from "../linking.js";
import { mark, remove } from "../marking.js";
import { focusOn, focused } from "../selection.js";
import { tell } from "../state.js";
import { accept, reject, suggestedStatement } from "../suggestions.js";
import { togglesOf, viewOf } from "../view.js";
import { counted, percent, quoted } from "../wording.js";
import { built, button, commandButton, h, keyCap, patch } from "./dom.js";
import { fieldRows, fillFields } from "./fields.js";
import { line, lineOf, linkRow } from "./lines.js";
import { tagOf } from "./marks.js";

/** Fills a statement's empty slot with the selection, or with the element in focus. */
function fillSlot(state, anchorId, label) {
  const anchor = viewOf(state).span.get(anchorId);
  const element = focused(state);
  const aimed = { ...state, building: anchorId };
  if (state.selection) return afterMarking(state, mark(aimed, label));
  const fits =
    element?.label === label && !element.suggested && anchorsFor(element, state.work.markup, state).includes(anchor);
  return fits
    ? moveTo(state, element, anchor)
    : tell(aimed, `Select the words of the ${label}, and then click this slot.`);
}

function statementCard(editor, statement, view) {
  const { state } = editor;
  const { scheme } = state;
  const { anchor, parts, number } = statement;
  const slots = [...scheme.elementRoles].filter(([, role]) => role.sources.includes(anchor.label));
  const order = (part) => scheme.roles.findIndex((role) => role.name === part.link.type);
  const card = {
    number,
    building: anchor.id === state.building,
    anchor: lineOf(anchor, state),
    parts: parts
      .toSorted((a, b) => order(a) - order(b))
      .map(({ link, span }) => lineOf(span, state, scheme.elementRoles.has(span.label) ? undefined : link.type)),
    empty: slots
      .filter(([label]) => !parts.some((part) => part.span.label === label))
      .reverse()
      .map(([label]) => scheme.label.get(label))
      .map(({ name, tag, colour }) => ({ name, tag, colour })),
    // A role that no label joins automatically is filled by picking a span.
    open: scheme.roles
      .filter((role) => role.sources.includes(anchor.label) && !slots.some(([, slot]) => slot === role))
      .filter((role) => !parts.some((part) => part.link.type === role.name))
      .map((role) => role.name),
    toggles: togglesOf(statement, view, scheme).map(({ type, target, link, number: key }) => ({
      key,
      type: type.name,
      tag: tagOf(target, view, scheme),
      hue: scheme.label.get(target.label).colour,
      on: Boolean(link && !link.suggested),
      offered: link?.suggested && percent(link.confidence),
    })),
  };
  const isOffered =
    card.anchor.suggested || card.parts.some((part) => part.suggested) || card.toggles.some((toggle) => toggle.offered);
  const act = (change) => () => editor.update(change);
  const tool = (name, sign, change) =>
    button(
      ".tool",
      { title: `${name} statement ${number}`, "aria-label": `${name} statement ${number}`, onclick: act(change) },
      sign,
    );
  const members = (now) => [
    anchor.id,
    ...viewOf(now)
      .statementOf.get(anchor.id)
      .parts.map((part) => part.span)
      .filter((span) => !span.suggested && scheme.elementRoles.has(span.label))
      .map((span) => span.id),
  ];

  return [
    card,
    () =>
      h(
        "section.statement",
        { classes: { building: card.building, suggested: card.anchor.suggested }, "aria-label": `Statement ${number}` },
        h("span.count", {}, number),
        h(
          "div.row",
          {},
          line(editor, card.anchor),
          isOffered
            ? [
                tool("Accept", "✓", (now) => accept(now, suggestedStatement(now, { withTargets: true }, anchor.id))),
                tool("Reject", "✕", (now) => reject(now, suggestedStatement(now, {}, anchor.id))),
              ]
            : tool("Remove", "✕", (now) => remove(now, members(now))),
        ),
        card.parts.map((part) => line(editor, part)),
        card.empty.length + card.open.length + card.toggles.length > 0 &&
          h(
            "div.row.slots",
            {},
            card.empty.map(({ name, tag, colour }) =>
              button(
                ".slot",
                {
                  hue: colour,
                  "aria-label": `Empty ${tag} slot`,
                  title: `No ${name}`,
                  onclick: act((now) => fillSlot(now, anchor.id, name)),
                },
                tag,
              ),
            ),
            card.open.map((name) =>
              button(
                ".slot",
                {
                  title: `Pick its ${name}`,
                  onclick: act((now) => startLinking(focusOn(now, anchor.id), scheme.link.get(name))),
                },
                name,
              ),
            ),
            h("span.grow"),
            card.toggles.map(({ key, type, tag, hue, on, offered }) =>
              button(
                ".toggle",
                {
                  hue,
                  classes: { suggested: offered },
                  "aria-pressed": String(on),
                  title: `${type} ${tag} (${key})`,
                  "data-control": `${anchor.id} ${key}`,
                  onclick: act((now) => toggleNumbered(now, key, anchor.id)),
                },
                h("span", { "aria-hidden": "true" }, on ? "✓" : "→"),
                h("span.unseen", {}, type),
                tag,
                offered && ` · ${offered}`,
                card.building && keyCap(String(key)),
              ),
            ),
          ),
      ),
  ];
}

function questionRow(question) {
  return [
    question,
    () =>
      h(
        "section.question",
        { "aria-label": "Your question" },
        h("p", {}, question.quote && `${quoted(question.quote)}: `, question.text),
        h(question.answer ? "strong" : "span.quiet", {}, question.answer || "The lead has not answered yet."),
      ),
  ];
}

function suggestionBar(editor, { offered }) {
  const count =
    offered.spans.length +
    offered.answers.length +
    offered.links.filter((link) => !editor.state.scheme.link.get(link.type).role).length;
  if (!count && !offered.links.length) return null;
  return [
    ["suggestions", count],
    () =>
      h(
        "div.row.offer",
        {},
        h("span.grow", {}, counted(count || 1, "suggestion")),
        built(commandButton(editor, "accept-all", "Accept all", { selector: ".small" })),
        built(commandButton(editor, "reject-all", "Reject all", { selector: ".small" })),
      ),
  ];
}

export function drawCards(container, editor) {
  const { state, item, sheet } = editor;
  const { scheme } = state;
  const view = viewOf(state);
  const statements = view.statements.filter((statement) => sheet.isNear(statement.anchor));
  const onCards = new Set(
    statements.flatMap((statement) => togglesOf(statement, view, scheme).map((toggle) => toggle.link)),
  );
  const others = view.spans.filter((span) => !view.statementOf.has(span.id) && sheet.isNear(span));
  const onward = new Map(others.map((span) => [span.id, []]));
  const apart = [];
  for (const link of view.links) {
    const isListed = !scheme.link.get(link.type).role && !onCards.has(link) && sheet.isNear(view.span.get(link.source));
    if (isListed) (onward.get(link.source) ?? apart).push(link);
  }
  const note = item.blind ? "This context is marked blind, without suggestions." : item.model_note;
  patch(container, [
    suggestionBar(editor, view),
    ...fieldRows(editor),
    ...statements.map((statement) => statementCard(editor, statement, view)),
    ...others.flatMap((span) => {
      const one = lineOf(span, state, tagOf(span, view, scheme));
      return [[one, () => line(editor, one)], ...onward.get(span.id).map((link) => linkRow(editor, link, view, true))];
    }),
    ...apart.map((link) => linkRow(editor, link, view)),
    !view.spans.length &&
      !scheme.expression && [
        "empty",
        () =>
          h(
            "p.quiet",
            {},
            "Select some words, then press a label's key or click it. If there is nothing to mark, just submit.",
          ),
      ],
    ...item.questions.map(questionRow),
    note && [note, () => h("p.help", {}, note)],
  ]);
  fillFields(container, state);
}
