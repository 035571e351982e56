import assert from "node:assert/strict";
import { test } from "node:test";
import { finish, names, newGame, sit, until } from "./support.js";

/** The versions of the views that a subscriber is given. */
function viewsOf(table) {
  const versions = [];
  table.subscribe(({ game }) => versions.at(-1) === game.version || versions.push(game.version));
  return versions;
}

const versionOf = async (game) => (await game.managed.request("GET", "")).version;

test("a snapshot is frozen, and is the same object until something changes", async (t) => {
  const { table } = sit(t, await newGame());
  const { getSnapshot, subscribe } = table;
  const [empty, told] = [getSnapshot(), []];
  subscribe((snapshot) => told.push(snapshot));
  assert.equal(getSnapshot(), empty);
  assert.deepEqual([empty.game, empty.events, empty.presence], [null, [], []]);

  await table.refresh();
  const dealt = getSnapshot();
  await table.refresh();
  assert.equal(getSnapshot(), dealt);
  assert.deepEqual(told, [dealt]);

  table.draft.add({ card: "AS" });
  const chosen = getSnapshot();
  await until(() => getSnapshot().draft.isChecked);
  const checked = getSnapshot();
  assert.deepEqual([names(checked.draft.state.pile), checked.draft.isComplete], ["AS", true]);
  assert.deepEqual([chosen.draft.isChecked, chosen.draft.steps[0].preview], [false, undefined]);
  assert.ok(checked.game === dealt.game && checked.events === dealt.events);
  for (const snapshot of [empty, ...told]) {
    const { events, presence, draft } = snapshot;
    assert.ok([snapshot, events, presence, draft, draft.steps].every(Object.isFrozen));
  }
});

test("game and presence are plain fields, and stay the same until they change", async (t) => {
  const game = await newGame();
  const { table } = sit(t, game);
  const ending = table.follow({ presence: true });
  await until(() => table.presence.length);
  assert.equal(table.presence, table.presence);
  assert.equal({ ...table }.game, table.getSnapshot().game);
  table.presence.reverse();
  assert.equal(table.getSnapshot().presence[0].seat, 0);
  await finish(game);
  await ending;
});

test("each subscription ends by itself", async (t) => {
  const { table } = sit(t, await newGame());
  let calls = 0;
  const listener = () => calls++;
  const [first, second] = [table.subscribe(listener), table.subscribe(listener)];
  first();
  first();
  await table.refresh();
  second();
  table.draft.takeBack();
  assert.equal(calls, 1);
  assert.throws(() => table.subscribe(), TypeError);
});

test("a listener that changes the draft, or throws, costs the next one nothing", async (t) => {
  const { table } = sit(t, await newGame());
  const unsubscribe = table.subscribe(() => {
    unsubscribe();
    table.draft.add({ card: "AS" });
    throw new Error("Mine.");
  });
  const chosen = [];
  table.subscribe(({ draft }) => chosen.push(draft.steps.length));
  await assert.rejects(table.refresh(), /Mine/);
  assert.deepEqual(chosen.slice(0, 2), [0, 1]);
});

test("the events that were there at first are history, and later ones are live", async (t) => {
  const game = await newGame();
  await game.takeTurn();
  const history = await game.events();
  const { table } = sit(t, game);
  const ending = table.follow();
  await until(() => table.game);
  await finish(game);
  await ending;
  const { events, liveAfter } = table.getSnapshot();
  assert.equal(liveAfter, history.length);
  assert.deepEqual(events, await game.events());
});

test("a subscriber gets every view in order, even if they arrive in one piece", async (t) => {
  const game = await newGame();
  let heldBack = "";
  async function fetch(url, init) {
    const response = await globalThis.fetch(url, init);
    if (!url.includes("/stream")) return response;
    const pieces = new TransformStream({
      transform: (piece) => void (heldBack += piece),
      flush: (reader) => reader.enqueue(new TextEncoder().encode(heldBack)),
    });
    const body = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(pieces);
    return new Response(body, response);
  }
  const { table } = sit(t, game, { fetch });
  const [views, expected] = [viewsOf(table), []];
  const ending = table.follow();
  for (let turn = 0; turn < 4; turn++) {
    await until(() => heldBack.split("event: view").length > turn + 1);
    expected.push(await versionOf(game));
    await (turn < 3 ? game.takeTurn() : finish(game));
  }
  const last = await ending;
  assert.deepEqual(views, [...expected, last.version]);
});

test("the view that answers a play is shown, although the game has moved on", async (t) => {
  const game = await newGame();
  const expected = [await versionOf(game)];
  async function fetch(url, init) {
    const response = await globalThis.fetch(url, init);
    if (url.endsWith("/plays")) {
      expected.push(await versionOf(game));
      await game.takeTurn();
      expected.push(await versionOf(game));
    }
    return response;
  }
  const { table } = sit(t, game, { fetch });
  const views = viewsOf(table);
  await table.play([{ card: "AS" }]);
  assert.deepEqual(views, expected);
});
