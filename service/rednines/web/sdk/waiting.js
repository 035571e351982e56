// Timers and signals.

/**
 * Ends early when `signal` aborts or, in a page, when the network or the tab comes back.
 * @param {number} seconds @param {AbortSignal} [signal] @returns {Promise<void>}
 */
export function sleep(seconds, signal) {
  const limit = timeLimit(seconds, signal);
  if (limit.signal.aborted) return Promise.resolve();
  const stopWatching = watchPage(["online", "visibilitychange"], limit.end);
  return new Promise((wake) => limit.signal.addEventListener("abort", wake)).then(stopWatching);
}

/**
 * A signal that aborts when `end` is called, or with any of `outer`.
 * @param {(AbortSignal | undefined)[]} outer
 */
export function scope(...outer) {
  const controller = new AbortController();
  const end = () => {
    for (const signal of outer) signal?.removeEventListener("abort", end);
    controller.abort();
  };
  for (const signal of outer) signal?.addEventListener("abort", end);
  if (outer.some((signal) => signal?.aborted)) end();
  return { signal: controller.signal, end };
}

/**
 * A scope that also ends after `seconds`.
 * @param {number} seconds @param {AbortSignal} [outer]
 */
export function timeLimit(seconds, outer) {
  const { signal, end } = scope(outer);
  /** @type {ReturnType<typeof setTimeout>} */
  let timer;
  const renew = (/** @type {number} */ seconds) => {
    clearTimeout(timer);
    // A longer delay than this would fire at once.
    if (!signal.aborted) timer = setTimeout(end, Math.min(seconds * 1000, 2 ** 31 - 1));
  };
  renew(seconds);
  signal.addEventListener("abort", () => clearTimeout(timer));
  return { signal, end, renew };
}

/** Returns a function that stops listening. @param {string[]} types @param {() => void} listener */
export function watchPage(types, listener) {
  // Capturing at the window also catches the events of its document.
  for (const type of types) globalThis.addEventListener?.(type, listener, true);
  return () => types.forEach((type) => globalThis.removeEventListener?.(type, listener, true));
}

/** @param {AbortSignal} [signal] */
export function throwIfAborted(signal) {
  if (signal?.aborted)
    throw signal.reason ?? Object.assign(new Error("It was aborted."), { name: "AbortError" });
}

/** So that the clients of one outage do not all come back at once. @param {number} seconds */
export const spread = (seconds) => seconds * (1 + Math.random() / 2);
