// Reads a scheme and contexts as JSON, and prints what the editor's checks find. Used by tests/checks.py.

import { readFileSync } from "node:fs";

import { errors } from "../../static/editor/checks.js";
import { hints } from "../../static/editor/hints.js";
import { readScheme } from "../../static/editor/scheme.js";
import { Text } from "../../static/editor/text.js";

const given = JSON.parse(readFileSync(0, "utf8"));
const scheme = readScheme(given.scheme);
const found = given.contexts.map(({ markup, ...context }) =>
  [errors, hints].flatMap((check) => check(markup, new Text(context), scheme)),
);
console.log(JSON.stringify(found));
