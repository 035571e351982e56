// A round's scoring and the running totals. Every figure is the service's.

import { chip } from "./cards.js";
import { html } from "./dom.js";
import { nameTag, who } from "./names.js";

const heading = (...content) => html("th", { scope: "col" }, content);

const table = (kind, headings, rows) =>
  html(
    "table",
    { class: kind },
    html("thead", {}, html("tr", {}, heading("Player"), headings)),
    html("tbody", {}, rows),
  );

function row(game, seat, below, ...cells) {
  const kinds = [seat === game.you?.seat && "own", game.winners.includes(seat) && "winner"];
  const note = game.seats[seat].left && html("span", { class: "tag" }, "left, a bot played on");
  return html(
    "tr",
    { class: kinds.filter(Boolean).join(" ") },
    html("th", { scope: "row" }, nameTag(game, seat), note, below),
    cells,
  );
}

/** The last round that ended: how it ended, and what each hand cost. */
export function roundScoring(game, events) {
  const { hands, went_out, red_nine_finish } = game.last_round;
  const end = events.findLastIndex(({ type }) => type === "round_ended");
  const lastPlay = events.slice(0, end).findLast(({ cards }) => cards)?.cards ?? [];
  const rows = hands.map(({ seat, cards, points, multiplier, score }) =>
    row(
      game,
      seat,
      html(
        "div",
        { class: "chips" },
        cards.length ? cards.map((card) => chip({ card })) : "Went out",
      ),
      html("td", {}, points, multiplier > 1 && html("b", { class: "doubling" }, `×${multiplier}`)),
      html("td", { class: "total" }, score),
    ),
  );
  return [
    html(
      "p",
      { class: "summary" },
      `${who(game, went_out)} went out with `,
      lastPlay.map(chip),
      red_nine_finish && " A red nine as the last card doubles every other score.",
    ),
    table("scoring", [heading("Points"), heading("Score")], rows),
    html("p", { class: "hint" }, "Each red nine left in a hand doubles it. The lowest total wins."),
  ];
}

/** The rounds wrap onto more lines where they must, so that none is out of sight. */
export function standings(game) {
  const seats = [...game.seats].sort(
    (one, other) => one.place - other.place || one.score - other.score,
  );
  const rounds = (texts) =>
    html(
      "span",
      { class: "rounds" },
      texts.map((text) => html("span", {}, text)),
    );
  const names = game.seats[0].round_scores.map((_, index) => `R${index + 1}`);
  const rows = seats.map(({ seat, score, round_scores }) =>
    row(
      game,
      seat,
      null,
      html("td", {}, rounds(round_scores)),
      html("td", { class: "total" }, score),
    ),
  );
  return table("standings", [heading(rounds(names)), heading("Total")], rows);
}
