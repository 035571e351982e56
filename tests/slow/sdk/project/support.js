import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "rednines";

export const url = process.env.REDNINES_URL;
/** Each attempt's time limit. With the default, a slow machine could cause an extra retry. */
export const timeoutSeconds = 60;
/** A tenant that has the sandbox. */
export const platform = new Client(url, { token: process.env.REDNINES_KEY, timeoutSeconds });
export const SEED = "09".repeat(32);

// Seat 0 leads. It holds 7S 8S and a red nine, and no four.
const DEAL = [
  "AS 3S 3H 3D 5S 5H 7S 8S 9H JS JH KS KH",
  "AH AD AC 2S 2H 2D 2C 3C 4S 4H 4D 4C 5D",
  "5C 6S 6H 6D 6C 7H 7D 7C 8H 8D 8C 9S 9C",
  "9D TS TH TD TC JD JC QS QH QD QC KD KC",
];

export async function until(condition) {
  const deadline = process.uptime() + 30; // Some tests move the other clocks.
  while (!(await condition())) {
    assert.ok(process.uptime() < deadline, `Waited too long for ${condition}`);
    await sleep(10);
  }
}

/** One round for four humans, with a known deal. */
export async function newGame({ options, ...fields } = {}) {
  const first_deal = DEAL.map((hand) => hand.split(" "));
  options = { rounds: 1, sealed: false, turn_seconds: 3600, ...options };
  const body = { seats: [{}, {}, {}, {}], seed: SEED, first_deal, options, ...fields };
  const { game, seat_tokens } = await platform.request("POST", "/v1/games", { body });
  const { id } = game;
  const managed = platform.table(id);
  const sandbox = (route, body) =>
    platform.request("POST", `/v1/sandbox/games/{game_id}${route}`, { path: { game_id: id }, body });
  return {
    id,
    managed,
    sandbox,
    tokens: seat_tokens.map(({ token }) => token),
    events: async () => (await managed.request("GET", "/events", { query: { limit: 1000 } })).events,
    fault: (fault, operation, more) => addFault({ fault, operation, game_id: id, ...more }),
    async takeTurn() {
      const table = platform.table(id, { seat: (await managed.request("GET", "")).round.turn });
      await table.play((await table.refresh()).you.suggested);
    },
  };
}

export const addFault = (body) => platform.request("POST", "/v1/sandbox/faults", { body });

/** A `fetch` that notes each request in its `sent`: the URL's last word, its key and its status. */
export function spy(send = fetch) {
  const sent = [];
  async function noting(url, init) {
    const note = { url, to: new URL(url).pathname.split("/").pop(), status: null };
    sent.push(Object.assign(note, { key: init.headers["Idempotency-Key"] }));
    const response = await send(url, init);
    note.status = response.status;
    return response;
  }
  return Object.assign(noting, { sent, to: (word) => sent.filter(({ to }) => to === word) });
}

/** Seat 0's table. `heard` has all the events that `onChange` got, and `sent` the requests. */
export function sit(t, game, { fetch: send, ...settings } = {}) {
  const [heard, sent, leaving] = [[], spy(send), new AbortController()];
  t.after(() => leaving.abort());
  const table = new Client(url, { fetch: sent, timeoutSeconds }).table(game.id, {
    token: game.tokens[0],
    signal: leaving.signal,
    onChange(view, events) {
      heard.push(...events);
      if (events.length) assert.equal(events.at(-1).seq, view.version);
    },
    ...settings,
  });
  /** Waits until the SDK's table has caught up with the service. */
  const caughtUp = async () => {
    const { version } = await game.managed.request("GET", "");
    await until(() => table.game?.version === version);
  };
  return { table, heard, sent, leaving, caughtUp };
}

/** Starts a fake server to use in place of the service. */
export async function standIn(t, answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** A `fetch` through a fake proxy, which fails URLs containing `word` while its `status` is set. */
export function faultyProxy(word = "") {
  const proxy = async (url, init) => {
    if (!proxy.status || !url.includes(word)) return fetch(url, init);
    const headers = { "Content-Type": "text/html", ...proxy.headers };
    return new Response("<h1>Error</h1>", { status: proxy.status, headers });
  };
  return proxy;
}

export const finish = (game) => game.sandbox("/autoplay", { until: "game_end" });

export const names = (cards) => cards.map(({ card }) => card).join(" ");
