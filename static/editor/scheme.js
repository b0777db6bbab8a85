// A scheme as the server sends it, with its defaults filled in. It mirrors annotator/corpus/scheme.py.

import { shortened } from "./wording.js";

const FEW_LABELS = 8;
const TAG_LENGTH = 14;
const ENTRY = { definition: "", advice: [], examples: [] };
const LABEL = { ...ENTRY, colour: "#7a8699", key: "", place: "anywhere", extent: "free" };
const LINK = { ...ENTRY, reach: "context", limit: null };

/**
 * A map that gives a placeholder for an unknown name, so that a mark whose label was renamed can be shown and fixed.
 */
class ByName extends Map {
  constructor(entries, standIn) {
    super(entries.map((entry) => [entry.name, entry]));
    this.standIn = standIn;
  }

  get(name) {
    return super.get(name) ?? { ...this.standIn, name, tag: shortened(String(name), TAG_LENGTH) };
  }
}

export function readScheme(definition) {
  const labels = definition.labels.map((label) => ({
    ...LABEL,
    ...label,
    tag: label.tag || shortened(label.name, TAG_LENGTH),
  }));
  const links = (definition.links ?? []).map((link) => ({ ...LINK, ...link }));
  const label = new ByName(labels, LABEL);
  const roles = links.filter((link) => link.role);
  const elementRoles = new Map();
  for (const role of roles.toReversed()) {
    for (const name of role.targets) if (label.get(name).needs_anchor) elementRoles.set(name, role);
  }
  return {
    ...{ attributes: [], fields: [], rules: {}, hints: [], steps: [], patterns: [] },
    ...definition,
    labels,
    links,
    label,
    roles,
    elementRoles,
    expression: definition.fields?.find((field) => field.type === "expression"),
    link: new ByName(links, { ...LINK, sources: [], targets: [] }),
    relations: links.filter((link) => !link.role),
    anchors: new Set(roles.flatMap((role) => role.sources)),
  };
}

/** Whether there are too many labels to see at a glance, or to give each a key. */
export function hasManyLabels(scheme) {
  const inUse = scheme.labels.filter((label) => !label.retired);
  return inUse.length > FEW_LABELS || inUse.some((label) => !label.key);
}

export function joins(type, source, target) {
  const forward = type.sources.includes(source) && type.targets.includes(target);
  return forward || (Boolean(type.symmetric) && type.sources.includes(target) && type.targets.includes(source));
}

export function attributesOf(scheme, name) {
  return scheme.attributes.filter((attribute) => attribute.on.includes(name));
}
