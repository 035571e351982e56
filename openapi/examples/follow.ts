// Plays a whole game against three bots over the stream, with the client that @hey-api/openapi-ts
// generates.
// Usage: node follow.js URL. With an API key in REDNINES_KEY, it plays as a platform's server would.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { client } from "./client/client.gen.js";
import { createGame, streamGame, submitPlay } from "./client/index.js";
import type { Game, GameEvent, Presence, Problem } from "./client/index.js";

/** The stream's messages by their `event` name, as `x-messages` in the contract maps them. */
type Message =
  | { event: undefined; data: GameEvent }
  | { event: "view"; data: Game }
  | { event: "presence"; data: Presence };
type Answer<T> = { data?: T; error?: Problem; response?: Response };

const ATTEMPTS = 8;

/** Send a request, with retries. A POST keeps its idempotency key, so it takes effect once. */
async function send<T>(request: (once: { "Idempotency-Key": string }) => Promise<Answer<T>>) {
  const once = { "Idempotency-Key": randomUUID() };
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const { data, error, response } = await request(once);
    if (data) return data;
    if (response && ![429, 502, 503, 504].includes(response.status)) {
      throw new Error(`${error?.code}: ${error?.detail}`);
    }
    await sleep(1000 * Number(response?.headers.get("Retry-After") ?? 0.1 * 2 ** attempt));
  }
  throw new Error("The service does not answer.");
}

/** The game's messages. The client resumes a broken stream, but not one that the service closed. */
async function* follow(game_id: string, seat: number | undefined, after: number) {
  for (;;) {
    let event: string | undefined, failure: unknown;
    let pause = 1000;
    const { stream } = await streamGame({
      path: { game_id },
      query: { seat, after, presence: true },
      sseMaxRetryAttempts: ATTEMPTS,
      onSseError: (error) => (failure = error),
      // This is called just before the stream yields the same message's data.
      onSseEvent: (message) => {
        [event, failure] = [message.event, undefined];
        after = Number(message.id ?? after);
        pause = message.retry ?? pause;
      },
    });
    for await (const data of stream) yield { event, data } as Message;
    if (failure) throw failure;
    await sleep(pause);
  }
}

const key = process.env.REDNINES_KEY;
client.setConfig({ baseUrl: process.argv[2], auth: key });
const body = { seats: [{ name: "Ann" }, ...Array(3).fill({ kind: "bot" })] };
const created = await send((headers) => createGame({ headers, body }));
const mine = created.seat_tokens[0];
client.setConfig({ auth: key || mine.token });
const path = { game_id: created.game.id };
// With an API key, a request must name the seat to act for. A seat token implies its seat.
const seat = key ? mine.seat : undefined;

for await (const { event, data } of follow(path.game_id, seat, 0)) {
  if (event === undefined && data.type === "round_started") {
    console.log(`Round ${data.round}`);
  } else if (event === "presence") {
    const connected = data.seats.filter((one) => one.connected).map((one) => one.seat);
    console.log(`Connected: ${connected.join(", ")}`);
  } else if (event === "view" && data.status !== "playing") {
    console.log(`Game ${data.id} is ${data.status}. Winners: ${data.winners.join(", ")}`);
    break;
  } else if (event === "view" && data.you && !data.hold && data.round?.turn === data.you.seat) {
    const body = { cards: data.you.suggested, expected_version: data.version };
    await send((headers) => submitPlay({ path, query: { seat }, headers, body }));
  }
}
