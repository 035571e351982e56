// Turns one batch of events into the views that a watcher would have seen, one for each event.
// A frame is `{game, acts, event}`, where `acts[seat]` is what that seat did on its latest turn:
// `{cards, timedOut?}`, with no cards for a pass.

import { rankOf } from "./ranks.js";

export function framesOf(previous, { game, events, isFresh }) {
  if (isFresh) return [{ game, acts: events.reduce(withAct, {}), event: null }];
  const frames = [];
  let frame = previous;
  events.forEach((event, index) => {
    const shown = structuredClone(frame.game);
    if (shown.you) Object.assign(shown.you, { playable: [], suggested: [], can_end_turn: false });
    STEPS[event.type]?.(shown, event, events.slice(index + 1), game);
    frame = { game: shown, acts: withAct(frame.acts, event), event };
    frames.push(frame);
  });
  // The service has the last word.
  frames.pop();
  return [...frames, { ...frame, game }];
}

function withAct(acts, { type, seat, cards }) {
  const act = { cards: [], ...acts[seat] };
  if (type === "round_started") return {};
  if (type === "turn_started") return { ...acts, [seat]: undefined };
  if (type === "passed") return { ...acts, [seat]: act };
  if (type === "timed_out") return { ...acts, [seat]: { ...act, timedOut: true } };
  if (type === "cards_played")
    return { ...acts, [seat]: { ...act, cards: [...act.cards, ...cards] } };
  return acts;
}

const STEPS = {
  seat_taken(game, { seat, kind }, later, latest) {
    Object.assign(game.seats[seat], { kind, name: latest.seats[seat].name });
  },

  round_started(game, { round, dealer }, later, latest) {
    game.status = "playing";
    game.round = { number: round, dealer, turn: null, next_rank: null, deadline: null, pile: [] };
    // What was dealt is what is left, and what has been laid since.
    const end = later.findIndex((event) => event.type === "round_ended");
    const plays = (end < 0 ? later : later.slice(0, end)).filter((event) => event.cards);
    const laidBy = (seat) => plays.flatMap((play) => (play.seat === seat ? play.cards : []));
    const leftTo = (seat) => later[end]?.result.hands[seat].cards;
    game.seats = latest.seats.map((seat) => ({
      ...seat,
      score: game.seats[seat.seat].score,
      round_scores: game.seats[seat.seat].round_scores,
      card_count: (leftTo(seat.seat)?.length ?? seat.card_count) + laidBy(seat.seat).length,
    }));
    if (game.you) {
      const laid = laidBy(game.you.seat).map(({ card }) => card);
      const hand = [...(leftTo(game.you.seat) ?? latest.you.hand), ...laid];
      game.you.hand = hand.sort((one, other) => rankOf(one) - rankOf(other));
    }
  },

  turn_started(game, { seat, next_rank, deadline }) {
    Object.assign(game.round, { turn: seat, next_rank, deadline });
  },

  cards_played(game, { seat, cards }) {
    game.round.pile.push(...cards);
    game.round.next_rank = undefined; // Not known until the service says.
    game.seats[seat].card_count -= cards.length;
    if (game.you?.seat !== seat) return;
    for (const { card } of cards) game.you.hand.splice(game.you.hand.indexOf(card), 1);
  },

  round_ended(game, { result }) {
    game.last_round = result;
    Object.assign(game.round, { turn: null, deadline: null });
    for (const { seat, score } of result.hands) {
      game.seats[seat].score += score;
      game.seats[seat].round_scores.push(score);
    }
  },
};
