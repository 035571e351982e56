// The waiting room, and what a visitor sees of a private table.

import { invitationTo } from "../client/address.js";
import { recall } from "../client/memory.js";
import { copy, offer, onPress, perform } from "../ui/controls.js";
import { hasDeclined } from "../ui/departures.js";
import { byId, setText } from "../ui/dom.js";
import { drawRoster } from "../ui/roster.js";
import { showScreen } from "../ui/shell.js";
import { inRoom, lostSeat, withoutSeat } from "../ui/standing.js";
import { listed } from "../ui/words.js";
import { offerOtherDevice } from "./device.js";

export function drawWaiting(session) {
  const { game, events, ticket, before, actions, isHost } = session;
  const { you, options, seats } = game;
  const { title, text, missing, isOpen, mayStart } = inRoom(session);
  const mayReturn = !you && !ticket.lost && before && hasDeclined(game, events, before.game.you.seat);
  drawDoor(session, { title: mayReturn ? "Take a seat" : title, text, isOpen, mayReturn });
  setText(byId("declined"), whoDeclined(session));
  byId("seated").hidden = false;
  const isAwaited = isOpen || seats.some(({ kind }) => kind === "reserved");
  byId("invite").hidden = !isAwaited || !(you || isHost);
  byId("invite-link").value = invitationTo(game.id);
  onPress("copy-link", () => copy(byId("invite-link"), "The invitation is copied."));
  drawRoster(byId("guests"), session);

  byId("admission").hidden = !isHost;
  drawSwitch("public-join", options.public_join, (isOn) =>
    actions.update(isOn ? { public_join: true } : { public_join: false, listed: false }),
  );
  drawSwitch("listed", options.listed, (isOn) =>
    actions.update(isOn ? { public_join: true, listed: true } : { listed: false }),
  );
  offer("start-now", mayStart && actions.start, missing ? "Start with bots" : "Start the game");
  offer("ready", you && !isHost && !options.auto_start && !seats[you.seat].ready && actions.ready);
  byId("start-now").classList.toggle("primary", byId("ready").hidden);
  offerOtherDevice("move-from-room", session);
  offer("leave-table", you?.can_leave && actions.leave);
  offer("cancel-game", isHost && actions.abort);
}

function whoDeclined({ game, events, ticket, before }) {
  const nameAt = (seat) =>
    seat === before?.game.you.seat ? "You" : (ticket.names?.[seat] ?? `Player ${seat + 1}`);
  const seats = game.seats.filter(({ seat }) => hasDeclined(game, events, seat));
  return seats.length ? `${listed(seats.map(({ seat }) => nameAt(seat)))} said no to the rematch.` : "";
}

/** A table with no spectators shows a visitor nothing but whether it has a seat to give. */
export function drawPrivate(session, isOpen) {
  const { ticket, before } = session;
  const mayReturn =
    !ticket.lost &&
    before?.rematch.status === "waiting" &&
    before.rematch.seats[before.game.you.seat].kind === "open";
  const title = lostSeat(ticket) ? "You no longer have a seat here" : "A private table";
  const seat = isOpen ? "It has a free seat." : "";
  const text = `Only its players can see this table. ${seat}`;
  drawDoor(session, { title, text, isOpen, mayReturn });
  byId("seated").hidden = true;
}

/**
 * Draws the heading and the form to join. `mayReturn` is for a player who declined this rematch.
 */
function drawDoor(session, { title, text, isOpen, mayReturn }) {
  const { ticket, actions } = session;
  showScreen("waiting", title);
  setText(byId("waiting-title"), title);
  setText(byId("next-step"), text);
  setText(byId("without-seat"), ticket.token || mayReturn ? "" : withoutSeat(session));
  byId("without-seat").classList.toggle("lost", Boolean(lostSeat(ticket)));
  offer("return-to-rematch", mayReturn && actions.returnToRematch);

  const form = byId("join");
  const { player, send } = form.elements;
  if (form.hidden) player.value = recall("name") ?? "";
  form.hidden = !isOpen || Boolean(ticket.token || mayReturn);
  form.onsubmit = (event) => {
    event.preventDefault();
    perform(send, () => actions.join(player.value.trim() || null));
  };
}

function drawSwitch(id, isOn, change) {
  const box = byId(id);
  box.defaultChecked = isOn;
  if (!box.hasAttribute("aria-busy")) box.checked = isOn;
  box.onchange = async () => {
    await perform(box, () => change(box.checked));
    box.checked = box.defaultChecked;
  };
}
