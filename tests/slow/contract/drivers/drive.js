// Calls the client of @hey-api/openapi-ts for `tour.py`: one JSON line in, one JSON line out.

import { createInterface } from "node:readline";
import * as sdk from "./client/index.js";

for await (const line of createInterface({ input: process.stdin })) {
  const { operation, credential, path, query, body } = JSON.parse(line);
  const options = { baseUrl: process.argv[2], auth: credential, sseMaxRetryAttempts: 1 };
  const { data, error, stream } = await sdk[operation]({ ...options, path, query, body: body ?? undefined });
  for await (const _ of stream ?? []);
  console.log(JSON.stringify(data ?? error ?? null));
}
