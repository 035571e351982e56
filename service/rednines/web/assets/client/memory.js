// What this browser keeps: tokens and preferences. Tokens never go in the page's address.

const GAMES_KEPT = 30;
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
    localStorage.setItem(`rednines.${name}`, JSON.stringify(value));
  } catch {
    unsaved.set(name, value);
  }
}

const games = () => recall("games") ?? [];
const without = (id) => games().filter((game) => game.id !== id);

/** `{id, token?, hostToken?, isOver?}` */
export const ticketFor = (id) => games().find((game) => game.id === id) ?? { id };

export const unfinishedTicket = () => games().find((game) => game.token && !game.isOver);

export function keepTicket(id, fields) {
  remember("games", [{ ...ticketFor(id), ...fields }, ...without(id)].slice(0, GAMES_KEPT));
}

export const dropTicket = (id) => remember("games", without(id));
