// Work that the server has not confirmed, kept in the browser so that it outlives a reload or a crash.

export class Backup {
  /** `subject` says whose work on what it is. Each tab writes under a name of its own. */
  constructor(subject, writer) {
    this.prefix = `rubricator work ${subject} `;
    this.key = this.prefix + writer;
  }

  /** Whether it could be kept: storage may be full or switched off. */
  keep(base, work) {
    try {
      localStorage.setItem(this.key, JSON.stringify({ base, work }));
      return true;
    } catch {
      return false;
    }
  }

  clear(key = this.key) {
    try {
      localStorage.removeItem(key);
    } catch {
      // Without storage there is nothing to clear.
    }
  }

  /** What earlier pages left behind, each as { key, base, work }. */
  leftBehind() {
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
      return keys.map((key) => ({ key, ...JSON.parse(localStorage.getItem(key)) }));
    } catch {
      return [];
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
