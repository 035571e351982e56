// A game's address holds its id and nothing else, so it is safe to share.

export const addressOf = (id) => `#game=${id}`;

export const gameInAddress = () => location.hash.match(/^#game=([\w-]+)$/)?.[1];

export const linkTo = (id) => new URL(`play${addressOf(id)}`, location.href).href;

export function goTo(id) {
  location.hash = id ? addressOf(id) : "";
}
