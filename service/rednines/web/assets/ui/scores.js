// A round's scoring and the running totals. The service works out all scores and places.

import { chip } from "./cards.js";
import { departureOf } from "./departures.js";
import { html } from "./dom.js";
import { nameTag, who } from "./names.js";
import { ordinal } from "./words.js";

const HOW_TO_SCORE =
  "An ace costs 20, a king 13, a queen 12, a jack 11, and any other card its number. Each red nine left in a hand doubles it. The lowest total wins.";

const heading = (...content) => html("th", { scope: "col" }, content);

const table = (kind, headings, rows) =>
  html(
    "table",
    { class: kind },
    html("thead", {}, html("tr", {}, heading("Player"), headings)),
    html("tbody", {}, rows),
  );

/** Makes a player's row. `before` and `below` are nodes to put before and below the name. */
function row(game, events, seat, { before, below, isWinner }, ...cells) {
  const kinds = [seat === game.you?.seat && "own", isWinner && "winner"];
  const { left, forfeited } = game.seats[seat];
  const note = left ? departureOf(events, seat) : before && forfeited && "forfeited";
  return html(
    "tr",
    { class: kinds.filter(Boolean).join(" ") },
    html(
      "th",
      { scope: "row" },
      html("span", { class: "who" }, before, nameTag(game, seat)),
      note && html("span", { class: "tag" }, note),
      below,
    ),
    cells,
  );
}

/** The cards that ended a round. Old rounds lack `last_cards`, so their events are searched. */
function winningCards({ number, last_cards }, events) {
  if (last_cards.length) return last_cards;
  const end = events.findIndex(({ result }) => result?.number === number);
  return events.slice(0, end).findLast(({ cards }) => cards)?.cards ?? [];
}

/** How a round ended, and what each hand cost. */
export function roundScoring(game, events, result) {
  const { hands, went_out, red_nine_finish } = result;
  const chips = (cards) =>
    html("div", { class: "chips" }, cards.length ? cards.map((card) => chip({ card })) : "Went out");
  const rows = hands.map(({ seat, cards, points, multiplier, score }) =>
    row(
      game,
      events,
      seat,
      { below: chips(cards) },
      html("td", {}, points, multiplier > 1 && html("b", { class: "doubling" }, `×${multiplier}`)),
      html("td", { class: "total" }, score),
    ),
  );
  return [
    html(
      "p",
      { class: "summary" },
      `${who(game, went_out)} went out with `,
      winningCards(result, events).map(chip),
      red_nine_finish && ". A red nine as the last card doubles every other score.",
    ),
    table("scoring", [heading("Points"), heading("Score")], rows),
    html("p", { class: "hint" }, HOW_TO_SCORE),
  ];
}

/**
 * A table of the totals after `played` rounds, or by default the current totals and any places. The
 * rounds wrap onto more lines where they must, so that none is out of sight.
 */
export function standings(game, events, played) {
  const seats = game.seats.map(({ seat, round_scores, place }) => {
    const scores = round_scores.slice(0, played);
    const total = scores.reduce((sum, score) => sum + score, 0);
    return { seat, scores, total, place: played ? null : place };
  });
  seats.sort((one, other) => one.place - other.place || one.total - other.total);
  const rounds = (texts) =>
    html(
      "span",
      { class: "rounds" },
      texts.map((text) => html("span", {}, text)),
    );
  const names = seats[0].scores.map((_, index) => `R${index + 1}`);
  const rows = seats.map(({ seat, scores, total, place }) =>
    row(
      game,
      events,
      seat,
      {
        before: place && html("span", { class: "place" }, ordinal(place)),
        isWinner: place && game.winners.includes(seat),
      },
      html("td", {}, rounds(scores)),
      html("td", { class: "total" }, total),
    ),
  );
  const between = heading(names.length ? rounds(names) : "Rounds");
  const node = table("standings", [between, heading("Total")], rows);
  node.style.setProperty("--rounds", Math.max(names.length, 2));
  return node;
}
