// The first screen: a new game where the service allows one, the player's games, and the lobby.

import { Problem, sleep } from "../../sdk/rednines.js";
import { goTo } from "../client/address.js";
import { isUnanswered, keepTicket, recall, remember, sendOnce } from "../client/memory.js";
import { perform } from "../ui/controls.js";
import { byId, html } from "../ui/dom.js";
import { showScreen } from "../ui/shell.js";
import { openLists } from "./lists.js";

// Bots can wait: a break between rounds lasts up to a week. One timeout marks the only human as
// away, and the game then waits for them.
const WITH_BOTS = { hints: true, break_seconds: 7 * 24 * 3600, max_timeouts: 1 };
// No player can stall the others: breaks and turns are timed, and after two timeouts in a row a
// player is marked as away, and the service plays for them.
const WITH_FRIENDS = {
  auto_start: false,
  players_manage: true,
  break_seconds: 45,
  turn_seconds: 60,
  max_timeouts: 2,
};
const REFRESH_SECONDS = 5;

const form = byId("new-game");
const fields = form.elements;

const numbers = (first, last) =>
  Array.from({ length: last - first + 1 }, (_, index) => html("option", {}, first + index));

fields.seats.append(...numbers(4, 16));
fields.rounds.append(...numbers(1, 16));
fields.seats.onchange = offerBots;
offerBots();

export async function openStart({ client, signal }) {
  const { anonymous_games } = await client.request("GET", "/v1/service");
  // The page may have been reloaded before the answer to its request for a new game arrived.
  if (isUnanswered("games")) {
    try {
      return await create(client);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
    }
  }
  form.hidden = !anonymous_games;
  byId("by-link-only").hidden = anonymous_games;
  fields.player.value = recall("name") ?? "";
  form.onsubmit = (event) => {
    event.preventDefault();
    perform(form, () => create(client, gameFromForm(event.submitter?.value === "friends")));
  };
  const drawLists = openLists(client, anonymous_games);
  await drawLists();
  showScreen("start");
  while (!signal.aborted) {
    await sleep(REFRESH_SECONDS, signal);
    if (!document.hidden && !signal.aborted) await drawLists();
  }
}

function create(client, body) {
  return sendOnce("games", body, async (options) => {
    const { game, host_token, seat_tokens } = await client.request("POST", "/v1/games", options);
    keepTicket(game.id, { token: seat_tokens[0].token, hostToken: host_token });
    goTo(game.id);
  });
}

function gameFromForm(withFriends) {
  const name = fields.player.value.trim() || null;
  remember("name", name);
  const size = Number(fields.seats.value);
  const bots = withFriends ? Number(fields.bots.value) : size - 1;
  const seats = [
    { name },
    ...Array(size - 1 - bots).fill({ kind: "open" }),
    ...Array(bots).fill({ kind: "bot" }),
  ];
  const options = {
    ...(withFriends ? WITH_FRIENDS : WITH_BOTS),
    rounds: Number(fields.rounds.value) || null,
    bot_level: fields.level.value,
    // Bots play faster at a large table, where a player waits through more turns.
    bot_delay_ms: Math.round(fields.pace.value * Math.sqrt(4 / size)),
    auto_pass: fields.auto_pass.checked,
    sets_on_restart: fields.sets_on_restart.checked,
    spectators: fields.spectators.checked,
  };
  if (fields.clock.value) options.turn_seconds = Number(fields.clock.value) || null;
  return { seats, options, host_seat: 0 };
}

function offerBots() {
  const most = Number(fields.seats.value) - 2;
  const chosen = Math.min(Number(fields.bots.value), most);
  fields.bots.replaceChildren(...numbers(0, most));
  fields.bots.value = chosen;
}
