// An observable value: subscribers are called with a snapshot after each change.

/** @template {object} Snapshot */
export class Store {
  /** @type {Set<(snapshot: Readonly<Snapshot>) => void>} */
  #listeners = new Set();
  /** The snapshots that some listener has not had yet. @type {Readonly<Snapshot>[]} */
  #untold = [];

  /** @param {Snapshot} first */
  constructor(first) {
    /** @type {Readonly<Snapshot>} */
    this.snapshot = Object.freeze(first);
  }

  /** @param {(snapshot: Readonly<Snapshot>) => void} listener */
  subscribe(listener) {
    if (typeof listener !== "function") throw new TypeError("A listener must be a function.");
    // Two subscriptions of one function must end separately.
    const own = (/** @type {Readonly<Snapshot>} */ snapshot) => listener(snapshot);
    this.#listeners.add(own);
    return () => void this.#listeners.delete(own);
  }

  /**
   * Every listener gets every snapshot in order, even if another one throws or makes a change.
   * @param {Partial<Snapshot>} changes
   */
  update(changes) {
    this.snapshot = Object.freeze({ ...this.snapshot, ...changes });
    const isAlreadyTelling = this.#untold.push(this.snapshot) > 1;
    if (isAlreadyTelling) return;
    const errors = [];
    for (; this.#untold.length; this.#untold.shift())
      for (const listener of [...this.#listeners])
        try {
          if (this.#listeners.has(listener)) listener(this.#untold[0]);
        } catch (error) {
          errors.push(error);
        }
    if (errors.length) throw errors[0];
  }
}
