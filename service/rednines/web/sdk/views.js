// Questions about a view, which is a game's state as the service shows it to one caller.

/** @import { Game } from "./rednines.js" */

/** @param {Pick<Game, "status">} game */
export const isOver = ({ status }) => status === "finished" || status === "abandoned";

/** Whether the service waits for a play from the viewer. @param {Game} game */
export const mayPlay = ({ you }) => Boolean(you && (you.playable.length || you.can_end_turn));

/**
 * An id for the viewer's turn, or null if it is not their turn. Unlike the version, it stays the
 * same through a pause and other events that lay no card.
 * @param {Game} game
 */
export const turnOf = ({ round, you }) =>
  round && round.turn === you?.seat ? `${round.number} ${round.pile.length}` : null;

/** @param {unknown} one @param {unknown} other */
export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
