// Requests to the service, repeated until it answers.

import { uuid } from "./random.js";

const ANSWER_SECONDS = 10;
const LONGEST_WAIT_SECONDS = 15;
const PASSING = [429, 502, 503, 504];

let skew = 0;

/** The service's time, which deadlines are set by. */
export const now = () => Date.now() + skew;

export class Problem extends Error {
  constructor(status, { code, detail }) {
    super(detail ?? `The service answered with status ${status}.`);
    Object.assign(this, { status, code });
  }
}

export const sleep = (seconds) => new Promise((wake) => setTimeout(wake, seconds * 1000));

/** Every request ends when `signal` does. `onLink(false)` tells of trouble, and `true` of its end. */
export function connect(signal, onLink) {
  return async function request(method, path, { token, body, query = {} } = {}) {
    const search = String(new URLSearchParams(query));
    const headers = {};
    if (token) headers.Authorization = `Bearer ${token}`;
    if (body) headers["Content-Type"] = "application/json";
    // One key for all attempts, so a request whose answer was lost takes effect once.
    if (method === "POST") headers["Idempotency-Key"] = uuid();
    const options = { method, headers, body: body && JSON.stringify(body) };

    for (let failures = 0; ; failures++) {
      signal.throwIfAborted();
      const seconds = ANSWER_SECONDS + (query.wait ?? 0);
      const answer = await attempt(`v1/${path}${search && "?"}${search}`, options, seconds, signal);
      signal.throwIfAborted();
      if (answer && (!PASSING.includes(answer.status) || answer.wait > LONGEST_WAIT_SECONDS)) {
        onLink(true);
        if (answer.status >= 400) throw new Problem(answer.status, answer.content ?? {});
        return answer.content;
      }
      onLink(false);
      await sleep((answer?.wait || Math.min(0.25 * 2 ** failures, 3)) * (1 + Math.random() / 2));
    }
  };
}

/** The answer, or null if none came whole and in time. */
async function attempt(url, options, seconds, signal) {
  const limit = new AbortController();
  const giveUp = () => limit.abort();
  const timer = setTimeout(giveUp, seconds * 1000);
  signal.addEventListener("abort", giveUp);
  try {
    const response = await fetch(url, { ...options, signal: limit.signal });
    const { status, headers } = response;
    // Date has whole seconds, so it only corrects a device that is plainly wrong.
    const ahead = Date.parse(headers.get("Date")) + 500 - Date.now();
    skew = Math.abs(ahead) > 2000 ? ahead : 0;
    const content = headers.get("Content-Type")?.includes("json") ? await response.json() : null;
    return { status, content, wait: Number(headers.get("Retry-After")) };
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", giveUp);
  }
}
