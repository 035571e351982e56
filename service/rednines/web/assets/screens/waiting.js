// The waiting room.

import { invitationTo } from "../client/address.js";
import { recall } from "../client/memory.js";
import { offer, onPress, perform } from "../ui/controls.js";
import { hasDeclined, lostSeat } from "../ui/departures.js";
import { byId, setText } from "../ui/dom.js";
import { nameOf } from "../ui/names.js";
import { notify } from "../ui/notices.js";
import { drawRoster } from "../ui/roster.js";
import { showScreen } from "../ui/shell.js";
import { count, listed } from "../ui/words.js";

export function drawWaiting(session) {
  const { game, actions, isHost } = session;
  const { you, options, seats, host_seat } = game;
  const missing = seats.filter(({ kind }) => kind === "open" || kind === "reserved").length;
  const hasOpenSeat = seats.some(({ kind }) => kind === "open");
  const isOpen = options.public_join && hasOpenSeat;
  // A host on a second device has the seat, but not the host's token.
  const isHostHere =
    host_seat !== you?.seat &&
    seats[host_seat]?.kind === "human" &&
    session.isConnected(host_seat) !== false;
  const mayStart = isHost || (you && (options.players_manage || game.is_rematch) && !isHostHere);

  const title =
    you || isHost
      ? missing
        ? `Waiting for ${count(missing, "player")}`
        : "Everyone is here"
      : isOpen
        ? "Take a seat"
        : hasOpenSeat
          ? "This table is closed"
          : "This table is full";
  showScreen("waiting", title);
  setText(byId("waiting-title"), title);
  setText(byId("declined"), whoDeclined(session));
  setText(byId("next-step"), nextStep(session, isOpen, mayStart));
  drawJoin(isOpen && !you && actions.join, "Join");
  byId("seated").hidden = false;
  byId("invite").hidden = !isOpen || !(you || isHost);
  byId("invite-link").value = invitationTo(game.id);
  onPress("copy-link", copyLink);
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
  offer("leave-table", you && actions.leave);
  offer("cancel-game", isHost && actions.abort);
}

function nextStep(session, isOpen, mayStart) {
  const { game, isHost } = session;
  if (isHost) return "You are the host. Start when you like: bots take any empty seats.";
  const isOthers = ![null, game.you?.seat].includes(game.host_seat);
  const host = isOthers && `${nameOf(game, game.host_seat)} is the host.`;
  const step = !game.you
    ? !isOpen && "You can watch when it starts."
    : mayStart
      ? "Any player can start the game."
      : game.options.auto_start
        ? "The game starts when every seat is taken."
        : "The game starts when the host says so, or when the table is full and ready.";
  return [lostSeat(session), host, step].filter(Boolean).join(" ");
}

function whoDeclined({ game, table, ticket }) {
  const names = game.seats
    .filter(({ seat }) => hasDeclined(game, table.events, seat))
    .map(({ seat }) => ticket.names?.[seat] ?? `Player ${seat + 1}`);
  return names.length ? `${listed(names)} said no to the rematch.` : "";
}

/** A table with no spectators shows a visitor nothing, not even whether it has a seat to give. */
export function drawPrivate({ ticket, actions }) {
  const title = ticket.wasRefused ? "You no longer have a seat here" : "A private table";
  const say = (text) => setText(byId("next-step"), `Only its players can see this table. ${text}`);
  showScreen("waiting", title);
  setText(byId("waiting-title"), title);
  say("You can ask whether it has a seat for you.");
  byId("seated").hidden = true;
  const join = (name) =>
    actions.join(name).catch((problem) => {
      if (!NO_SEAT[problem.code]) throw problem;
      say(NO_SEAT[problem.code]);
    });
  drawJoin(join, "Ask for a seat");
}

const NO_SEAT = {
  game_full: "It has no free seat just now.",
  game_not_waiting: "Its game is over.",
  unauthorized: "It is closed to newcomers just now.",
};

function drawJoin(join, label) {
  const form = byId("join");
  const { player, send } = form.elements;
  if (form.hidden) player.value = recall("name") ?? "";
  form.hidden = !join;
  setText(send, label);
  form.onsubmit = (event) => {
    event.preventDefault();
    perform(send, () => join(player.value.trim() || null));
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

async function copyLink() {
  const field = byId("invite-link");
  try {
    await navigator.clipboard.writeText(field.value);
    notify("The link is copied.");
  } catch {
    // A plain-http origin has no clipboard API.
    field.select();
    notify(document.execCommand("copy") ? "The link is copied." : "Copy the selected link.");
  }
}
