// Who left a seat, and who removed them. A game's state says only `left`, so this reads the events.

import { who } from "./names.js";
import { actor } from "./words.js";

const seatEvents = (events, seat) =>
  events.filter((event) => event.seat === seat && /^seat_(taken|left)$/.test(event.type));

/** A number that changes whenever the seat's occupant does, even if the name stays the same. */
export const occupancyOf = (events, seat) => seatEvents(events, seat).length;

/** "left" or "removed", for a seat that a bot has taken over. */
export function departureOf(events, seat) {
  return seatEvents(events, seat).at(-1)?.by === "player" ? "left" : "removed";
}

/** Words for a `seat_left` event: "left", or who removed the player. */
export const howGone = ({ by }) => (by === "player" ? "left" : `was removed by ${actor(by)}`);

/** Whether a rematch's seat is open because the player it was kept for said no. */
export function hasDeclined({ is_rematch }, events, seat) {
  const [first, ...later] = seatEvents(events, seat);
  return is_rematch && first?.type === "seat_left" && first.by === "player" && !later.length;
}

export function whyForfeited(game, events, seat) {
  const [name, { left }] = [who(game, seat), game.seats[seat]];
  if (left) return `${name} ${howGone(seatEvents(events, seat).at(-1))}, and so forfeited.`;
  return game.end_reason === "expired"
    ? `${name} stopped playing, and so forfeited.`
    : `${name} missed most turns, and so forfeited.`;
}
