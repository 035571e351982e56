// The top of the pile, and the rank that it needs.

import { laidCard } from "./cards.js";
import { byId, forEyes, forReaders, keepChildren } from "./dom.js";
import { seatNode } from "./seats.js";
import { aRank, rankSign } from "./words.js";

const CARDS_SHOWN = 7;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

export function renderPile({ game: { id, round }, event }) {
  const shown = round.pile.slice(-CARDS_SHOWN);
  const buried = round.pile.length - shown.length;
  const keys = shown.map(({ card }, index) => `${id} ${round.number} ${buried + index} ${card}`);
  const added = [];
  keepChildren(byId("pile"), keys, (index) => {
    added.push(laidCard(shown[index]));
    added.at(-1).style.rotate = `${(((buried + index) * 5) % 7) - 3}deg`;
    return added.at(-1);
  });
  if (event?.type === "cards_played" && !stillness.matches) slide(added, seatNode(event.seat));

  const rank = round.next_rank;
  const need = [
    forEyes("label", rank ? "Next" : "Lead"),
    forEyes(rank ? "rank" : "rank any", rank ? rankSign(rank) : "Any"),
    forReaders(rank ? `The pile needs ${aRank(rank)}.` : "Any rank may start."),
  ];
  byId("need").replaceChildren(...(rank === undefined ? [] : need));
}

function slide(cards, seat) {
  const from = seat.getBoundingClientRect();
  cards.forEach((card, index) => {
    const to = card.getBoundingClientRect();
    const x = from.x + from.width / 2 - to.x - to.width / 2;
    const start = { translate: `${x}px ${from.y - to.y}px`, scale: 0.5, opacity: 0, offset: 0 };
    const easing = "cubic-bezier(.2, .8, .3, 1)";
    card.animate([start], { duration: 380, delay: index * 130, easing, fill: "backwards" });
  });
}
