// The waiting room.

import { linkTo } from "../client/address.js";
import { recall } from "../client/memory.js";
import { byId, html, keepChildren, onPress } from "../ui/dom.js";
import { avatar, nameTag } from "../ui/seats.js";
import { setTitle, showScreen, toast } from "../ui/shell.js";
import { count } from "../ui/words.js";

/** With no `game`, the table is private: a visitor sees nothing of it until seated. */
export function renderWaiting(game, ticket, actions) {
  const seats = game?.seats ?? [];
  const missing = seats.filter(({ kind }) => kind === "open" || kind === "reserved");
  const isOpen = game?.options.public_join && seats.some(({ kind }) => kind === "open");
  const canJoin = !game || (isOpen && !game.you);

  byId("waiting-title").textContent = canJoin
    ? "Take a seat"
    : `Waiting for ${count(missing.length, "player")}`;
  byId("terms").textContent = game
    ? terms(game)
    : "This table is private: only its players see it.";
  byId("invite").hidden = !isOpen || canJoin;
  byId("invite-link").value = linkTo(ticket.id);
  byId("start-now").hidden = !ticket.hostToken && !(game?.is_rematch && game.you);
  byId("cancel-game").hidden = !ticket.hostToken || Boolean(game?.is_rematch);
  byId("join").hidden = !canJoin;

  const field = byId("join").elements.player;
  if (document.body.dataset.screen !== "waiting") field.value = recall("name") ?? "";
  byId("join").onsubmit = (event) => {
    event.preventDefault();
    actions.join(field.value.trim() || null);
  };
  onPress("start-now", actions.start);
  onPress("cancel-game", actions.cancel);
  onPress("copy-link", copyLink);

  const keys = seats.map((seat) => JSON.stringify([seat, game.you?.seat]));
  keepChildren(byId("guests"), keys, (index) => guest(seats[index], game));
  setTitle("Waiting");
  showScreen("waiting");
}

function guest(seat, game) {
  const note = { bot: `${seat.level} bot`, reserved: "not here yet", human: "ready" }[seat.kind];
  const tag = seat.seat === game.you?.seat ? "you" : note;
  return html(
    "li",
    { "data-kind": seat.kind },
    avatar(seat),
    nameTag(seat),
    tag && html("span", { class: "tag" }, tag),
  );
}

function terms({ seats, options, fairness }) {
  const parts = [
    count(seats.length, "seat"),
    count(options.rounds, "round"),
    options.turn_seconds ? `${count(options.turn_seconds, "second")} a turn` : "no clock",
    options.auto_pass && "automatic passes",
    options.sets_on_restart && "sets on every lead",
    fairness.preset && "the host chose the deal",
  ];
  return parts.filter(Boolean).join(" · ");
}

async function copyLink() {
  const field = byId("invite-link");
  try {
    await navigator.clipboard.writeText(field.value);
    toast("The link is copied.");
  } catch {
    // A plain-http origin has no clipboard API.
    field.select();
    toast(document.execCommand("copy") ? "The link is copied." : "Copy the selected link.");
  }
}
