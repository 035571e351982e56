// The player's cards. A chosen card keeps its place, so that nothing moves under a finger.
// The hand is one stop for Tab, and the arrow keys move among the cards.

import { cardFace } from "./cards.js";
import { ask } from "./dialogs.js";
import { byId, forEyes, forReaders, html, keepChildren } from "./dom.js";
import { notify } from "./notices.js";
import { cardName, rankName, rankSign } from "./words.js";

const hand = byId("hand");

hand.onkeydown = (event) => {
  const cards = [...hand.children];
  const at = cards.indexOf(event.target);
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
  if (to === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  cards.at(to % cards.length).focus();
};

hand.addEventListener("focusin", ({ target }) => makeTabStop(target));

function makeTabStop(stop) {
  for (const card of hand.children) card.tabIndex = card === stop ? 0 : -1;
}

/** `notNow` says why no card can be chosen, if none can. */
export function drawHand(cards, draft, notNow) {
  // A large deck has duplicate cards, so each key also counts the earlier copies in the hand.
  const keys = cards.map((card, at) => card + cards.slice(0, at).filter((c) => c === card).length);
  const buttons = keepChildren(hand, keys, (place) =>
    html(
      "button",
      { class: "slot" },
      forReaders(cardName(cards[place])),
      html("span", { class: "card" }, cardFace(cards[place]), forEyes("order")),
    ),
  );
  const isKnown = !notNow && draft.isChecked;
  const playable = isKnown ? draft.state.you.playable.map(({ card }) => card) : [];
  buttons.forEach((button, place) => {
    const order = draft.steps.findIndex((step) => step.place === place) + 1;
    const fits = !order && playable.includes(cards[place]);
    const isRefused = Boolean(draft.steps[order - 1]?.refusal);
    button.setAttribute("aria-pressed", order > 0);
    button.setAttribute("aria-description", fits ? "can be laid" : isRefused ? "refused" : "");
    button.classList.toggle("fits", fits);
    button.classList.toggle("refused", isRefused);
    button.dataset.does = order ? "take back" : "choose";
    button.querySelector(".order").textContent = isRefused ? "✕" : order || "";
    button.onclick = () => {
      notify(notNow ?? "");
      if (!notNow) draft.toggle(place);
    };
  });
  hand.classList.toggle("choosing", !notNow);
  if (!hand.contains(document.activeElement))
    makeTabStop(hand.querySelector(".fits") ?? buttons[0]);
  if (draft.isChecked) byId("rank-choice").close();
}

export async function chooseRank(choices) {
  byId("rank-title").textContent = `Lay the ${cardName(choices[0].card)} as…`;
  byId("ranks").replaceChildren(...choices.map(({ as_rank }) => rankButton(as_rank)));
  const rank = Number(await ask("rank-choice"));
  return choices.find(({ as_rank }) => as_rank === rank);
}

/** A button such as K is named "king". A number keeps its text as its name, for voice control. */
function rankButton(value) {
  const sign = rankSign(value);
  return html("button", { value, "aria-label": isNaN(sign) ? rankName(value) : undefined }, sign);
}
