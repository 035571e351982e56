// The service's time, on a device whose own clock may be wrong, be set, or sleep.

const STEP_MILLISECONDS = 1000;

/** Milliseconds that go on evenly when the device's clock is set. They may stop while it sleeps. */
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
 * Calls `listener` once the device's two clocks have moved apart. Either its clock was set or it
 * has slept, and only the service can tell which. Returns a function that stops watching.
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
