// The answer fields of the side panel, with the numbers, the value and the suggestions of an expression.

import { inWords } from "../arithmetic/fractions.js";
import { numbersOf } from "../arithmetic/numbers.js";
import { constantNote, workOut } from "../arithmetic/relevance.js";
import { filledIn } from "../arithmetic/trees.js";
import { answer } from "../marking.js";
import { offeredExpressions, takeExpression } from "../solving.js";
import { percent, shortened } from "../wording.js";
import { button, commandButton, h, keyCap } from "./dom.js";

const MOST_KEYS = 30;
const SIGNS = { "+": "+", "−": "-", "×": "*", "÷": "/", "(": "(", ")": ")" };

export const expressionInput = () => document.querySelector("input.expression");

/** Inserts the words at the caret, or else at the end. */
export function typeIntoExpression(words) {
  const input = expressionInput();
  const isOpen = document.activeElement === input;
  const [start, end] = isOpen ? [input.selectionStart, input.selectionEnd] : [input.value.length, input.value.length];
  const isSpaced = words !== ")" && /[^\s(]$/.test(input.value.slice(0, start));
  input.focus();
  input.setRangeText(isSpaced ? ` ${words}` : words, start, end, "end");
  input.dispatchEvent(new Event("input"));
}

function inputRow(editor, field) {
  const properties = {
    "data-field": field.name,
    oninput: (event) => editor.update((state) => answer(state, field.name, event.target.value)),
  };
  const isExpression = field.type === "expression";
  const typed = isExpression
    ? { autocomplete: "off", spellcheck: "false", placeholder: "Type it, or click its numbers" }
    : { dir: "auto" };
  return [
    field,
    () =>
      h(
        "label.answer",
        {},
        h("span", {}, field.question || field.name, " ", isExpression && keyCap("Shift+e")),
        field.choices
          ? h(
              "select",
              properties,
              ["", ...field.choices].map((choice) => h("option", { value: choice }, choice)),
            )
          : h(isExpression ? "input.expression" : "input", { ...properties, ...typed, maxlength: 10000 }),
      ),
  ];
}

function workedOut(source, text) {
  const { tree, value, cause } = workOut(source, text);
  return cause ? { cause } : { filled: filledIn(tree, numbersOf(text), text), value: shortened(inWords(value), 320) };
}

function expressionRows(editor, field) {
  const { state } = editor;
  const { text } = state;
  const own = state.work.markup.answers[field.name]?.value ?? "";
  const result = own.trim() ? workedOut(own, text) : {};
  const numbers = numbersOf(text)
    .slice(0, MOST_KEYS)
    .map(({ place }) => text.slice(...place));
  const key = (words, ...content) => button(".small", { onclick: () => typeIntoExpression(words) }, content);
  const note = constantNote(state.work.markup, text, field);
  const hasKeys = editor.commands.some((command) => command.id === "take-expression");
  return [
    [
      ["value", result],
      () =>
        h(
          "output.worked",
          { classes: { failure: result.cause } },
          result.cause ?? (result.value && [`${result.filled} = `, h("strong", {}, result.value)]),
        ),
    ],
    note && [["constant", note], () => h("p.help", {}, note)],
    [
      ["keypad", numbers],
      () =>
        h(
          "div.row.keypad",
          { role: "group", "aria-label": "Numbers and signs" },
          numbers.map((words, at) => key(`NUM${at}`, h("span.quiet", {}, `NUM${at}`), words)),
          h(
            "span.row",
            {},
            Object.entries(SIGNS).map(([shown, sign]) => key(sign, shown)),
          ),
        ),
    ],
    ...offeredExpressions(state).map(({ value: source, confidence }, at) => {
      const { filled, value } = workedOut(source, text);
      const properties = { "aria-pressed": String(source === own), "data-control": `expression ${at}`, title: source };
      return [
        [properties, filled, confidence],
        () =>
          button(
            ".line.proposal",
            { ...properties, onclick: () => editor.update((now) => takeExpression(now, at)) },
            hasKeys && keyCap(String(at + 1)),
            h("span.words", {}, `${filled} = `, h("strong", {}, value)),
            h("span.confidence", {}, percent(confidence)),
          ),
      ];
    }),
    commandButton(editor, "imply", "Mark the text to match", { selector: ".small.imply" }),
  ];
}

export function fieldRows(editor) {
  return editor.state.scheme.fields.flatMap((field) => {
    const note = editor.state.work.markup.answers[field.name]?.note;
    return [
      inputRow(editor, field),
      note && [["note", note], () => h("p.problem", {}, note)],
      ...(field.type === "expression" ? expressionRows(editor, field) : []),
    ];
  });
}

/** Updates the answer fields. The inputs are never rebuilt, so that they keep their caret. */
export function fillFields(container, state) {
  for (const input of container.querySelectorAll("[data-field]")) {
    const value = state.work.markup.answers[input.dataset.field]?.value ?? "";
    if (input.value !== value) input.value = value;
  }
}
