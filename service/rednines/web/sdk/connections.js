// Limits how many connections streams and long polls may keep open.
//
// Over HTTP/1.1 a browser opens six connections to a host, and a phone's app about as many. If
// streams and long polls used them all, a play would have to wait. So they may use three per host.

import { originOf } from "./addresses.js";

const MOST_HELD = 3;

/** @type {Map<string, number>} */
const heldByOrigin = new Map();

/**
 * Reserves a connection. Returns a function that releases it, or null if none is free.
 * @param {string} url
 */
export function holdConnection(url) {
  const origin = originOf(url);
  const held = () => heldByOrigin.get(origin) ?? 0;
  if (held() >= MOST_HELD && !isServer() && !isMultiplexed(origin)) return null;
  heldByOrigin.set(origin, held() + 1);
  return () => void heldByOrigin.set(origin, held() - 1);
}

/** Node opens as many connections as it is asked to. */
const isServer = () =>
  Boolean(/** @type {any} */ (globalThis).process?.versions?.node) && !globalThis.document;

/**
 * Whether the origin is known to use HTTP/2 or HTTP/3, where the limit does not apply. A browser
 * reveals the protocol of another origin only if it sends `Timing-Allow-Origin`.
 * @param {string} origin
 */
function isMultiplexed(origin) {
  const entries = /** @type {PerformanceResourceTiming[]} */ (
    globalThis.performance?.getEntries?.() ?? []
  );
  return entries.some((one) => /^h[23]/.test(one.nextHopProtocol) && originOf(one.name) === origin);
}
