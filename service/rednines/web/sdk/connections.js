// Shares out the connections that streams and long polls may hold.
//
// Over HTTP/1.1 a browser opens six connections to a host, and a phone's app about as many. If
// followers held them all, a play would wait behind them. So they get three, for each host.

import { originOf } from "./addresses.js";

const MOST_HELD = 3;

/** @type {Map<string, number>} */
const heldByOrigin = new Map();

/** A function that gives the connection back, or null if none is spare. @param {string} url */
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
 * A browser names the protocol of another origin only if that sends `Timing-Allow-Origin`.
 * @param {string} origin
 */
function isMultiplexed(origin) {
  const entries = /** @type {PerformanceResourceTiming[]} */ (
    globalThis.performance?.getEntries?.() ?? []
  );
  return entries.some((one) => /^h[23]/.test(one.nextHopProtocol) && originOf(one.name) === origin);
}
