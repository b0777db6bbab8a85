import { commandTable, isEnabled } from "../../static/editor/commands.js";
import { EMPTY, workOf } from "../../static/editor/markup.js";
import { select } from "../../static/editor/selection.js";
import { initialState } from "../../static/editor/state.js";
import { Text } from "../../static/editor/text.js";

/** An empty editor on these sentences. Tokens end at a space, or at a | that is not part of the text. */
export function editing(scheme, ...lines) {
  const [sentences, tokens] = [[], []];
  let at = 0;
  for (const line of lines) {
    const start = at;
    for (const word of line.split(" ")) {
      for (const piece of word.split("|")) tokens.push([at, (at += [...piece].length)]);
      at += 1;
    }
    sentences.push([start, at - 1]);
  }
  const text = new Text({ text: lines.join(" ").replaceAll("|", ""), sentences, tokens });
  return initialState({ text, scheme, work: workOf({ markup: EMPTY }) });
}

/** ["some words"] selects them, and a string is a key. */
export function act(state, ...actions) {
  return actions.reduce((now, action) => {
    if (Array.isArray(action)) {
      const start = now.text.content.indexOf(action[0]);
      return select(
        now,
        [start, start + action[0].length].map((unit) => now.text.fromUnits(unit)),
      );
    }
    const command = commandTable(now.scheme).find((each) => each.keys.includes(action));
    return isEnabled(command, now) ? command.run(now, action) : now;
  }, state);
}

export const selected = ({ text, selection }) => text.slice(selection.start, selection.end);
export const spansOf = ({ text, work }) =>
  work.markup.spans.map((span) => `${span.label} ${text.quote(span.fragments)}`);
