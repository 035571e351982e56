// Sends a request, and retries it after temporary failures.

import { requestUrl } from "./addresses.js";
import { monotonic } from "./clock.js";
import { Problem } from "./problem.js";
import { keyFor } from "./random.js";
import { sleep, spread, throwIfAborted, timeLimit } from "./waiting.js";

export const TIMEOUT_SECONDS = 10;
export const LONG_POLL_SECONDS = 25;
const RETRY_SECONDS = 60;
const LONGEST_RETRY_AFTER_SECONDS = 15;

/**
 * Settings for a client, a table or a single request. The most specific value wins.
 * @typedef {object} Settings
 * @property {string | null} [token] A seat token, a host token or, on a server, an API key.
 * @property {AbortSignal} [signal] Aborts requests, their retries, and `follow`.
 * @property {number} [timeoutSeconds] For each attempt, on top of a long poll's wait. Default 10.
 * @property {number} [retrySeconds] How long a request is retried for. Default 60.
 * @property {(isAnswering: boolean) => void} [onReach] Is called after each attempt, with whether
 *   the service is available.
 * @property {(response: Response) => void} [onResponse] For headers, such as `ETag`.
 * @property {(url: string, init: RequestInit) => Promise<Response>} [fetch]
 */

/**
 * The settings and input of any request, without the types that are specific to its route.
 * @typedef {Settings & { path?: object, query?: Record<string, unknown>, body?: unknown,
 *   headers?: Record<string, string>, key?: string }} Call
 */

/** @param {string} method @param {string} template @param {Call} call @returns {Promise<any>} */
export async function send(method, template, call) {
  const { signal, onReach, retrySeconds = RETRY_SECONDS } = call;
  // All attempts share an idempotency key, so a request whose answer was lost takes effect once.
  const key = method === "GET" ? undefined : (call.key ?? keyFor(call.token));
  const prepared = prepare(method, template, { ...call, key });
  const until = monotonic() + retrySeconds * 1000;

  for (let failures = 0; ; failures++) {
    throwIfAborted(signal);
    const { response, content, problem } = await attempt(prepared, call);
    throwIfAborted(signal);
    if (response) call.onResponse?.(response);
    const mayRepeat = problem?.isTemporary && problem.retryAfter <= LONGEST_RETRY_AFTER_SECONDS;
    onReach?.(!mayRepeat && problem?.code !== "unreachable" && problem?.code !== "redirected");
    if (!problem) return content;
    const seconds = spread(problem.retryAfter || Math.min(0.25 * 2 ** failures, 3));
    if (!mayRepeat || monotonic() + seconds * 1000 > until) throw Object.assign(problem, { key });
    await sleep(seconds, signal);
  }
}

/**
 * Builds the arguments of `fetch`. The input is checked here, because `fetch` throws the same error
 * for bad input as for a lost connection, which would be retried.
 * @param {string} method @param {string} template @param {Call} call
 */
export function prepare(method, template, { path, query, body, token, key, ...call }) {
  const url = requestUrl(template, path, query);
  const headers = { ...call.headers };
  if (token) headers.Authorization = `Bearer ${token}`;
  if (key) headers["Idempotency-Key"] = key;
  if (body !== undefined) headers["Content-Type"] = "application/json";
  for (const [name, value] of Object.entries(headers))
    if (/[^ -~]/.test(value)) throw new TypeError(`${name} must be printable ASCII.`);
  if (method === "GET" && body !== undefined) throw new TypeError("A GET takes no body.");
  // Redirects are not followed: `fetch` would turn a POST into a GET, or drop the credential.
  /** @type {RequestInit} */
  const init = { method, headers, body: JSON.stringify(body), redirect: "manual" };
  // Chromium's cache would queue long polls with one URL behind each other.
  Object.assign(init, { cache: "no-store" });
  return { url, init };
}

/**
 * @param {{url: string, init: RequestInit}} prepared
 * @param {Call} call
 * @returns {Promise<{response?: Response, content?: unknown, problem?: Problem}>}
 */
async function attempt({ url, init }, call) {
  const { query = {}, timeoutSeconds = TIMEOUT_SECONDS, fetch = globalThis.fetch } = call;
  const wait = Number(query.wait ?? (query.after_version === undefined ? 0 : LONG_POLL_SECONDS));
  const limit = timeLimit(timeoutSeconds + wait, call.signal);
  try {
    const response = await fetch(url, { ...init, signal: limit.signal });
    return { response, ...meaningOf(response, await response.text(), url) };
  } catch (cause) {
    const problem = new Problem(0, { detail: "The service does not answer." });
    return { problem: Object.assign(problem, { cause }) };
  } finally {
    limit.end();
  }
}

/** @param {Response} response @param {string} text @param {string} url */
function meaningOf(response, text, url) {
  const { status, headers } = response;
  if (isRedirect(response)) {
    const detail = "The service's URL redirects. Give the client the URL that it leads to.";
    return { problem: new Problem(status, { code: "redirected", detail }) };
  }
  if (status === 204 || status === 304) return { content: null };
  const type = headers.get("Content-Type") ?? "";
  const document = type.includes("json") ? JSON.parse(text) : null;
  if (status >= 400) {
    // A gateway may answer in JSON too, with a `code` of its own. A mock may leave out `detail`.
    const isProblem = type.includes("problem+json") || typeof document?.detail === "string";
    const isOurs = isProblem && typeof document?.code === "string";
    return { problem: new Problem(status, isOurs ? document : {}, retryAfterOf(response)) };
  }
  if (document) return { content: document };
  if (type.startsWith("text/plain") && url.endsWith("/metrics")) return { content: text };
  // Something else answered, such as a Wi-Fi login page that gives every request a 200.
  throw new Error(`The answer is ${type}.`);
}

/**
 * Checks three signs, as a browser hides a redirect's status and a custom `fetch` may follow it.
 * @param {Response} response
 */
const isRedirect = ({ type, redirected, status }) =>
  type === "opaqueredirect" || redirected || (status >= 300 && status < 400 && status !== 304);

/**
 * Returns `Retry-After` in seconds. A date in it is compared with the sender's `Date` header.
 * @param {Response} response
 */
export function retryAfterOf({ headers }) {
  const value = headers.get("Retry-After") ?? "";
  if (/^\d+$/.test(value)) return Number(value);
  return Math.max(0, (Date.parse(value) - Date.parse(headers.get("Date") ?? "")) / 1000) || 0;
}
