export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function listed(words, last = "and") {
  return words.length > 1 ? `${words.slice(0, -1).join(", ")} ${last} ${words.at(-1)}` : (words[0] ?? "");
}

export function shortened(text, limit) {
  const characters = [...text];
  return characters.length <= limit ? text : `${characters.slice(0, limit - 1).join("")}…`;
}

export const quoted = (text, limit = 40) => `“${shortened(text, limit)}”`;

export const attributesInWords = (mark) =>
  Object.entries(mark.attributes ?? {})
    .map(([name, value]) => (value === true ? name : value))
    .join(", ");

export const rubricChanged = (version) => `The rubric has changed. This context follows version ${version}.`;

// No model is certain.
export const percent = (share) => `${Math.min(Math.round(100 * share), 99)}%`;
