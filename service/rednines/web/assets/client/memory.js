// What this browser keeps: preferences, and a ticket for each game that it has a part in.
//
// A ticket is `{id, token?, seat?, hostToken?, isOver?}`, with these for special cases:
// - `seatedAt`: a version at which the player held the seat, to find the event that took it away.
// - `chosen`: `{turn, cards}` of a turn that is being built, for after a reload.
// - `spareToken`: the token that a link replaced, in case the link's own is refused.
// - `wasRefused`: the service refused the token, so its player is owed an explanation.
// - `names`: in a rematch, the names of those who were asked. A seat that is declined loses its name.

import { Problem, newKey } from "../../sdk/rednines.js";

const PAST_GAMES_KEPT = 30;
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

/** Newest first. */
export const tickets = () => recall("games") ?? [];

export const ticketFor = (id) => tickets().find((ticket) => ticket.id === id) ?? { id };

export const isLive = ({ token, hostToken, isOver }) => Boolean(token || hostToken) && !isOver;

const without = (id) => tickets().filter((ticket) => ticket.id !== id);

/** Only past games are forgotten to make room: a live seat's token cannot be got again. */
export function keepTicket(id, fields) {
  let past = 0;
  const all = [{ ...ticketFor(id), ...fields }, ...without(id)];
  remember(
    "games",
    all.filter((ticket) => isLive(ticket) || ++past <= PAST_GAMES_KEPT),
  );
}

export const dropTicket = (id) => remember("games", without(id));

/** Forgets a token that the service has refused, unless a newer one has taken its place. */
export function dropToken(id, refused) {
  const { token, spareToken } = ticketFor(id);
  if (token === refused)
    keepTicket(id, { token: spareToken, spareToken: undefined, wasRefused: true });
}

export const isNewcomer = () => !recall("knows-the-game");

export const stopOfferingLessons = () => remember("knows-the-game", true);

export const isUnanswered = (what) => Boolean(recall(`unanswered.${what}`));

/**
 * For a request whose answer holds tokens. Its key and body are stored until `send` has kept the
 * answer, so a reload or a second tab repeats it, and gets the same seat instead of another.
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
