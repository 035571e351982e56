// Blocks a script's plays until a file named `go` exists, and reports each request that fails.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const send = fetch;

globalThis.fetch = async (url, init) => {
  if (url.endsWith("/plays") && !existsSync("go")) {
    console.log("held");
    while (!existsSync("go")) await sleep(20);
  }
  return send(url, init).catch((error) => {
    console.log("failed");
    throw error;
  });
};
