// The player's cards: one stop for Tab, and the arrow keys move among them.

import { cardFace } from "./cards.js";
import { byId, html, isEnabled, keepChildren, setEnabled } from "./dom.js";
import { ask } from "./shell.js";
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

export function renderHand(you, lay) {
  const hadFocus = hand.contains(document.activeElement);
  // A large deck has copies of a card.
  const keys = you.hand.map(
    (card, at) => card + you.hand.slice(0, at).filter((c) => c === card).length,
  );
  const buttons = keepChildren(hand, keys, (index) => {
    const card = you.hand[index];
    return html("button", { class: "card", "aria-label": cardName(card) }, cardFace(card));
  });
  buttons.forEach((button, index) => {
    const choices = you.playable.filter(({ card }) => card === you.hand[index]);
    setEnabled(button, choices.length > 0);
    button.onclick = async () => {
      const laid = choices.length > 1 ? await chooseRank(choices) : choices[0];
      if (laid) lay(laid);
    };
  });
  hand.classList.toggle("choosing", you.playable.length > 0 || you.can_end_turn);

  if (hand.contains(document.activeElement)) return;
  const playable = buttons.find(isEnabled);
  makeTabStop(playable ?? buttons[0]);
  if (hadFocus) (playable ?? byId("end-turn")).focus({ preventScroll: true });
}

async function chooseRank(choices) {
  byId("rank-title").textContent = `Choose a rank for the ${cardName(choices[0].card)}`;
  byId("ranks").replaceChildren(
    ...choices.map(({ as_rank }) =>
      html("button", { value: as_rank, "aria-label": rankName(as_rank) }, rankSign(as_rank)),
    ),
  );
  const rank = Number(await ask("rank-choice"));
  return choices.find(({ as_rank }) => as_rank === rank);
}
