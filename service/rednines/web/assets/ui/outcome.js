// How a game ended, in words.

import { whyForfeited } from "./departures.js";
import { who } from "./names.js";
import { actor, capital, listed } from "./words.js";

/** Whether the game is over with no card dealt. */
export const wasCalledOff = ({ status, seats }) =>
  status === "abandoned" && !seats.some(({ card_count }) => card_count);

/** A heading, and sentences to go under it. */
export function outcome(game, events, isHost) {
  const forfeits = game.seats
    .filter(({ forfeited }) => forfeited)
    .map(({ seat }) => whyForfeited(game, events, seat));
  return [...ending(game, events, isHost), ...forfeits];
}

function ending(game, events, isHost) {
  if (game.end_reason === "aborted") {
    const { by } = events.findLast(({ type }) => type === "game_abandoned");
    const name = isHost && by === "host" ? "You" : capital(actor(by));
    return wasCalledOff(game)
      ? ["The game was cancelled", `${name} called it off before it started.`]
      : ["The game was ended", `${name} stopped it early, so nobody wins.`];
  }
  if (game.end_reason === "expired")
    return ["The game has expired", "It stood still for too long, so nobody wins."];
  if (game.status === "abandoned") return desertion(game);
  const names = game.winners.map((seat) => who(game, seat));
  if (!names.length) return ["Nobody wins", "Every player forfeited."];
  const verb = names.length > 1 ? "share the win" : names[0] === "You" ? "win" : "wins";
  return [`${listed(names)} ${verb}`];
}

/** A platform's game ends when one player is left, and that player has place 1 unless absent. */
function desertion(game) {
  const last = game.seats.find(({ kind }) => kind === "human");
  if (!last) return ["Nobody wins", "No player was left at the table."];
  if (last.place !== 1) return ["Nobody wins", "Every player forfeited."];
  const name = who(game, last.seat);
  return [`${name} ${name === "You" ? "come" : "comes"} first`, "All the other players have left."];
}
