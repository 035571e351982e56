// What this browser keeps: preferences, and a ticket (a saved record) for each of its games.
//
// A ticket is `{id, token?, hostToken?}`, and may also have these:
// - `about`: what the start screen says of the game.
// - `isOver`: the game has ended, or the player has been told that they lost their seat.
// - `link`: `{token?, hostToken?}` from a link that the user opened, until they are verified.
// - `lost`: the `params` with which the service refused the seat's token. They say why.
// - `chosen`: `{turn, steps}` of a turn that is being built, to restore after a reload.
// - `names`: who was invited to a rematch. The view has no name for a seat that was declined.

import { Problem, newKey } from "../../sdk/rednines.js";

export const PAST_GAMES_KEPT = 1000;
const SHARED_BY_REMATCHES = 9; // a rematch's id starts with this many characters of its game's id
const unsaved = new Map(); // for a browser that refuses storage

export function recall(name) {
  if (unsaved.has(name)) return unsaved.get(name);
  try {
    return JSON.parse(localStorage.getItem(`rednines.${name}`));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    if (value === null) localStorage.removeItem(`rednines.${name}`);
    else localStorage.setItem(`rednines.${name}`, JSON.stringify(value));
  } catch {
    unsaved.set(name, value);
  }
}

/** All tickets, with the most recently added first. */
export const tickets = () => recall("games") ?? [];

export const ticketFor = (id) => tickets().find((ticket) => ticket.id === id) ?? { id };

const without = (id) => tickets().filter((ticket) => ticket.id !== id);

/** The tickets of the games that the game `id` may be a rematch of. */
export const relativesOf = (id) =>
  without(id).filter((ticket) => ticket.id.startsWith(id.slice(0, SHARED_BY_REMATCHES)));

export const isLive = ({ token, hostToken, link, lost, isOver }) =>
  Boolean(token || hostToken || link || lost) && !isOver;

/** Updates or adds a ticket. Only past games are evicted, as a lost token cannot be recovered. */
export function keepTicket(id, fields) {
  const all = tickets();
  if (!all.some((ticket) => ticket.id === id)) all.unshift({ id });
  let past = 0;
  remember(
    "games",
    all
      .map((ticket) => (ticket.id === id ? { ...ticket, ...fields } : ticket))
      .filter((ticket) => isLive(ticket) || ++past <= PAST_GAMES_KEPT),
  );
}

export const keepSeat = (id, token) => keepTicket(id, { token, lost: undefined, isOver: false });

export const dropTicket = (id) => remember("games", without(id));

/** Forgets a token that no longer works, unless a newer one has taken its place. */
export function dropToken(id, dead, lost) {
  const { token, hostToken } = ticketFor(id);
  if (!dead) return;
  if (token === dead) keepTicket(id, { token: undefined, lost });
  // A host who leaves gives up being the host too, on every device.
  if (hostToken === dead || (token === dead && lost.reason === "left"))
    keepTicket(id, { hostToken: undefined });
}

export const isNewcomer = () => !recall("knows-the-game");

export const stopOfferingLessons = () => remember("knows-the-game", true);

export const isUnanswered = (what) => Boolean(recall(`unanswered.${what}`));

/**
 * Sends a request whose answer contains tokens. Its idempotency key and body are stored until
 * `send` has saved the answer, so a reload or a second tab retries it and gets the same seat, not
 * another.
 */
export async function sendOnce(what, body, send) {
  const name = `unanswered.${what}`;
  const options = recall(name) ?? { key: newKey(), body };
  remember(name, options);
  try {
    await send(options);
    remember(name, null);
  } catch (error) {
    if (error instanceof Problem) remember(name, null);
    throw error;
  }
}
