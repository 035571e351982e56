import assert from "node:assert/strict";
import { test } from "node:test";
import { faultyProxy, finish, newGame, platform, sit, until } from "./support.js";

/** Lets a test move the device's clock, and the monotonic one, ahead by some milliseconds. */
function deviceClocks(t) {
  const ahead = { wall: 0, monotonic: 0 };
  const [wall, monotonic] = [Date.now, performance.now.bind(performance)];
  t.mock.method(Date, "now", () => wall() + ahead.wall);
  t.mock.method(performance, "now", () => monotonic() + ahead.monotonic);
  return ahead;
}

for (const stream of [true, false]) {
  const [way, operation] = stream ? ["stream", "streamGame"] : ["events", "listEvents"];
  const isOpen = (sent, count = 1) =>
    stream ? sent.to(way)[count - 1]?.status === 200 : sent.to(way).length > count;

  test(`by ${way}, no fault makes it miss an event or hear one twice`, async (t) => {
    const game = await newGame();
    const { table, heard, sent, caughtUp } = sit(t, game);
    const ending = table.follow({ stream });
    await until(() => isOpen(sent));
    for (const fault of ["slow", "lost_reply", "unavailable", "rate_limited"]) {
      const before = sent.to(way).length;
      await game.fault(fault, operation, fault === "slow" ? { seconds: 1 } : {});
      await game.sandbox("/disconnect");
      await game.takeTurn();
      await until(() => sent.to(way).length > before); // This one meets the fault.
      await game.takeTurn();
      await game.takeTurn();
      await caughtUp();
      if (stream) await until(() => isOpen(sent, before + (fault === "slow" ? 1 : 2)));
    }
    await finish(game);
    assert.equal((await ending).status, "finished");
    assert.deepEqual(heard, await game.events());
    assert.deepEqual(table.events, heard);
  });

  test(`by ${way}, it goes back with a game that has lost plays`, async (t) => {
    // A second game, two turns behind, stands in for a stale replica that takes over.
    const [game, twin] = [await newGame(), await newGame()];
    await game.takeTurn();
    await game.takeTurn();
    const fetch = (url, init) => {
      if (!table.game) return globalThis.fetch(url, init);
      const headers = { Authorization: `Bearer ${twin.tokens[0]}` };
      return globalThis.fetch(url.replace(game.id, twin.id), { ...init, headers });
    };
    const { table } = sit(t, game, { fetch });
    const ending = table.follow({ stream });
    await until(() => table.game?.id === twin.id);
    assert.equal(table.getSnapshot().liveAfter, table.game.version);
    assert.deepEqual(table.events, await twin.events());
    await finish(twin);
    await ending;
    assert.deepEqual(table.events, await twin.events());
  });

  test(`by ${way}, it shows presence, and ends when the token dies or on an abort`, async (t) => {
    const game = await newGame();
    const [ann, bo] = [sit(t, game), sit(t, game, { token: game.tokens[1] })];
    const aborted = assert.rejects(bo.table.follow({ stream }), { name: "AbortError" });
    await until(async () => (await game.managed.request("GET", "/presence")).seats[1].connected);
    const refused = assert.rejects(ann.table.follow({ stream, presence: true }), { status: 401 });
    await until(() => ann.table.presence[1]?.connected);
    assert.equal(ann.table.presence[2].connected, false);
    await game.managed.request("POST", "/seats/{seat}/token", { path: { seat: 0 } });
    await refused;
    bo.leaving.abort();
    await aborted;
  });

  test(`by ${way}, its own signal ends it, and leaves the table usable`, async (t) => {
    const game = await newGame();
    const signals = [];
    const fetch = (url, init) => (signals.push(init.signal), globalThis.fetch(url, init));
    const { table, heard, sent } = sit(t, game, { fetch });
    const unmount = new AbortController();
    const stopped = table.follow({ stream, signal: unmount.signal });
    await until(() => isOpen(sent));
    unmount.abort(new Error("Unmounted."));
    assert.ok(signals.every(({ aborted }) => aborted));
    await assert.rejects(stopped, /Unmounted/);
    const before = sent.sent.length;
    await assert.rejects(table.follow({ stream, signal: unmount.signal }), /Unmounted/);
    assert.equal(sent.sent.length, before);

    assert.equal(await table.play([{ card: "AS" }]), true);
    const ending = table.follow({ stream });
    await finish(game);
    await ending;
    assert.deepEqual(heard, await game.events());
  });

  test(`by ${way}, it outlasts whatever a proxy answers, from its first request on`, async (t) => {
    const [game, proxy] = [await newGame(), faultyProxy()];
    const { table, heard, sent, caughtUp } = sit(t, game, { fetch: proxy, retrySeconds: 0 });
    const outage = async (status) => {
      proxy.status = status;
      await game.sandbox("/disconnect");
      await until(() => sent.to("events").some((one) => one.status === status));
      await game.takeTurn();
      proxy.status = null;
      await caughtUp();
    };
    const first = outage(522);
    const ending = table.follow({ stream });
    await Promise.race([ending, first]);
    // A proxy's 404 does not say that the game is gone.
    await Promise.race([ending, outage(404)]);
    await finish(game);
    await ending;
    assert.deepEqual(heard, await game.events());
  });

  test(`by ${way}, it asks the service for the time when the device has slept`, async (t) => {
    const game = await newGame({ options: { turn_seconds: 300 } });
    const ahead = deviceClocks(t);
    let slept = 0;
    async function fetch(url, init) {
      const response = await globalThis.fetch(url, init);
      const headers = new Headers(response.headers);
      const time = new Date(Date.parse(headers.get("X-Service-Time")) + slept);
      headers.set("X-Service-Time", time.toISOString());
      return new Response(response.body, { status: response.status, headers });
    }
    const { table, sent } = sit(t, game, { fetch });
    const ending = table.follow({ stream });
    await until(() => isOpen(sent));
    const before = sent.to("events").length;
    // Time has passed for the service and the device's clock, and not for the monotonic one.
    ahead.wall = slept = 120_000;
    await until(() => table.secondsUntil(table.game.round.deadline) <= 180);
    assert.match(sent.to("events")[before].url, /wait=0/);
    await finish(game);
    await ending;
  });
}

test("a URL that leads elsewhere ends it at once", async (t) => {
  const proxy = Object.assign(faultyProxy(), { status: 404 });
  const { table } = sit(t, await newGame(), { fetch: proxy });
  await assert.rejects(table.follow(), { status: 404, code: "unreachable" });
});

test("while it is refused a stream it keeps up, and then it streams again", async (t) => {
  const [game, proxy] = [await newGame(), faultyProxy("/stream")];
  Object.assign(proxy, { status: 429, headers: { "Retry-After": "1" } });
  const { table, sent, caughtUp } = sit(t, game, { fetch: proxy });
  const ending = table.follow();
  await until(() => sent.to("stream").length);
  await game.takeTurn();
  await caughtUp();
  await until(() => sent.to("stream")[1]?.status === 429);
  proxy.status = null;
  await until(() => sent.to("stream").at(-1).status === 200);
  await finish(game);
  await ending;
});

test("in Node, twelve tables each have a stream", async (t) => {
  const game = await newGame();
  const seated = Array.from({ length: 12 }, () => sit(t, game));
  const endings = seated.map(({ table }) => table.follow());
  await until(() => seated.every(({ sent }) => sent.to("stream")[0]?.status === 200));
  await finish(game);
  await Promise.all(endings);
});

test("a slow answer to a play does not take the view back", async (t) => {
  const game = await newGame();
  let isHeld = true;
  const fetch = async (url, init) => {
    const response = await globalThis.fetch(url, init);
    if (url.endsWith("/plays")) await until(() => !isHeld);
    return response;
  };
  const { table, heard, caughtUp } = sit(t, game, { fetch });
  const ending = table.follow();
  await caughtUp();
  const playing = table.play([{ card: "AS" }]);
  await until(() => table.game.round.turn === 1);
  await game.takeTurn();
  await caughtUp();
  isHeld = false;
  assert.equal(await playing, true);
  assert.equal(table.game.round.turn, 2);
  await finish(game);
  await ending;
  assert.deepEqual(heard, await game.events());
});

test("streams that are held back give way to long polls", async (t) => {
  const game = await newGame();
  const fetch = async (url, init) => {
    // The short time limit is meant for the streams alone.
    const signal = url.includes("/stream") ? init.signal : null;
    const response = await globalThis.fetch(url, { ...init, signal });
    return new Response(await response.arrayBuffer(), response);
  };
  const { table, sent, caughtUp } = sit(t, game, { fetch, timeoutSeconds: 0.5 });
  const ending = table.follow();
  await until(() => sent.sent.at(-1).url.includes("wait=25"));
  await game.takeTurn();
  await caughtUp();
  await finish(game);
  await ending;
  assert.equal(sent.to("stream").length, 2);
});

test("a new follow tries a stream again, although the last one gave way to long polls", async (t) => {
  const [game, proxy] = [await newGame(), faultyProxy("/stream")];
  const { table, sent } = sit(t, game, { fetch: proxy });
  proxy.status = 522;
  const stop = new AbortController();
  const stopped = assert.rejects(table.follow({ signal: stop.signal }), { name: "AbortError" });
  await until(() => sent.sent.at(-1).url.includes("wait=25"));
  stop.abort();
  await stopped;

  proxy.status = null;
  const before = sent.sent.length;
  const ending = table.follow();
  await until(() => sent.sent.length > before + 1);
  await finish(game);
  await ending;
  assert.equal(sent.sent[before + 1].to, "stream");
});

test("a key follows as a seat, from a version, and through many pages", async (t) => {
  const game = await newGame({ options: { rounds: 16 } });
  await game.sandbox("/autoplay", { until: "last_turn" });
  const token = process.env.REDNINES_KEY;
  const { table, heard, sent } = sit(t, game, { token, seat: 2, after: 3 });
  const ending = table.follow();
  await until(() => sent.to("stream")[0]?.status === 200);
  await game.takeTurn();
  const { you, version } = await ending;
  assert.equal(you.seat, 2);
  assert.ok(version > 1003);
  assert.deepEqual(
    heard.map(({ seq }) => seq),
    Array.from({ length: version - 3 }, (_, index) => index + 4),
  );
});

test("an error in onChange is not taken for a broken stream", async (t) => {
  const game = await newGame();
  const onChange = ({ round }) => assert.equal(round.turn, 0, "mine");
  const { table, sent } = sit(t, game, { onChange });
  const failed = assert.rejects(table.follow(), { message: /^mine/ });
  await until(() => sent.to("stream")[0]?.status === 200);
  await game.takeTurn();
  await failed;
});

test("the clock is the service's, whatever the device's says", async (t) => {
  const { id } = await newGame({ options: { turn_seconds: 300 } });
  const ahead = deviceClocks(t);
  ahead.wall = -3_600_000;
  const table = platform.table(id);
  const { deadline } = (await table.refresh()).round;
  ahead.wall += 120_000;
  assert.ok(270 < table.secondsUntil(deadline) && table.secondsUntil(deadline) <= 300);
  ahead.monotonic += 100_000;
  assert.ok(170 < table.secondsUntil(deadline) && table.secondsUntil(deadline) <= 200);
  ahead.monotonic += 200_000;
  assert.equal(table.secondsUntil(deadline), 0);
});

test("a frozen clock stands still until it is advanced", async (t) => {
  const frozen_time = "2001-02-03T04:05:06Z";
  const game = await newGame({ frozen_time, options: { turn_seconds: 60 } });
  const { table } = sit(t, game);
  const ending = table.follow();
  await until(() => table.game);
  await game.sandbox("/clock", { seconds: 15 });
  await until(() => table.secondsUntil(table.game.round.deadline) === 45);
  await game.sandbox("/clock", { seconds: 50 });
  await until(() => table.game.round.turn === 1);
  assert.equal(table.now(), Date.parse(frozen_time) + 65_000);
  await finish(game);
  await ending;
});
