// What has happened, told from the events: the history, the notices, and what a screen reader says.

import { chip } from "./cards.js";
import { all, byId, html, keepChildren } from "./dom.js";
import { who } from "./names.js";
import { announce, notify } from "./notices.js";
import { laidName, listed } from "./words.js";

const NOTABLE = ["timed_out", "seat_left", "seat_away", "seat_back", "seat_taken"];
const ANNOUNCED_AT_ONCE = 20;

/**
 * The events that are worth a line. A `timed_out` takes in the play that was made for the player,
 * and a play or pass has `isAway` if its seat was away.
 */
export function entriesOf(events) {
  const entries = [];
  const away = new Set();
  events.forEach((event, index) => {
    const { type, seat } = event;
    if (type === "seat_away") away.add(seat);
    if (type === "seat_back" || type === "seat_left") away.delete(seat);
    if (type === "timed_out") {
      entries.push({ ...event, cards: events[index + 1]?.cards });
    } else if (type === "cards_played" || type === "passed") {
      if (events[index - 1].type !== "timed_out")
        entries.push({ ...event, isAway: away.has(seat) });
    } else if (type in LINES && (type !== "hold_started" || event.reason === "paused")) {
      entries.push(event);
    }
  });
  return entries;
}

// A line is a list of texts and of lists of cards.
const LINES = {
  round_started: ({ round }) => [`Round ${round}`],
  round_ended: ({ result }, game) => [`${who(game, result.went_out)} went out.`],
  hold_started: () => ["The game was paused."],
  cards_played: ({ cards, isAway }, game, name) =>
    isAway
      ? [`Played for ${name.replace(/^You$/, "you")} (away): `, cards]
      : [`${name} laid `, cards],
  passed: ({ isAway }, game, name) => [`${name} passed${isAway ? " (away)" : ""}.`],
  timed_out: ({ cards, seat }, game, name) =>
    cards
      ? [`${name} ran out of time. Played for ${seat === game.you?.seat ? "you" : "them"}: `, cards]
      : [`${name} ran out of time and passed.`],
  seat_taken: ({ kind }, game, name) => kind === "human" && [`${name} joined.`],
  seat_left: ({ by }, game, name) => [
    `${name} ${by === "player" ? "left" : `was removed by the ${by ?? "host"}`}.`,
    game.status === "waiting" ? "" : " A bot plays on.",
  ],
  seat_away: (event, game, name) => [
    name === "You" ? "You are away." : `${name} is away. Play goes on without them.`,
  ],
  seat_back: (event, game, name) => [name === "You" ? "You are back." : `${name} is back.`],
};

const partsOf = (entry, game) =>
  LINES[entry.type](entry, game, entry.seat === undefined ? "" : who(game, entry.seat)) || [];

/** An entry as text and small cards. */
export const lineOf = (entry, game) =>
  partsOf(entry, game).map((part) => (Array.isArray(part) ? part.map(chip) : part));

const spoken = (entry, game) =>
  partsOf(entry, game)
    .map((part) => (Array.isArray(part) ? `the ${listed(part.map(laidName))}.` : part))
    .join("");

/** The entries from the deal of this round on. */
export function since(entries, round) {
  return entries.slice(
    entries.findIndex((one) => one.type === "round_started" && one.round >= round),
  );
}

/** This round and the one before, newest first. */
export function drawHistory(game, entries) {
  const shown = since(entries, game.round.number - 1).reverse();
  const keyOf = ({ seq, seat = 0, type }) => `${game.id} ${seq} ${type} ${who(game, seat)}`;
  for (const list of all(".history")) {
    keepChildren(list, shown.map(keyOf), (index) =>
      html("li", { "data-type": shown[index].type }, lineOf(shown[index], game)),
    );
  }
  keepChildren(byId("latest"), [keyOf(shown[0])], () => html("span", {}, lineOf(shown[0], game)));
}

/** Says what has happened since the view that was drawn before. */
export function tellNews({ game, previous, table }) {
  if (game.version <= previous.version) return;
  const news = entriesOf(table.events).filter(({ seq }) => seq > previous.version);
  let isOwnTimeout = false;
  for (const entry of news.slice(-ANNOUNCED_AT_ONCE)) {
    // A seat that was left before the start has lost its name.
    const named = entry.type === "seat_left" && previous.status === "waiting" ? previous : game;
    const text = spoken(entry, named);
    const isOwn = entry.seat === game.you?.seat;
    if (!text) continue;
    if (!NOTABLE.includes(entry.type) || isOwnTimeout) {
      announce(text);
    } else {
      isOwnTimeout = isOwn && entry.type === "timed_out";
      notify(lineOf(entry, named), { stays: isOwnTimeout });
    }
  }
}

/** Why someone who held a seat now only watches, if so. */
export function lostSeat({ game, ticket, table }) {
  if (game.you || !ticket.wasRefused) return "";
  const isCause = ({ type, seat }) =>
    seat === ticket.seat && (type === "seat_left" || type === "token_reissued");
  const cause = table.events.findLast(isCause);
  if (!cause) return "The seat in your link is no longer valid.";
  if (cause.type === "token_reissued") return "Your seat was moved to another device.";
  return cause.by === "player" ? "You left this game." : `The ${cause.by ?? "host"} removed you.`;
}
