// Requests to the service, repeated until it answers.

import { uuid } from "./random.js";

const ANSWER_SECONDS = 10;
const LONGEST_WAIT_SECONDS = 15;
const TEMPORARY = [429, 502, 503, 504];

let skew = 0;

/** The service's time, which deadlines are set by. */
export const now = () => Date.now() + skew;

/** A refusal, with the `code` and `params` of its problem document. */
export class Problem extends Error {
  constructor(status, { code, detail, params }) {
    super(detail ?? `The service answered with status ${status}.`);
    Object.assign(this, { status, code, params });
  }
}

/** For `.catch`: a refusal with one of these statuses or codes becomes null. */
export const ignoring =
  (...expected) =>
  (error) => {
    if (expected.includes(error.status) || expected.includes(error.code)) return null;
    throw error;
  };

/** Ends early when the network comes back, the tab is shown or hidden, or `signal` aborts. */
export function sleep(seconds, signal) {
  const listeners = new AbortController();
  const until = { signal: listeners.signal };
  return new Promise((wake) => {
    setTimeout(wake, seconds * 1000);
    signal.addEventListener("abort", wake, until);
    addEventListener("online", wake, until);
    document.addEventListener("visibilitychange", wake, until);
  }).finally(() => listeners.abort());
}

/** Every request ends when `signal` does. `onReach` is told whether the service is answering. */
export function connect(signal, onReach) {
  return async function request(method, path, { token, body, query = {}, key = uuid() } = {}) {
    const search = String(new URLSearchParams(query));
    const headers = {};
    if (token) headers.Authorization = `Bearer ${token}`;
    if (body) headers["Content-Type"] = "application/json";
    // One key for all attempts, so a request whose answer was lost takes effect once.
    if (method !== "GET") headers["Idempotency-Key"] = key;
    const options = { method, headers, body: body && JSON.stringify(body) };

    for (let failures = 0; ; failures++) {
      signal.throwIfAborted();
      const answer = await attempt(`v1/${path}${search && "?"}${search}`, options, signal);
      signal.throwIfAborted();
      if (answer && (!TEMPORARY.includes(answer.status) || answer.wait > LONGEST_WAIT_SECONDS)) {
        onReach(true);
        if (answer.status >= 400) throw new Problem(answer.status, answer.content ?? {});
        return answer.content;
      }
      onReach(false);
      const seconds = answer?.wait || Math.min(0.25 * 2 ** failures, 3);
      await sleep(seconds * (1 + Math.random() / 2), signal);
    }
  };
}

/** The answer, or null if none came complete and in time. */
async function attempt(url, options, signal) {
  const limit = new AbortController();
  const giveUp = () => limit.abort();
  const timer = setTimeout(giveUp, ANSWER_SECONDS * 1000);
  signal.addEventListener("abort", giveUp);
  try {
    const response = await fetch(url, { ...options, signal: limit.signal });
    const { status, headers } = response;
    // A proxy's own error has no such header.
    if (headers.has("X-Service-Time")) skew = Date.parse(headers.get("X-Service-Time")) - Date.now();
    const content = headers.get("Content-Type")?.includes("json") ? await response.json() : null;
    return { status, content, wait: Number(headers.get("Retry-After")) };
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", giveUp);
  }
}
