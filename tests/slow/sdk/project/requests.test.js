import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { Client, newKey } from "rednines";
import { addFault, newGame, platform, sit, spy, until, url } from "./support.js";

const ACE = [{ card: "AS" }];
const statuses = (sent) => sent.map(({ status }) => status);

/** A server that stands where the service should be. */
async function standIn(t, answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Settings with which only the first play is given up, and only once the service has taken it. */
function givingUpOnce(game) {
  const isTaken = async () => (await game.events()).some(({ type }) => type === "cards_played");
  let plays = 0;
  function fetch(url, { signal, ...init }) {
    const real = new AbortController();
    if (url.endsWith("/plays") && ++plays === 1)
      signal.addEventListener("abort", () => until(isTaken).then(() => real.abort()));
    return globalThis.fetch(url, { ...init, signal: real.signal });
  }
  return { fetch, timeoutSeconds: 0.1 };
}

for (const [fault, status] of [
  ["lost_reply", null],
  ["slow", null],
  ["unavailable", 503],
  ["rate_limited", 429],
]) {
  test(`after ${fault} there is exactly one play`, async (t) => {
    const game = await newGame();
    const reached = [];
    const onReach = (isAnswering) => reached.at(-1) === isAnswering || reached.push(isAnswering);
    const [more, settings] = fault === "slow" ? [{ seconds: 30 }, givingUpOnce(game)] : [{}, {}];
    const { table, sent } = sit(t, game, { ...settings, onReach });
    await game.fault(fault, "submitPlay", more);
    assert.equal(await table.play(ACE), true);

    assert.deepEqual(statuses(sent.to("plays")), [status, 200]);
    assert.equal(new Set(sent.to("plays").map(({ key }) => key)).size, 1);
    assert.deepEqual(reached, [true, false, true]);
    const plays = (await game.events()).filter(({ type }) => type === "cards_played");
    assert.equal(plays.length, 1);
    assert.equal(table.game.round.turn, 1);
  });
}

test("after lost_reply there is exactly one game", async () => {
  const [external_id, fetch] = [newKey(), spy()];
  await addFault({ fault: "lost_reply", operation: "createGame", times: 2 });
  const body = { seats: [{ external_id }, {}, {}, {}] };
  const { game } = await platform.request("POST", "/v1/games", { body, fetch });
  assert.deepEqual(statuses(fetch.sent), [null, null, 201]);
  const { games } = await platform.request("GET", "/v1/games", { query: { external_id } });
  assert.deepEqual(
    games.map(({ id }) => id),
    [game.id],
  );
});

test("a request that is given up can be repeated with its problem's key", async () => {
  const game = await newGame();
  await game.fault("lost_reply", "submitPlay");
  const options = { token: game.tokens[0], body: { cards: ACE }, retrySeconds: 0 };
  const problem = await game.managed.request("POST", "/plays", options).catch((error) => error);
  assert.deepEqual([problem.code, problem.status, problem.isTemporary], ["unreachable", 0, true]);
  const view = await game.managed.request("POST", "/plays", { ...options, key: problem.key });
  assert.equal(view.round.pile.length, 1);
});

test("a refusal is a Problem, and is not repeated", async (t) => {
  const { table, sent } = sit(t, await newGame());
  await assert.rejects(table.play([{ card: "7S" }]), {
    name: "Problem",
    status: 409,
    code: "must_continue",
    params: { rank: "8", card: "8S" },
    isTemporary: false,
  });
  assert.equal(sent.to("plays").length, 1);
});

test("a gateway's error and a login page are retried, and a long Retry-After is not", async (t) => {
  const html = { "Content-Type": "text/html" };
  const answers = [
    [502, html],
    [200, html],
    [429, { "Retry-After": "3600" }],
  ];
  const address = await standIn(t, (_, response) => response.writeHead(...answers.shift()).end());
  await assert.rejects(new Client(address).request("GET", "/v1/service"), { retryAfter: 3600 });
});

test("an abort ends a request that gets no answer", async (t) => {
  const leaving = new AbortController();
  const client = new Client(await standIn(t, () => leaving.abort()), { signal: leaving.signal });
  await assert.rejects(client.request("GET", "/v1/service"), { name: "AbortError" });
});

test("bad input is refused at once, and text stays text in a URL", async () => {
  const fetch = spy();
  const client = new Client(`${url}/`, { fetch });
  for (const address of [undefined, "localhost:8000", `${url}?a`, "http://ann:secret@127.0.0.1"])
    assert.throws(() => new Client(address), TypeError);
  for (const id of [undefined, "", ".."])
    await assert.rejects(client.table(id).refresh(), /needs a value for game_id/);
  await assert.rejects(client.table("1", { token: "a\nb" }).refresh(), /Authorization must be/);
  await assert.rejects(client.request("GET", "/v1/games", { body: {} }), /takes no body/);
  assert.deepEqual(fetch.sent, []);

  await assert.rejects(client.table("../service?").request("GET", ""), { status: 404 });
  const external_id = `a&limit=0 +#é${newKey()}`;
  await newGame({ seats: [{ external_id }, {}, {}, {}] });
  const query = { external_id, cursor: null };
  assert.equal((await platform.request("GET", "/v1/games", { query })).games.length, 1);
});

test("an ETag can be read and sent back", async () => {
  const { managed } = await newGame();
  const headers = {};
  const onResponse = (response) => (headers["If-None-Match"] = response.headers.get("ETag"));
  await managed.request("GET", "", { onResponse });
  assert.equal(await managed.request("GET", "", { headers }), null);
});

test("a key that acts for a seat can still manage the game", async () => {
  const table = platform.table((await newGame()).id, { seat: 2 });
  const { seats } = await table.request("POST", "/seats/{seat}/away", { path: { seat: 3 } });
  assert.deepEqual(
    seats.map(({ away }) => away),
    [false, false, false, true],
  );
  assert.equal((await table.request("POST", "/pause")).hold.reason, "paused");
  assert.equal(await table.request("DELETE", ""), null);
});
