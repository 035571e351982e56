// A round's scoring and the running totals. Every figure is the service's.

import { chip } from "./cards.js";
import { html } from "./dom.js";
import { nameTag } from "./seats.js";
import { who } from "./words.js";

const heading = (text, kind) => html("th", { scope: "col", class: kind }, text);

const row = (game, seat, attributes, ...cells) =>
  html(
    "tr",
    { class: seat.seat === game.you?.seat ? "own" : undefined },
    html("th", { scope: "row", ...attributes }, nameTag(seat)),
    ...cells,
  );

export function roundScoring(game) {
  const { hands, went_out, red_nine_finish } = game.last_round;
  const finish = red_nine_finish ? " on a red nine, which doubles every other score" : "";
  const rows = hands.map(({ seat, cards, points, multiplier, score }) => {
    const held = cards.length ? cards.map((card) => chip({ card })) : "Went out";
    const line = row(
      game,
      game.seats[seat],
      {},
      html("td", {}, points),
      html("td", {}, multiplier > 1 && html("b", { class: "doubling" }, `×${multiplier}`)),
      html("td", {}, score),
      html("td", { class: "total" }, game.seats[seat].score),
    );
    line.firstChild.append(html("div", { class: "chips" }, held));
    return line;
  });
  const headings = ["Points", "Doubled", "Score", "Total"].map((text) => heading(text));
  return [
    html("p", { class: "summary" }, `${who(game, went_out)} went out${finish}.`),
    html(
      "table",
      { class: "scoring" },
      html("thead", {}, html("tr", {}, heading("Player"), headings)),
      html("tbody", {}, rows),
    ),
    html("p", { class: "hint" }, "Each red nine left in a hand doubles it. The lowest total wins."),
  ];
}

export function standings(game) {
  const seats = [...game.seats].sort((one, other) => one.score - other.score);
  const rounds = game.seats[0].round_scores.map((_, index) => heading(`R${index + 1}`));
  const rows = seats.map((seat) =>
    row(
      game,
      seat,
      { class: game.winners.includes(seat.seat) ? "winner" : undefined },
      html("td", { class: "total" }, seat.score),
      seat.round_scores.map((score) => html("td", {}, score)),
    ),
  );
  return html(
    "div",
    { class: "scroller", role: "region", "aria-label": "Standings", tabindex: 0 },
    html(
      "table",
      { class: "standings" },
      html("thead", {}, html("tr", {}, heading("Player"), heading("Total"), rounds)),
      html("tbody", {}, rows),
    ),
  );
}
