// The game in English.

import { rankOf, suitOf } from "../client/ranks.js";

const RANKS = "ace two three four five six seven eight nine ten jack queen king".split(" ");
const SUITS = { H: "hearts", S: "spades", D: "diamonds", C: "clubs" };
const BOTS =
  "Lark Wren Finch Heron Robin Swift Dove Kite Egret Tern Ibis Jay Owl Pipit Crane Myna".split(" ");

export const rankName = (rank) => RANKS[rank - 1];

export const rankSign = (rank) => ({ 1: "A", 11: "J", 12: "Q", 13: "K" })[rank] ?? String(rank);

export const aRank = (rank) => `${/^[ae]/.test(rankName(rank)) ? "an" : "a"} ${rankName(rank)}`;

export const cardName = (card) => `${rankName(rankOf(card))} of ${SUITS[suitOf(card)]}`;

export const laidName = ({ card, as_rank }) =>
  cardName(card) + (as_rank === rankOf(card) ? "" : ` as ${aRank(as_rank)}`);

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export const listed = (items) => new Intl.ListFormat("en").format(items);

export function nameOf({ name, kind, seat, left }) {
  if (kind === "open") return "Open seat";
  return name ?? (kind === "bot" && !left ? BOTS[seat % BOTS.length] : `Player ${seat + 1}`);
}

/** A name for use in a sentence, isolated so that right-to-left text cannot reorder it. */
export function who(game, seat) {
  if (seat === game.you?.seat) return "You";
  return `\u2068${nameOf(game.seats[seat]).replace(/[\u2066-\u2069]/g, "")}\u2069`;
}

export function prompt({ round, you }) {
  const canLay = you.playable.length > 0;
  if (!canLay) return you.can_end_turn ? "Your turn. Nothing to lay." : "Your turn.";
  const wanted = round.next_rank ? aRank(round.next_rank) : "any card";
  return `Your turn. ${you.can_end_turn ? "You may lay" : "Lay"} ${wanted}.`;
}

export function outcome(game) {
  if (game.status === "abandoned") return "Everyone has left";
  const names = game.winners.map((seat) => who(game, seat));
  if (names.length > 1) return `${listed(names)} share the win`;
  return names[0] === "You" ? "You win" : `${names[0]} wins`;
}

/** What a screen reader says of an event, if anything. */
export function sentence({ event, game }) {
  const name = event?.seat === undefined ? null : who(game, event.seat);
  switch (event?.type) {
    case "seat_taken":
      return event.kind === "human" && game.status === "waiting" ? `${name} joined.` : null;
    case "seat_left":
      return game.status === "waiting" ? "A player left." : `${name} left the game.`;
    case "round_started":
      return `Round ${event.round} of ${game.options.rounds}.`;
    case "cards_played":
      return `${name} laid the ${listed(event.cards.map(laidName))}.`;
    case "passed":
      return `${name} passed.`;
    case "timed_out":
      return `${name} ran out of time.`;
    default:
      return null;
  }
}
