// The players around the table.

import { chip } from "./cards.js";
import { byId, forEyes, forReaders, html, keepChildren } from "./dom.js";
import { count, nameOf } from "./words.js";

const wideScreen = matchMedia("(min-width: 60rem)");

export function avatar(seat) {
  const name = nameOf(seat).trim();
  const letters = Intl.Segmenter ? new Intl.Segmenter().segment(name) : name;
  const [first = ""] = letters;
  const node = forEyes("avatar", seat.kind === "open" ? "" : (first.segment ?? first));
  node.dataset.kind = seat.kind;
  node.style.setProperty("--hue", (seat.seat * 137 + 20) % 360);
  return node;
}

export const nameTag = (seat) => html("bdi", { class: "name", title: nameOf(seat) }, nameOf(seat));

export const seatNode = (seat) => document.querySelector(`#table [data-seat="${seat}"]`);

/** The viewer sits at the bottom, and play goes clockwise: up the left side and down the right. */
export function renderSeats({ game, acts }) {
  const own = game.you?.seat ?? 0;
  const others = [...game.seats.slice(own + 1), ...game.seats.slice(0, own)];
  const perSide = Math.max(1, Math.round((others.length - 1) / 3.5));
  const sides = {
    "seats-left": others.slice(0, perSide),
    "seats-top": others.slice(perSide, -perSide),
    "seats-right": others.slice(-perSide),
    "seats-own": [game.seats[own]],
  };
  byId("table").classList.toggle("crowded", others.length > 6);
  for (const [id, seats] of Object.entries(sides)) {
    const states = seats.map((seat) => ({
      seat,
      act: acts[seat.seat],
      isYou: seat.seat === game.you?.seat,
      isDealer: seat.seat === game.round.dealer,
      hasTurn: seat.seat === game.round.turn,
    }));
    const keys = states.map((state) => JSON.stringify(state));
    keepChildren(byId(id), keys, (index) => drawSeat(states[index]));
  }
}

function drawSeat({ seat, act, isYou, isDealer, hasTurn }) {
  const role = isYou ? "you" : seat.left ? "left" : seat.kind === "bot" && "bot";
  return html(
    "div",
    { class: "seat", role: "listitem", "data-seat": seat.seat, "aria-current": hasTurn },
    html(
      "div",
      { class: "plate" },
      avatar(seat),
      html("span", { class: "title" }, nameTag(seat), role && html("span", { class: "tag" }, role)),
      html(
        "span",
        { class: "figures" },
        forEyes("held", seat.card_count),
        forEyes("points", seat.score, html("small", {}, " pts")),
        forReaders(`${count(seat.card_count, "card")}, ${count(seat.score, "point")}`),
      ),
      isDealer && [forEyes("dealer", "D"), forReaders("dealer")],
    ),
    html("div", { class: "act" }, act && drawAct(act)),
  );
}

function drawAct({ cards, timedOut }) {
  if (!cards.length) return html("span", { class: "said" }, timedOut ? "Timed out" : "Passed");
  const shown = cards.slice(wideScreen.matches ? -4 : -2);
  const unseen = cards.length - shown.length;
  return [unseen > 0 && html("span", { class: "more" }, `+${unseen}`), ...shown.map(chip)];
}
