// Turns events into words: the history, the notices, and what a screen reader says.

import { chip } from "./cards.js";
import { hasDeclined, howGone } from "./departures.js";
import { all, byId, html, keepChildren } from "./dom.js";
import { who } from "./names.js";
import { announce, notify } from "./notices.js";
import { laidName, listed } from "./words.js";

const NOTABLE = ["timed_out", "seat_left", "seat_away", "seat_back", "seat_taken"];
const ANNOUNCED_AT_ONCE = 20;

/**
 * Returns the events that get a line in the history. A `timed_out` includes the play that was made
 * for the player, and a play or pass has `isAway` if its seat was away. Of the holds (stops in
 * play), only pauses are listed.
 */
export function entriesOf(events) {
  const entries = [];
  const away = new Set();
  let isPaused = false;
  events.forEach((event, index) => {
    const { type, seat } = event;
    if (type === "seat_away") away.add(seat);
    if (type === "seat_back" || type === "seat_left") away.delete(seat);
    if (type === "timed_out") {
      entries.push({ ...event, cards: events[index + 1]?.cards });
    } else if (type === "cards_played" || type === "passed") {
      if (events[index - 1].type !== "timed_out")
        entries.push({ ...event, isAway: away.has(seat) });
    } else if (type === "hold_started" || type === "hold_ended") {
      const wasPaused = isPaused;
      isPaused = event.reason === "paused";
      if (isPaused !== wasPaused && events[index + 1]?.type !== "game_abandoned")
        entries.push({ ...event, type: isPaused ? "paused" : "resumed" });
    } else if (type in LINES) {
      // When a player leaves or goes away, the next event shows whether play went on without them.
      const stopsPlay = /^(hold_started|hold_ended|game_abandoned)$/.test(events[index + 1]?.type);
      entries.push({ ...event, stopsPlay });
    }
  });
  return entries;
}

// Each function returns one line of the history: an array whose items are texts or arrays of cards.
const LINES = {
  round_started: ({ round }) => [`Round ${round}`],
  round_ended: ({ result }, game) => [`${who(game, result.went_out)} went out.`],
  paused: () => ["The game was paused."],
  resumed: () => ["The game was resumed."],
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
  seat_left: (event, game, name) => [
    `${name} ${howGone(event)}.`,
    game.status === "waiting" || event.stopsPlay ? "" : " A bot plays on.",
  ],
  seat_away: (event, game, name) => [
    name === "You" ? "You are away." : `${name} is away.`,
    name === "You" || event.stopsPlay ? "" : " Play goes on without them.",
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
function since(entries, round) {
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

/** The entry of the player's last turn in this round, if that turn timed out. */
export function missedTurn(game, entries) {
  const isOwnTurn = ({ seat, type }) =>
    seat === game.you?.seat && ["timed_out", "cards_played", "passed"].includes(type);
  const last = since(entries, game.round.number).findLast(isOwnTurn);
  return last?.type === "timed_out" ? last : null;
}

/** Says what has happened since the game was last drawn. */
export function tellNews({ game, events, previous }) {
  if (game.version <= previous.version) return;
  const entries = entriesOf(events);
  const news = entries.filter(({ seq }) => seq > previous.version);
  // A turn that the player has missed matters more to them than what the others did.
  const hasMissed = game.round && news.includes(missedTurn(game, entries));
  for (const entry of news.slice(-ANNOUNCED_AT_ONCE)) {
    const { type, seat } = entry;
    // Leaving before the start clears the seat's name, so take the name from the previous state.
    const named = type === "seat_left" && previous.status === "waiting" ? previous : game;
    if (named.seats[seat]?.kind === "open" || hasDeclined(game, events, seat)) continue;
    const text = spoken(entry, named);
    const isOwn = seat === game.you?.seat;
    if (type === "round_ended" && !hasMissed) notify("");
    if (text && NOTABLE.includes(type) && !isOwn && !hasMissed)
      notify(lineOf(entry, named), { isNews: true });
    else if (text) announce(text);
  }
}
