// Compiled, and never run.

import { Client, Problem, type Game, type Schemas, type Snapshot } from "rednines";

const client = new Client("https://cards.example");
const table = client.table("id");
const path = { game_id: "id" };

const game: Game = await client.request("GET", "/v1/games/{game_id}", { path, query: { wait: 1 } });
const page: Schemas["GamePage"] = await client.request("GET", "/v1/games");
const seat: Schemas["TakenSeat"] = await table.request("POST", "/seats");
const nothing: null = await table.request("DELETE", "/seats/{seat}", { path: { seat: 1 } });
await table.request("PATCH", "", { body: { listed: true }, token: "host" });
await client.request("GET", "/v1/games", { query: { created_after: new Date() } });
const snapshot: Snapshot = table.getSnapshot();

const answered = (await table.request("GET", "/events")).events;
for (const event of [...snapshot.events, ...table.events, ...answered]) {
  if (event.type === "cards_played") event.cards[0].as_rank + event.seat;
  if (event.type === "round_ended") event.result.hands;
  // @ts-expect-error: no such type of event
  event.type === "card_played";
  // @ts-expect-error: a pass has no cards
  if (event.type === "passed") event.cards;
}
const { code } = new Problem(0, {});
code === "not_your_turn" || code === "unreachable" || code === "redirected";
// @ts-expect-error: no such code
code === "not_you_turn";
// @ts-expect-error: no such reason
game.hold?.reason === "pause";
// @ts-expect-error: a snapshot is frozen
snapshot.events.pop();
// @ts-expect-error: a limit is no date
await client.request("GET", "/v1/games", { query: { limit: new Date() } });

// @ts-expect-error: no such route
await client.request("GET", "/v1/game");
// @ts-expect-error: no such method on this route
await table.request("GET", "/plays");
// @ts-expect-error: a stream is no request
await table.request("GET", "/stream");
// @ts-expect-error: the path's parameter is missing
await client.request("GET", "/v1/games/{game_id}");
// @ts-expect-error: the seat is missing
await table.request("POST", "/seats/{seat}/away");
// @ts-expect-error: the body is missing
await table.request("POST", "/plays");
// @ts-expect-error: this takes no body
await table.request("POST", "/start", { body: { now: true } });
// @ts-expect-error: no such field
await table.request("POST", "/ready", { body: { entrpy: "" } });
// @ts-expect-error: no such query parameter
await table.request("GET", "/events", { query: { afer: 1 } });
// @ts-expect-error: no such kind of seat
await client.request("POST", "/v1/games", { body: { seats: [{ kind: "robot" }] } });
// @ts-expect-error: the answer has no such field
(await table.request("GET", "/hint")).hand;
// @ts-expect-error: a card is an object
table.draft.add("AS");
