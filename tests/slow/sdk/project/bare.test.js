// Tests the SDK with only the web APIs that React Native is sure to have.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { SourceTextModule, createContext } from "node:vm";
import { finish, newGame, spy, timeoutSeconds, until, url } from "./support.js";

/** React Native's AbortController, whose signal has no `reason` and no `throwIfAborted`. */
class BareController {
  signal = Object.assign(new EventTarget(), { aborted: false });

  abort() {
    this.signal.aborted = true;
    this.signal.dispatchEvent(new Event("abort"));
  }
}

/** React Native's `fetch`: it cannot stream, and adds the time to the query of an uncached GET. */
async function bareFetch(url, { signal, cache, ...init }) {
  const real = new AbortController();
  signal.addEventListener("abort", () => real.abort());
  if (cache && init.method === "GET") url += `${url.includes("?") ? "&" : "?"}_=${Date.now()}`;
  const response = await fetch(url, { ...init, signal: real.signal });
  const text = await response.text();
  return { status: response.status, headers: response.headers, text: async () => text };
}

async function load(more) {
  const globals = { fetch: spy(bareFetch), AbortController: BareController, setTimeout, clearTimeout };
  const [context, modules] = [createContext({ ...globals, ...more }), {}];
  const read = (name) => readFileSync(`node_modules/rednines/${name}`, "utf8");
  const moduleAt = (name) => (modules[name] ??= new SourceTextModule(read(name), { context }));
  const module = moduleAt("./rednines.js");
  await module.link(moduleAt);
  await module.evaluate();
  return { ...module.namespace, sent: globals.fetch };
}

test("it plays and follows a game, with one request for each change", async () => {
  const { Client, sent } = await load();
  const game = await newGame();
  const table = new Client(url).table(game.id, { token: game.tokens[0], timeoutSeconds });
  const ending = table.follow();
  await until(() => table.game);
  await game.fault("lost_reply", "submitPlay");
  table.draft.replace(table.game.you.suggested);
  assert.equal(await table.draft.send(), true);

  await until(() => sent.to("events").at(-1).status === null);
  const before = sent.sent.length;
  let changes = 0;
  for (; table.game.status === "playing"; changes++) {
    const { version } = table.game;
    await game.takeTurn();
    await until(() => table.game.version > version);
  }
  assert.equal((await ending).status, "finished");
  // The first long poll was sent before the count began.
  assert.equal(sent.sent.length - before, changes - 1);
  assert.deepEqual(structuredClone(table.events), await game.events());
});

test("of five tables, three hold a connection, and all are followed", async () => {
  const [{ Client, sent }, game] = [await load(), await newGame()];
  const client = new Client(url, { token: game.tokens[0], timeoutSeconds });
  const endings = Array.from({ length: 5 }, () => client.table(game.id).follow());
  const waiting = (seconds) => sent.sent.filter(({ url }) => url.includes(`wait=${seconds}`));
  await until(() => waiting(0).length > 5);
  assert.equal(waiting(25).length, 3);
  await finish(game);
  await Promise.all(endings);
});

test("an abort is an AbortError", async () => {
  const [{ Client }, leaving] = [await load(), new BareController()];
  const request = new Client(url, { signal: leaving.signal }).request("GET", "/v1/service");
  leaving.abort();
  await assert.rejects(request, { name: "AbortError" });
});

test("a change without a token needs a secure random source", async () => {
  const body = { seats: [{}, {}, {}, {}] };
  const create = ({ Client }) => new Client(url).request("POST", "/v1/games", { body });
  const bare = await load();
  await assert.rejects(create(bare), /no secure random source/);
  assert.throws(bare.entropy, /no secure random source/);
  assert.deepEqual(bare.sent.sent, []);

  const filled = await load({ crypto: { getRandomValues: (all) => crypto.getRandomValues(all) } });
  await create(filled);
  assert.match(filled.sent.sent[0].key, /^\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$/);
});
