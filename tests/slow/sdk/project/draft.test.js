import assert from "node:assert/strict";
import { test } from "node:test";
import { turnOf } from "rednines";
import { faultyProxy, finish, names, newGame, sit, until } from "./support.js";

async function compose(t, settings) {
  const game = await newGame();
  const { table, sent } = sit(t, game, settings);
  const { hand } = (await table.refresh()).you;
  const { draft } = table;
  const tap = (...cards) => cards.forEach((card) => draft.toggle(hand.indexOf(card)));
  const pile = () => until(() => draft.isChecked).then(() => names(draft.state.pile));
  return { game, table, sent, draft, tap, pile };
}

test("quick taps are checked in order, and a card that does not fit stops the turn", async (t) => {
  const { draft, tap, pile, sent } = await compose(t);
  tap("7S", "8S", "JS", "KS");
  assert.equal(await draft.send(), false);
  assert.equal(await pile(), "7S 8S");
  assert.deepEqual([draft.refusal.code, draft.steps.length], ["out_of_sequence", 3]);
  // The valid cards before the refused one are not sent either.
  assert.equal(await draft.send(), false);
  tap("9H"); // It takes the jack's place.
  assert.equal(await pile(), "7S 8S 9H");
  assert.deepEqual([names(draft.cards), draft.isComplete], ["7S 8S 9H", true]);
  draft.takeBack();
  draft.takeBack();
  assert.equal(await draft.send(), false); // The eight must follow.
  tap("8S", "7S");
  assert.equal(await pile(), "");
  assert.throws(() => draft.toggle(13), RangeError);
  assert.equal(sent.to("plays").length, 0);
});

test("the chosen cards outlast a pause", async (t) => {
  const { game, table, draft, tap, pile } = await compose(t);
  tap("7S", "8S");
  await pile();
  await game.managed.request("POST", "/pause");
  await table.refresh();
  assert.deepEqual([draft.turn, names(draft.cards)], [null, "7S 8S"]);
  await game.managed.request("POST", "/resume");
  await table.refresh();
  assert.equal(await draft.send(), true);
  assert.equal(names(table.game.round.pile), "7S 8S");
});

for (const isSeen of [false, true])
  test(`cards chosen in a pause (seen: ${isSeen}) are checked when it ends`, async (t) => {
    const chooseRank = (choices) => choices.find(({ as_rank }) => as_rank === 12);
    const { game, table, sent, draft, tap, pile } = await compose(t, { chooseRank });
    await game.managed.request("POST", "/pause");
    if (isSeen) await table.refresh();
    tap("9H", "KS");
    assert.equal(await draft.send(), false);
    assert.deepEqual([draft.steps.length, draft.refusal, draft.isChecked], [2, undefined, false]);
    await game.managed.request("POST", "/resume");
    await table.refresh();
    assert.equal(await pile(), "9H KS");
    assert.equal(draft.state.pile[0].as_rank, 12);
    assert.equal(sent.to("plays").length, 0);
  });

for (const [way, recover] of Object.entries({
  refresh: (table) => table.refresh(),
  send: (table) => table.draft.send(),
}))
  test(`cards chosen in an outage are checked at the next ${way}`, async (t) => {
    const proxy = Object.assign(faultyProxy("/preview"), { status: 503 });
    const { table, draft, tap } = await compose(t, { fetch: proxy, retrySeconds: 0 });
    tap("7S", "8S");
    assert.equal(await draft.send(), false);
    proxy.status = null;
    await recover(table);
    await until(() => names(draft.state.pile) === "7S 8S");
  });

test("a table that is followed checks them by itself, although no view comes", async (t) => {
  const proxy = Object.assign(faultyProxy("/preview"), { status: 503 });
  const { game, table, sent, tap, pile } = await compose(t, { fetch: proxy, retrySeconds: 0 });
  const ending = table.follow();
  await until(() => sent.to("stream")[0]?.status === 200);
  tap("7S", "8S");
  await until(() => sent.to("preview")[0]?.status);
  proxy.status = null;
  assert.equal(await pile(), "7S 8S");
  await finish(game);
  await ending;
});

test("a red nine asks for its rank, and can be kept", async (t) => {
  const ranks = [null, 12];
  const chooseRank = async (choices) => choices[ranks.shift() - 1];
  const { table, draft, tap, pile } = await compose(t, { chooseRank });
  tap("9H");
  assert.equal(await pile(), "");
  tap("9H", "KS");
  draft.add({ card: "AS" });
  assert.deepEqual(await Promise.all([draft.send(), draft.send()]), [true, false]);
  assert.deepEqual(
    table.game.round.pile.map(({ as_rank }) => as_rank),
    [12, 13, 1],
  );
  assert.deepEqual([draft.steps, draft.turn], [[], null]);
});

test("a turn is sent although the version has moved", async (t) => {
  const { game, table, sent, draft } = await compose(t);
  draft.replace([{ card: "7S" }, { card: "8S" }]);
  await game.managed.request("DELETE", "/seats/{seat}", { path: { seat: 3 } });
  assert.equal(await draft.send(), true);
  assert.equal(sent.to("plays").length, 2);
  assert.equal(names(table.game.round.pile), "7S 8S");
});

test("cards for a turn that has gone are not played in the next", async (t) => {
  const { game, table, sent } = await compose(t);
  for (const _ of game.tokens) await game.takeTurn();
  const { version, round } = await game.managed.request("GET", "");
  assert.equal(round.turn, 0);
  assert.equal(await table.play([]), false);
  assert.deepEqual([table.game.version, sent.to("plays").length], [version, 1]);
});

test("the next turn can be composed while the answer to the last play is late", async (t) => {
  let deliver;
  const late = new Promise((resolve) => (deliver = resolve));
  const slowly = async (url, init) => {
    const response = await fetch(url, init);
    if (url.endsWith("/plays")) await late;
    return response;
  };
  const { game, table, draft, tap, sent } = await compose(t, { fetch: slowly });
  const first = turnOf(table.game);
  tap("AS");
  const sending = draft.send();
  await until(async () => (await game.managed.request("GET", "")).round.turn === 1);
  for (const _ of game.tokens.slice(1)) await game.takeTurn();
  await table.refresh();
  assert.ok(draft.turn && draft.turn !== first);
  assert.equal(draft.isSending, false);
  draft.toggle(0);
  deliver();
  assert.equal(await sending, true);
  assert.deepEqual([draft.steps.length, sent.to("plays").length], [1, 1]);
});
