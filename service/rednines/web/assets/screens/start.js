// The first screen: a new game, where the service allows one.

import { addressOf, goTo } from "../client/address.js";
import { keepTicket, recall, remember, unfinishedTicket } from "../client/memory.js";
import { byId, html, setEnabled } from "../ui/dom.js";
import { showScreen, toast } from "../ui/shell.js";

const form = byId("new-game");
const fields = form.elements;

const numbers = (first, last) =>
  Array.from({ length: last - first + 1 }, (_, index) => html("option", {}, first + index));

fields.seats.append(...numbers(4, 16));
fields.rounds.append(...numbers(1, 16));

export async function openStart(request) {
  const { anonymous_games } = await request("GET", "service");
  const unfinished = unfinishedTicket();
  form.hidden = !anonymous_games;
  byId("by-link-only").hidden = anonymous_games;
  byId("resume").hidden = !unfinished;
  byId("resume").href = unfinished ? addressOf(unfinished.id) : "#";
  fields.player.value = recall("name") ?? "";

  let isBusy = false;
  const setBusy = (value) => {
    isBusy = value;
    for (const button of form.querySelectorAll("button")) setEnabled(button, !value);
  };
  setBusy(false);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (isBusy) return;
    setBusy(true);
    try {
      await create(request, event.submitter?.value === "friends");
    } catch (error) {
      if (error.name === "AbortError") return;
      toast(error.message);
      setBusy(false);
    }
  };
  showScreen("start");
}

async function create(request, withFriends) {
  const name = fields.player.value.trim() || null;
  remember("name", name);
  const size = Number(fields.seats.value);
  const bots = withFriends ? Math.min(Number(fields.bots.value), size - 2) : size - 1;
  const seats = [
    { name },
    ...Array(size - 1 - bots).fill({ kind: "open" }),
    ...Array(bots).fill({ kind: "bot", level: fields.level.value }),
  ];
  const options = {
    rounds: Number(fields.rounds.value) || null,
    turn_seconds: Number(fields.clock.value) || null,
    auto_pass: fields.auto_pass.checked,
    sets_on_restart: fields.sets_on_restart.checked,
    spectators: fields.spectators.checked,
  };
  const created = await request("POST", "games", { body: { seats, options } });
  const { game, host_token, seat_tokens } = created;
  keepTicket(game.id, { token: seat_tokens[0].token, hostToken: host_token });
  goTo(game.id);
}

function offerBots() {
  const most = Number(fields.seats.value) - 2;
  const chosen = Math.min(Number(fields.bots.value), most);
  fields.bots.replaceChildren(...numbers(0, most));
  fields.bots.value = chosen;
}

fields.seats.onchange = offerBots;
offerBots();
