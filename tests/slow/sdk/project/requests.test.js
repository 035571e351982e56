import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, newKey } from "rednines";
import { addFault, faultyProxy, newGame, platform, sit, spy, standIn, until, url } from "./support.js";

const ACE = [{ card: "AS" }];
const statuses = (sent) => sent.map(({ status }) => status);

/** Client settings that abort only the first play, and only after the service has accepted it. */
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

test("a play is repeated after a CDN's error", async (t) => {
  const [game, proxy] = [await newGame(), faultyProxy("/plays")];
  const { table, sent } = sit(t, game, { fetch: proxy });
  proxy.status = 522;
  const playing = table.play(ACE);
  await until(() => sent.to("plays")[0]?.status);
  proxy.status = null;
  assert.equal(await playing, true);
});

test("what may be repeated, and what is a refusal, depends on who is to blame", async (t) => {
  let answer;
  const address = await standIn(t, (_, response) => {
    const [status, type, body] = answer;
    response.writeHead(status, { "Content-Type": type }).end(body);
  });
  const meet = async (...given) => {
    answer = given;
    const request = new Client(address, { retrySeconds: 0 }).request("GET", "/v1/service");
    const { code, isTemporary, isRefusal } = await request.then(assert.fail, (error) => error);
    return [code, isTemporary, isRefusal];
  };
  const ours = (status, code) =>
    meet(status, "application/problem+json", JSON.stringify({ code, status, detail: "Why." }));
  const [passing, lasting] = [true, false].map((is) => ["unreachable", is, false]);

  for (const status of [408, 429, ...Array.from({ length: 100 }, (_, index) => 500 + index)])
    assert.deepEqual(await meet(status, "text/html", "<h1>Error</h1>"), passing, status);
  assert.deepEqual(await meet(200, "text/plain", "Please log in."), passing);
  assert.deepEqual(await meet(500, "application/json", '{"code": "Upstream"}'), passing);
  for (const status of [400, 401, 403, 404, 413])
    assert.deepEqual(await meet(status, "application/json", '{"code": 5}'), lasting, status);
  assert.deepEqual(await ours(404, "not_found"), ["not_found", false, true]);
  assert.deepEqual(await ours(408, "request_timeout"), ["request_timeout", true, false]);
  assert.deepEqual(await ours(500, "internal_error"), ["internal_error", false, false]);
  answer = [200, "text/plain", "# HELP"];
  assert.equal(await new Client(address).request("GET", "/metrics"), "# HELP");
});

test("a mock's problem needs only its code, as in the guide's Pact test", async (t) => {
  const headers = { "Content-Type": "application/problem+json" };
  const body = JSON.stringify({ code: "not_your_turn" });
  const address = await standIn(t, (_, response) => response.writeHead(409, headers).end(body));
  await assert.rejects(new Client(address).request("GET", "/v1/service"), {
    code: "not_your_turn",
    isRefusal: true,
    message: "The service answered with status 409.",
  });
});

test("a Retry-After may be a date", async (t) => {
  const headers = {
    Date: "Sat, 03 Feb 2001 04:05:06 GMT",
    "Retry-After": "Sat, 03 Feb 2001 04:07:06 GMT",
  };
  const address = await standIn(t, (_, response) => response.writeHead(503, headers).end());
  const request = new Client(address, { retrySeconds: 0 }).request("GET", "/v1/service");
  await assert.rejects(request, { retryAfter: 120 });
});

test("setting the device's clock does not cut the retries short", async (t) => {
  const [game, proxy] = [await newGame(), faultyProxy()];
  const later = Date.now() + 3_600_000;
  const onResponse = () => {
    proxy.status = null;
    t.mock.method(Date, "now", () => later);
  };
  proxy.status = 502;
  assert.equal((await game.managed.request("GET", "", { fetch: proxy, onResponse })).id, game.id);
});

for (const status of [301, 302, 303, 307, 308])
  test(`a ${status} is an error at once, and nothing is sent on`, async (t) => {
    const seen = [];
    const address = await standIn(t, ({ method, url }, response) => {
      seen.push(`${method} ${url}`);
      if (url.startsWith("/old")) response.writeHead(status, { Location: url.slice(4) }).end();
      else response.writeHead(200, { "Content-Type": "application/json" }).end('{"games": []}');
    });
    const client = new Client(`${address}/old`);
    const redirected = { code: "redirected", status, isTemporary: false };
    await assert.rejects(client.request("POST", "/v1/games", { body: {} }), redirected);
    await assert.rejects(client.table("1").follow(), redirected);
    assert.deepEqual(
      seen.map((line) => line.split("?")[0]),
      ["POST /old/v1/games", "GET /old/v1/games/1/events"],
    );

    const following = (url, init) => fetch(url, { ...init, redirect: "follow" });
    const request = client.request("POST", "/v1/games", { body: {}, fetch: following });
    await assert.rejects(request, { code: "redirected" });
  });

test("a Date in a query is sent as RFC 3339", async () => {
  const external_id = newKey();
  const { managed } = await newGame({ seats: [{ external_id }, {}, {}, {}] });
  const created = Date.parse((await managed.request("GET", "")).created_at);
  const count = async (query) =>
    (await platform.request("GET", "/v1/games", { query: { external_id, ...query } })).games.length;
  const [before, after] = [new Date(created - 1), new Date(created + 1)];
  assert.equal(await count({ created_after: before, created_before: after }), 1);
  assert.equal(await count({ created_after: after }), 0);
  for (const created_after of [new Date(NaN), NaN, {}])
    await assert.rejects(count({ created_after }), { name: "Problem", code: "invalid_request" });
});

test("any other value in a query is sent as its text", async () => {
  const fetch = spy();
  await platform.request("GET", "/v1/games", { query: { limit: 1n, status: ["waiting"] }, fetch });
  assert.equal(new URL(fetch.sent[0].url).search, "?limit=1&status=waiting");
});

test("with no page, a relative URL is refused only when a request needs it", async () => {
  const table = new Client("/api").table("1");
  assert.equal(table.getSnapshot().game, null);
  await assert.rejects(table.follow(), { name: "TypeError", message: /Outside a web page/ });
  assert.ok(await new Client(new URL(url)).request("GET", "/v1/service"));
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
