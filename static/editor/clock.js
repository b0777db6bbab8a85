// Active time: the time between one action and the next, with long pauses cut short.

const LONGEST_PAUSE_MS = 60000;

export class Clock {
  #last = performance.now();

  constructor(seconds) {
    this.seconds = seconds;
  }

  tick() {
    const now = performance.now();
    this.seconds += Math.min(now - this.#last, LONGEST_PAUSE_MS) / 1000;
    this.#last = now;
  }

  /** Time spent in another tab doesn't count. */
  resume() {
    this.#last = performance.now();
  }
}
