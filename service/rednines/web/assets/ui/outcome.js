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

/** A game that its players have left still has places, unless every seat forfeited. */
function desertion(game) {
  const { seats } = game;
  const firsts = seats.filter(({ place, forfeited }) => place === 1 && !forfeited);
  if (!firsts.length) return ["Nobody wins", "Every player forfeited."];
  const names = firsts.map(({ seat }) => who(game, seat));
  const verb = names.length > 1 || names[0] === "You" ? "come" : "comes";
  const why = seats.some(({ kind }) => kind === "human")
    ? "All the other players have left."
    : "The game ended when its last player left.";
  return [`${listed(names)} ${verb} first`, why];
}
