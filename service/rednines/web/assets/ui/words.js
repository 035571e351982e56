// English wording for cards, prompts and refusals.

import { isRedNine, rankOf, suitOf } from "../client/ranks.js";

const RANKS = "ace two three four five six seven eight nine ten jack queen king".split(" ");
const SUITS = { H: "hearts", S: "spades", D: "diamonds", C: "clubs" };

export const rankName = (rank) => RANKS[rank - 1];

export const rankSign = (rank) => ({ 1: "A", 11: "J", 12: "Q", 13: "K" })[rank] ?? String(rank);

export const aRank = (rank) => `${/^[ae]/.test(rankName(rank)) ? "an" : "a"} ${rankName(rank)}`;

export const cardName = (card) => `${rankName(rankOf(card))} of ${SUITS[suitOf(card)]}`;

export const laidName = ({ card, as_rank }) =>
  cardName(card) + (as_rank === rankOf(card) ? "" : ` as ${aRank(as_rank)}`);

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** "1st", "2nd" and so on. It is wrong from 21 on, but there are at most 16 places. */
export const ordinal = (number) => `${number}${["st", "nd", "rd"][number - 1] ?? "th"}`;

export const listed = (items, type = "conjunction") =>
  new Intl.ListFormat("en-GB", { type }).format(items);

const either = (items) => listed(items, "disjunction");

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

/** Words for an event's `by`, which an old event may lack. */
export const actor = (by) =>
  ({ host: "the host", platform: "the platform", operator: "the operator" })[by] ?? "someone";

/** What the player can do next. */
export function prompt(draft) {
  const { you, next_rank, goes_out } = draft.state;
  const hasChosen = draft.steps.length > 0;
  if (draft.refusal) return `${refusal(draft.refusal)} Take it back.`;
  if (!draft.isChecked) return "Checking your cards…";
  if (goes_out) return "That is your last card. Play to go out!";
  if (!you.playable.length)
    return hasChosen ? "Nothing more to lay. Press Play." : "Nothing to lay.";
  if (!next_rank) return hasChosen ? "Now lead again, with any card." : "Tap any card to lead.";

  const ranksOf = (isWild) => [
    ...new Set(
      you.playable.filter(({ card }) => isRedNine(card) === isWild).map((one) => one.as_rank),
    ),
  ];
  const [ordinary, wild] = [ranksOf(false), ranksOf(true)];
  const choices = ordinary.map((rank) =>
    rank === next_rank ? `lay ${aRank(rank)}` : `add ${aRank(rank)} to the set`,
  );
  if (wild.length) choices.push(`use a red nine as ${either(wild.map(aRank))}`);
  if (!you.can_end_turn) return `${capital(either(choices))}.`;
  return `You may ${choices.join(", ")}, or ${hasChosen ? "press Play" : "pass"}.`;
}

/** A table's house rules and clock. */
export function terms({ seats, options, fairness }) {
  const parts = [
    count(seats.length, "seat"),
    count(options.rounds, "round"),
    options.turn_seconds ? `${count(options.turn_seconds, "second")} a turn` : "no clock",
    options.auto_pass && "automatic passes",
    options.sets_on_restart && "sets on every lead",
    fairness?.preset && "a chosen deal",
  ];
  return parts.filter(Boolean).join(" · ");
}

const REFUSALS = {
  out_of_sequence: ({ rank }) => `That card does not fit: the pile needs ${aRank(rank)}.`,
  not_your_turn: () => "Your turn is over.",
  game_on_hold: () => "The game was on hold just then.",
  game_not_playing: () => "The game is not in play.",
  game_not_waiting: () => "That game is no longer open.",
  game_full: () => "That table has no free seat.",
  seat_not_human: () => "That player has already gone.",
  too_early: () => "Give them a little longer.",
  rate_limited: () => "Too many requests. Wait a minute and try again.",
};

/** A refusal in a player's words. The fallback is its `detail`, which is meant for programmers. */
export const refusal = ({ code, params, message }) => REFUSALS[code]?.(params) ?? message;
