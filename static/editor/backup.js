// Work that the server has not confirmed, kept in the browser so that it outlives a reload or a crash.

const PREFIX = "rubricator work ";

/**
 * The storage key for one person's work on one context. It depends on the text too, in case another installation once
 * had this address.
 */
export const subjectOf = (user, kind, id, context) =>
  `${user} ${kind} ${id} ${JSON.stringify([context.id, context.text.length])}`;

export class Backup {
  /** Each tab is a `writer`, and keeps a backup of its own. */
  constructor(subject, writer) {
    Object.assign(this, { subject, writer, key: `${PREFIX}${subject} ${writer}` });
  }

  /** The backups whose subject starts with this prefix. */
  static of(start) {
    try {
      return Object.keys(localStorage)
        .filter((key) => key.startsWith(`${PREFIX}${start} `))
        .map((key) => new Backup(...key.slice(PREFIX.length).split(/ (?=\S+$)/)));
    } catch {
      return [];
    }
  }

  /** Returns { base, work, version, superseded, seconds, page }, or null. Earlier releases wrote only the first two. */
  read() {
    try {
      return JSON.parse(localStorage.getItem(this.key));
    } catch {
      return null;
    }
  }

  /** Stores the entry, and returns whether that worked: storage may be full or switched off. */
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
      // Without storage, the setting lasts only until the page is left.
    }
  },
};
