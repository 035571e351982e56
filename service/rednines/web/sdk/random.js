// Random values: a player's input to the shuffle, and idempotency keys.

/** 32 random hex digits: a player's input to the shuffle, for `joinGame` and `markReady`. */
export function entropy() {
  if (!globalThis.crypto?.getRandomValues)
    throw new Error("There is no secure random source. Add a polyfill of crypto.getRandomValues.");
  const bytes = globalThis.crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A random UUID. `crypto.randomUUID` is missing on plain-http origins. */
export function newKey() {
  const digits = entropy();
  const variant = "89ab"[parseInt(digits[16], 16) % 4];
  return digits.replace(/(.{8})(.{4}).(.{3}).(.{3})/, `$1-$2-4$3-${variant}$4-`);
}

/**
 * Makes an idempotency key. For a request with no token, the key must be unguessable, because
 * anyone who sends the same key gets the tokens in the answer. Otherwise the key works only with
 * that token, so `Math.random` will do where there is no secure random source.
 * @param {string | null} [token]
 */
export function keyFor(token) {
  if (!token || globalThis.crypto?.getRandomValues !== undefined) return newKey();
  return [Date.now(), Math.random(), Math.random()].map((part) => part.toString(36)).join("-");
}
