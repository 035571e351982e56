// Notes what the page showed at each press, from its text alone, and lets a test stall the network.
// It runs after haste.js and before the page's code.

window.presses = [];

const textOf = (selector) => document.querySelector(selector)?.textContent ?? "";
const cardOf = (node) => node.closest("#hand button")?.querySelector("[data-card]").dataset.card;

function turnShown() {
  if (!textOf("#table .whose").startsWith("Your turn")) return null;
  const lines = [...document.querySelectorAll("aside .history li")].map((li) => li.textContent);
  const start = lines.findIndex((line) => line.startsWith("Round"));
  const taken = lines.slice(0, start).filter((line) => /^You (laid|passed|ran out)/.test(line));
  return `${lines[start]}, turn ${taken.length + 1}`;
}

function cardsShown() {
  const order = (card) => Number(card.querySelector(".order").textContent) || Infinity;
  const chosen = [...document.querySelectorAll("#hand [aria-pressed=true]")];
  return chosen.sort((one, other) => order(one) - order(other)).map(cardOf);
}

let shown = { cards: [] };
let pressedCard;

// The player knows the card that they have just pressed. Anything else takes time to see.
new MutationObserver(() => {
  const offer = textOf("#confirm[open] h2") || turnShown();
  const cards = cardsShown();
  const isNew = cards.some((card) => card !== pressedCard && !shown.cards.includes(card));
  shown = { offer, cards, since: isNew || offer !== shown.offer ? performance.now() : shown.since };
}).observe(document, { subtree: true, childList: true, attributes: true });

function notePress({ target, timeStamp }) {
  pressedCard = cardOf(target);
  presses.push({ ...shown, on: target.closest("button")?.id.replace("-again", ""), lookedFor: timeStamp - shown.since });
}

addEventListener("pointerdown", notePress, true);
addEventListener("keydown", notePress, true);

// A stray press must not end the test by leaving or closing the table.
const EXITS = "a, .exits, #start-now, #admission, .bar";
addEventListener(
  "click",
  (event) => {
    if (!event.target.closest(EXITS)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  true,
);

let gate;
let openGate;

/** While it is stalled, no request leaves and no answer or stream message arrives. */
window.stall = (isStalled) => {
  openGate?.();
  gate = isStalled && new Promise((open) => (openGate = open));
};

const realFetch = fetch;
window.fetch = async (...request) => {
  await gate;
  const response = await realFetch(...request);
  await gate;
  const transform = async (chunk, reader) => {
    await gate;
    reader.enqueue(chunk);
  };
  if (!response.url.includes("/stream")) return response;
  return new Response(response.body.pipeThrough(new TransformStream({ transform })), response);
};
