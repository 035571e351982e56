// The page's connection to the service that served it.

import { Client } from "../../sdk/rednines.js";

/** Makes a client that retries temporary failures until `signal` aborts. */
export const connect = (signal, onReach) =>
  new Client(new URL(".", location.href).href, { signal, onReach, retrySeconds: Infinity });

/** For `.catch`: a refusal with one of these statuses or codes becomes null. */
export const ignoring =
  (...expected) =>
  (error) => {
    if (expected.includes(error.status) || expected.includes(error.code)) return null;
    throw error;
  };
