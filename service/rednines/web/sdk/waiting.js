// Timers and signals.

/**
 * Waits, but ends early when `signal` aborts, the network returns or the tab's visibility changes.
 * @param {number} seconds @param {AbortSignal} [signal] @returns {Promise<void>}
 */
export function sleep(seconds, signal) {
  const limit = timeLimit(seconds, signal);
  if (limit.signal.aborted) return Promise.resolve();
  const stopWatching = watchPage(["online", "visibilitychange"], limit.end);
  return new Promise((wake) => limit.signal.addEventListener("abort", wake)).then(stopWatching);
}

/**
 * Returns `{signal, end}`. The signal aborts when `end` is called or any of `outer` aborts.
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
 * Like `scope`, but the signal also aborts after `seconds`. `renew` restarts the timer.
 * @param {number} seconds @param {AbortSignal} [outer]
 */
export function timeLimit(seconds, outer) {
  const { signal, end } = scope(outer);
  /** @type {ReturnType<typeof setTimeout>} */
  let timer;
  const renew = (/** @type {number} */ seconds) => {
    clearTimeout(timer);
    // `setTimeout` fires at once if its delay is over 2 ** 31 - 1 ms.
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

/**
 * Adds up to 50% of jitter, so that clients do not all retry at once after an outage.
 * @param {number} seconds
 */
export const spread = (seconds) => seconds * (1 + Math.random() / 2);
