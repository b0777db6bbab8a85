// Work that the server has not confirmed, kept in the browser so that it outlives a reload or a crash.

const PREFIX = "rubricator work ";

/** Names one person's work on one context. The text is in it, in case another installation had this address before. */
export const subjectOf = (user, kind, id, context) =>
  `${user} ${kind} ${id} ${JSON.stringify([context.id, context.text.length])}`;

export class Backup {
  /** Each tab is a `writer`, and keeps a backup of its own. */
  constructor(subject, writer) {
    Object.assign(this, { subject, writer, key: `${PREFIX}${subject} ${writer}` });
  }

  /** Those whose subject starts with these words. */
  static of(start) {
    try {
      return Object.keys(localStorage)
        .filter((key) => key.startsWith(`${PREFIX}${start} `))
        .map((key) => new Backup(...key.slice(PREFIX.length).split(/ (?=\S+$)/)));
    } catch {
      return [];
    }
  }

  /** { base, work }, and unless an earlier release wrote it { version, superseded, seconds, page }. Null if gone. */
  read() {
    try {
      return JSON.parse(localStorage.getItem(this.key));
    } catch {
      return null;
    }
  }

  /** Whether it could be kept: storage may be full or switched off. */
  keep(entry) {
    try {
      localStorage.setItem(this.key, JSON.stringify(entry));
      return true;
    } catch {
      return false;
    }
  }

  clear() {
    try {
      localStorage.removeItem(this.key);
    } catch {
      // Without storage there is nothing to clear.
    }
  }
}

export const preferences = {
  get(name) {
    try {
      return localStorage.getItem(`rubricator ${name}`);
    } catch {
      return null;
    }
  },
  set(name, value) {
    try {
      localStorage.setItem(`rubricator ${name}`, value);
    } catch {
      // The choice then lasts as long as the page.
    }
  },
};
