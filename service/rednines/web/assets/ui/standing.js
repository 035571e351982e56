// Texts about the viewer's situation in a game. Every screen takes these words from here.

import { mayPlay } from "../../sdk/rednines.js";
import { nameOf, who } from "./names.js";
import { wasCalledOff } from "./outcome.js";
import { actor, capital, count, listed, prompt } from "./words.js";

const HOLDS = { paused: "Paused", away: "Everyone is away", break: "Between rounds" };

export const holdName = ({ reason }) => HOLDS[reason] ?? "On hold";

export const isAway = ({ you, seats }) => Boolean(you && seats[you.seat].away);

const OTHER_DEVICE =
  "If you have a seat here on another device, choose “Continue on another device” there.";

/** `{badge, text}` for someone who no longer has their seat, from the refusal of their token. */
export function lostSeat({ token, lost }) {
  if (token || !lost) return null;
  if (lost.reason === "left") return { badge: "You left", text: "You left this game." };
  if (lost.reason === "removed")
    return { badge: "Removed", text: `${capital(actor(lost.by))} removed you.` };
  if (lost.reason === "reissued")
    return {
      badge: "Seat moved",
      text: "Your seat was given a new link, and can now be played only from there.",
    };
  return { badge: "No seat", text: "Your link no longer gives a seat at this table." };
}

/** For someone with no seat here: why they lost it, or else how to bring it from another device. */
export function withoutSeat({ ticket, game }) {
  const isKept = game?.seats.some(({ kind }) => kind === "reserved");
  const kept =
    "Seats are kept for the players of the last game. If you are one, open this link in the browser that you played in.";
  return lostSeat(ticket)?.text ?? (isKept ? kept : OTHER_DEVICE);
}

/** A game's row on the start screen. */
export function inList(game, rematch) {
  const { status, hold, you, winners } = game;
  if (status === "waiting") return { badge: "Waiting" };
  if (rematch?.status === "waiting" && rematch.seats[you.seat].kind === "reserved")
    return { badge: "Rematch waiting", isUrgent: true };
  if (wasCalledOff(game)) return { badge: "Cancelled" };
  if (status === "abandoned") return { badge: "Ended", isPast: true };
  if (status === "finished")
    return { badge: winners.includes(you?.seat) ? "You won" : "Finished", isPast: true };
  if (isAway(game)) return { badge: "You are away", isUrgent: true };
  if (mayPlay(game)) return { badge: "Your turn", isUrgent: true };
  return { badge: hold ? "On hold" : "In play" };
}

/** The waiting room's `title` and `text`, whether anyone may join it, and who may start it. */
export function inRoom(session) {
  const { game, isHost } = session;
  const { you, options, seats, host_seat } = game;
  const some = (kind) => seats.filter((seat) => seat.kind === kind);
  const missing = some("open").length + some("reserved").length;
  const isOpen = options.public_join && some("open").length > 0;
  const hasHost = host_seat !== null && host_seat !== you?.seat;
  const isHostHere = hasHost && session.isConnected(host_seat) !== false;
  const isUpToPlayers = (options.players_manage || game.is_rematch) && !options.manual_start;
  const mayStart = isHost || Boolean(you && isUpToPlayers && !isHostHere);

  function title() {
    if (you || isHost) {
      if (missing) return `Waiting for ${count(missing, "player")}`;
      const isAllHere = some("human").every(({ seat }) => session.isConnected(seat));
      return isAllHere ? "Everyone is here" : "Every seat is taken";
    }
    if (isOpen) return "Take a seat";
    if (some("open").length) return "This table is closed";
    return missing ? "The empty seats are reserved" : "This table is full";
  }

  function start() {
    if (isHost) return "You are the host. Start when you like: bots take any empty seats.";
    if (!you) return isOpen ? "" : "You can watch when it starts.";
    if (mayStart) return "Any player can start the game.";
    if (options.manual_start)
      return `The game starts when ${hasHost ? "the host" : "its organiser"} says so.`;
    const when = `every seat is taken${options.auto_start ? "" : " and everyone is ready"}`;
    return `The game starts when ${when}${hasHost ? ", or when the host says so" : ""}.`;
  }

  const host = hasHost && !isHost ? `${nameOf(game, host_seat)} is the host. ` : "";
  return { title: title(), text: host + start(), missing, isOpen, mayStart };
}

/** The table's `status` and `text`. `notNow` says why no card can be chosen, if none can. */
export function atTable(session) {
  const { game, draft, passes } = session;
  const { hold, round, you } = game;
  const waitingFor = hold ? holdName(hold) : `${who(game, round.turn)} to play`;
  if (!you) {
    const lost = lostSeat(session.ticket);
    const text = lost ? `${lost.text} You are watching.` : `You are watching. ${OTHER_DEVICE}`;
    return { status: waitingFor, text, notNow: "You are watching." };
  }
  if (isAway(game))
    return { status: "You are away", text: whileAway(hold), notNow: "Press “I’m back” to play." };
  if (hold) return { status: waitingFor, ...onHold(session) };
  if (draft.turn) {
    const status = passes.repeats ? "Your turn again" : "Your turn";
    return { status, text: draft.isSending ? "Sending…" : prompt(draft), isYours: true };
  }
  const isOffline =
    game.seats[round.turn].kind === "human" && session.isConnected(round.turn) === false;
  const text = isOffline ? "They are not connected." : "";
  return { status: waitingFor, text, notNow: "Wait for your turn." };
}

function whileAway(hold) {
  if (hold?.reason === "paused") return "The game is paused, so nothing is played for you.";
  if (hold?.reason !== "away") return "Your turns are played for you until you come back.";
  return hold.until
    ? "The game waits until this time is up. Then your turns are played for you."
    : "The game waits for you.";
}

function onHold({ game, isHost }) {
  const { reason, waiting_for } = game.hold;
  if (reason === "break") {
    const names = waiting_for.map((seat) => who(game, seat, "you"));
    return {
      status: "Next round",
      text: `Waiting for ${names.length > 3 ? count(names.length, "player") : listed(names)}.`,
      notNow: "The next round has not begun.",
    };
  }
  const text =
    game.options.players_manage && !isHost
      ? "If nobody resumes the game, you can after two minutes."
      : "No clock runs until the game is resumed.";
  return { text, notNow: "The game is paused." };
}

export function costOfLeaving({ game, isWaiting, isHost }) {
  if (isWaiting)
    return isHost
      ? "You give up your seat, and the table stays open with no host. To call it off, choose “Cancel game” instead."
      : "You give up your seat. The others can start without you.";
  const cost = "You forfeit, which means last place whatever your score.";
  if (game.leaving_ends_game) return `${cost} The game ends at once.`;
  const noHost = " The others play on with no host, so nobody can pause or end the game.";
  return `${cost} A bot takes over your hand, and you cannot come back.${isHost ? noHost : ""}`;
}

export function costOfRemoving({ game, isWaiting }) {
  if (isWaiting) return "Their seat becomes open. To keep them out, close the table to newcomers.";
  const next = game.leaving_ends_game
    ? "The game ends at once."
    : "A bot takes over their hand, and they cannot come back.";
  return `They forfeit, which means last place whatever their score. ${next}`;
}
