// Plays a whole game against three bots, with the types that openapi-typescript generates.
// Usage: node play.js URL. With an API key in REDNINES_KEY, it plays as a platform's server would.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import createClient from "openapi-fetch";
import type { components, paths } from "./rednines.js";

type Problem = components["schemas"]["Problem"];
type Answer<T> = { data?: T; error?: Problem; response: Response };

const ATTEMPTS = 8;

/** Send a request, with retries. A POST keeps its idempotency key, so it takes effect once. */
async function send<T>(request: (once: { "Idempotency-Key": string }) => Promise<Answer<T>>) {
  const once = { "Idempotency-Key": randomUUID() };
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const answer = await request(once).catch(() => undefined);
    if (answer?.data) return answer.data;
    if (answer && ![429, 502, 503, 504].includes(answer.response.status)) {
      throw new Error(`${answer.error?.code}: ${answer.error?.detail}`);
    }
    await sleep(1000 * Number(answer?.response.headers.get("Retry-After") ?? 0.1 * 2 ** attempt));
  }
  throw new Error("The service does not answer.");
}

function connect(credential: string | undefined) {
  return createClient<paths>({
    baseUrl: process.argv[2],
    headers: credential ? { Authorization: `Bearer ${credential}` } : {},
    // Longer than a long poll.
    fetch: (request) => fetch(request, { signal: AbortSignal.timeout(35_000) }),
  });
}

const key = process.env.REDNINES_KEY;
const created = await send((header) =>
  connect(key).POST("/v1/games", {
    params: { header },
    body: { seats: [{ name: "Ann" }, { kind: "bot" }, { kind: "bot" }, { kind: "bot" }] },
  }),
);
const mine = created.seat_tokens[0];
const player = connect(key || mine.token);
const path = { game_id: created.game.id };
// With an API key, a request must name the seat to act for. A seat token implies its seat.
const query = key ? { seat: mine.seat } : {};

function read(after_version?: number) {
  const params = { path, query: { ...query, after_version } };
  return send(() => player.GET("/v1/games/{game_id}", { params }));
}

let game = await read();
while (game.round && game.you) {
  if (game.round.turn === game.you.seat && !game.hold) {
    const body = { cards: game.you.suggested, expected_version: game.version };
    game = await send((header) =>
      player.POST("/v1/games/{game_id}/plays", { params: { path, query, header }, body }),
    );
  } else {
    game = await read(game.version);
  }
}
console.log(`Game ${game.id} is ${game.status}. Winners: ${game.winners.join(", ")}`);
