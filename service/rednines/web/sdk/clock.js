// The service's time, on a device whose own clock may be wrong, be set, or sleep.

const STEP_MILLISECONDS = 1000;

/** A time in ms that ignores changes to the device's clock. It may stop during sleep. */
export const monotonic = () => globalThis.performance?.now() ?? Date.now();

export class Clock {
  /** How far the service's time is ahead of `monotonic`. */
  #lead = Date.now() - monotonic();

  now() {
    return monotonic() + this.#lead;
  }

  /** @param {Response} response */
  setBy({ headers }) {
    const time = Date.parse(headers.get("X-Service-Time") ?? "");
    if (!Number.isNaN(time)) this.#lead = time - monotonic();
  }
}

/**
 * Calls `listener` once `Date.now` and `monotonic` have drifted apart. Either the device's clock
 * was set or the device has slept, and only the service's time can show which. Returns a function
 * that stops watching.
 * @param {() => void} listener
 */
export function watchForClockStep(listener) {
  const gap = () => Date.now() - monotonic();
  const before = gap();
  /** @type {ReturnType<typeof setTimeout>} */
  let timer;
  const look = () => {
    if (Math.abs(gap() - before) > STEP_MILLISECONDS) listener();
    else timer = setTimeout(look, STEP_MILLISECONDS);
  };
  look();
  return () => clearTimeout(timer);
}
