// Draws the decorative fan of cards on the landing page and the start screen.

import { cardFace } from "./cards.js";
import { html } from "./dom.js";

for (const fan of document.querySelectorAll("[data-fan]")) {
  const cards = fan.dataset.fan.split(" ");
  fan.append(...cards.map((card) => html("span", { class: "card" }, cardFace(card))));
}
