// The top of the pile, with the cards that the player has chosen, and the rank that it needs.

import { laidCard } from "./cards.js";
import { byId, forEyes, forReaders, keepChildren } from "./dom.js";
import { aRank, rankSign } from "./words.js";

const CARDS_SHOWN = 7;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** New cards slide in from the element `source`. */
export function drawPile({ id, round }, draft, source) {
  const { pile } = draft.state;
  const shown = pile.slice(-CARDS_SHOWN);
  const buried = pile.length - shown.length;
  const keys = shown.map((laid, at) => JSON.stringify([id, round.number, buried + at, laid]));
  const added = [];
  const cards = keepChildren(byId("pile"), keys, (at) => {
    added.push(laidCard(shown[at]));
    added.at(-1).style.rotate = `${(((buried + at) * 5) % 7) - 3}deg`;
    return added.at(-1);
  });
  cards.forEach((card, at) => card.classList.toggle("private", buried + at >= round.pile.length));
  if (source && !stillness.matches) slide(added, source);

  const [label, sign, said] = need(draft);
  byId("need").replaceChildren(
    forEyes("label", label),
    forEyes(sign.length > 2 ? "rank word" : "rank", sign),
    forReaders(said),
  );
}

function need({ isChecked, state: { next_rank, goes_out } }) {
  if (!isChecked) return ["Next", "…", ""];
  if (goes_out) return ["You go", "Out", ""];
  if (!next_rank) return ["Lead", "Any", "Any rank may start."];
  return ["Next", rankSign(next_rank), `The pile needs ${aRank(next_rank)}.`];
}

function slide(cards, source) {
  const from = source.getBoundingClientRect();
  cards.forEach((card, index) => {
    const to = card.getBoundingClientRect();
    const x = from.x + from.width / 2 - to.x - to.width / 2;
    const start = { translate: `${x}px ${from.y - to.y}px`, scale: 0.5, opacity: 0, offset: 0 };
    const easing = "cubic-bezier(.2, .8, .3, 1)";
    card.animate([start], { duration: 320, delay: index * 90, easing, fill: "backwards" });
  });
}
