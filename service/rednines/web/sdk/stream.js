// Reads server-sent events with `fetch`. `EventSource` would need the token in the URL, and hides
// the keep-alives by which a dead connection is noticed.

import { TIMEOUT_SECONDS, prepare, retryAfterOf } from "./requests.js";
import { throwIfAborted, timeLimit } from "./waiting.js";

/** @import { Call } from "./requests.js" */

const KEEP_ALIVE_SECONDS = 7;

export const canStream = () =>
  typeof TextDecoder === "function" && "body" in (globalThis.Response?.prototype ?? {});

/**
 * Gives `handle` the data of each message, until it returns false or the stream ends. The result
 * says whether the service sent anything, and how many seconds to wait before the next stream.
 * @param {string} template
 * @param {Call} call
 * @param {(name: string | undefined, data: any) => boolean} handle
 */
export async function readStream(template, call, handle) {
  const { timeoutSeconds = TIMEOUT_SECONDS, fetch = globalThis.fetch } = call;
  const { url, init } = prepare("GET", template, call);
  const limit = timeLimit(timeoutSeconds, call.signal);
  try {
    const response = await fetch(url, { ...init, signal: limit.signal }).catch(() => null);
    if (response) call.onResponse?.(response);
    let retryAfter = response ? retryAfterOf(response) : 0;
    let isHeard = retryAfter > 0;
    const isStream = response?.headers.get("Content-Type")?.startsWith("text/event-stream");
    const reader = isStream && response?.body?.getReader();
    const decoder = reader && new TextDecoder();
    for (let rest = ""; reader && decoder; ) {
      const chunk = await reader.read().catch(() => null);
      if (!chunk?.value) break;
      limit.renew(KEEP_ALIVE_SECONDS + timeoutSeconds);
      const messages = (rest + decoder.decode(chunk.value, { stream: true })).split("\n\n");
      rest = messages.pop() ?? "";
      for (const { event, data, retry } of messages.map(fieldsOf)) {
        throwIfAborted(call.signal);
        isHeard = true;
        if (retry) retryAfter = Number(retry) / 1000;
        if (data && !handle(event, JSON.parse(data))) return { isHeard, retryAfter };
      }
    }
    throwIfAborted(call.signal);
    return { isHeard, retryAfter };
  } finally {
    limit.end();
  }
}

/**
 * The service writes each field on one line, as `name: value`.
 * @param {string} message @returns {Record<string, string | undefined>}
 */
const fieldsOf = (message) =>
  Object.fromEntries(message.split("\n").map((line) => line.split(/: ?(.*)/s, 2)));
