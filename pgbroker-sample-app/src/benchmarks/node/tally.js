const STALL_MILLIS = 60_000;

/** Records which jobs have reached the handler, and when, in `process.hrtime` nanoseconds. */
export class Tally {
  #seen = [];
  #distinct = 0;
  #awaited;
  #firstStart;
  #latestStart;

  record({ number }) {
    const now = process.hrtime.bigint();
    if (this.#seen[number]) {
      return;
    }
    this.#seen[number] = true;
    this.#firstStart ??= now;
    this.#latestStart = now;
    if (++this.#distinct === this.#awaited?.count) {
      this.#awaited.resolve();
    }
  }

  /** Waits until `count` different jobs have started, and returns when the last did. */
  async await(count) {
    while (this.#distinct < count) {
      const before = this.#distinct;
      let timer;
      await new Promise((resolve) => {
        this.#awaited = { count, resolve };
        timer = setTimeout(resolve, STALL_MILLIS);
      });
      clearTimeout(timer);
      if (this.#distinct === before) {
        throw new Error(`Only ${before} of ${count} jobs ran`);
      }
    }
    return this.#latestStart;
  }

  sinceFirstStart() {
    return process.hrtime.bigint() - this.#firstStart;
  }
}
