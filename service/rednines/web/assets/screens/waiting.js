// The waiting room.

import { invitationTo } from "../client/address.js";
import { HOST_SEAT } from "../client/host.js";
import { recall } from "../client/memory.js";
import { offer, onPress, perform } from "../ui/controls.js";
import { byId, setText } from "../ui/dom.js";
import { lostSeat } from "../ui/history.js";
import { nameOf } from "../ui/names.js";
import { notify } from "../ui/notices.js";
import { drawRoster } from "../ui/roster.js";
import { showMessage, showScreen } from "../ui/shell.js";
import { count, terms } from "../ui/words.js";

export function drawWaiting(session) {
  const { game, actions, isHost, hasHost } = session;
  const { you, options, seats } = game;
  const missing = seats.filter(({ kind }) => kind === "open" || kind === "reserved").length;
  const hasOpenSeat = seats.some(({ kind }) => kind === "open");
  const isOpen = options.public_join && hasOpenSeat;
  const isHostHere =
    hasHost && seats[HOST_SEAT].kind === "human" && session.isConnected(HOST_SEAT) !== false;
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
  setText(byId("terms"), terms(game));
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
  const { game, isHost, hasHost, table } = session;
  if (isHost) return "You are the host. Start when you like: bots take any empty seats.";
  const hostLeft = table.events.some(({ type, seat }) => type === "seat_left" && seat === HOST_SEAT);
  const host = hasHost
    ? `${nameOf(game, HOST_SEAT)} is the host.`
    : hostLeft && game.options.players_manage && "The host has left.";
  const step = !game.you
    ? !isOpen && "You can watch when it starts."
    : mayStart
      ? "Any player can start the game."
      : game.options.auto_start
        ? "The game starts when every seat is taken."
        : "The game starts when the host says so, or when the table is full and ready.";
  return [lostSeat(session), host, step].filter(Boolean).join(" ");
}

/** A table with no spectators shows a visitor nothing, not even whether it has a seat to give. */
export function drawPrivate({ ticket, actions }) {
  if (ticket.wasRefused) {
    const cause = "You left, you were removed, or your seat was moved to another device.";
    return showMessage(
      "You no longer have a seat here",
      `${cause} Only players can see this table.`,
    );
  }
  showScreen("waiting", "A private table");
  setText(byId("waiting-title"), "A private table");
  setText(byId("terms"), "");
  setText(
    byId("next-step"),
    "Only its players can see it. You can ask whether it has a seat for you.",
  );
  byId("seated").hidden = true;
  const join = (name) =>
    actions.join(name).catch((problem) => {
      const reason = NO_SEAT[problem.code];
      if (!reason) throw problem;
      showMessage("There is no seat for you", `${reason} Only its players can see it.`);
    });
  drawJoin(join, "Ask for a seat");
}

const NO_SEAT = {
  game_full: "This table is full.",
  game_not_waiting: "This game is over.",
  unauthorized: "This table is closed to newcomers.",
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
