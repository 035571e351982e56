// The players around the table.

import { chip } from "./cards.js";
import { departureOf } from "./departures.js";
import { byId, forEyes, forReaders, html, keepChildren } from "./dom.js";
import { avatar, markCutNames, nameOf, nameTag } from "./names.js";
import { count } from "./words.js";

const CHIPS_SHOWN = 2;

export const seatNode = (seat) => document.querySelector(`#table [data-seat="${seat}"]`);

/** What each seat did on its latest turn: `{cards, isTimeout}`, with no cards for a pass. */
function actsOf(events) {
  const acts = {};
  const deal = events.findLastIndex(({ type }) => type === "round_started");
  for (const { type, seat, cards } of events.slice(deal)) {
    if (type === "turn_started") delete acts[seat];
    if (!["passed", "timed_out", "cards_played"].includes(type)) continue;
    acts[seat] ??= { cards: [], isTimeout: type === "timed_out" };
    acts[seat].cards.push(...(cards ?? []));
  }
  return acts;
}

/** The viewer sits at the bottom, and play goes clockwise: up the left side and down the right. */
export function drawSeats(session) {
  const { game, events } = session;
  const acts = actsOf(events);
  const own = game.you?.seat ?? 0;
  const others = [...game.seats.slice(own + 1), ...game.seats.slice(0, own)];
  const perSide = Math.max(1, Math.round((others.length - 1) / 3.5));
  const sides = {
    "seats-left": others.slice(0, perSide),
    "seats-top": others.slice(perSide, -perSide),
    "seats-right": others.slice(-perSide),
    "seats-own": [game.seats[own]],
  };
  byId("table").classList.toggle("crowded", game.seats.length > 6);
  for (const [id, seats] of Object.entries(sides)) {
    const states = seats.map((seat) => ({
      seat,
      name: nameOf(game, seat.seat),
      act: acts[seat.seat],
      departure: seat.left && departureOf(events, seat.seat),
      isYou: seat.seat === game.you?.seat,
      isDealer: seat.seat === game.round.dealer,
      hasTurn: seat.seat === game.round.turn && !game.hold,
      isConnected: seat.kind === "human" ? session.isConnected(seat.seat) : undefined,
    }));
    const keys = states.map((state) => JSON.stringify(state));
    keepChildren(byId(id), keys, (index) => drawSeat(game, states[index]));
  }
  markCutNames(byId("table"));
}

addEventListener("resize", () => markCutNames(byId("table")));

function drawSeat(game, { seat, act, departure, isYou, isDealer, hasTurn, isConnected }) {
  const absence = departure || (seat.away ? "away" : isConnected === false && "offline");
  const alert = absence || (act?.isTimeout && "timed out");
  const role = isYou ? "you" : seat.kind === "bot" && !seat.left && "bot";
  return html(
    "div",
    {
      class: ["seat", isYou && "own", (seat.left || seat.away) && "absent"]
        .filter(Boolean)
        .join(" "),
      role: "listitem",
      "data-seat": seat.seat,
      "data-connected": isConnected,
      "aria-current": hasTurn,
    },
    html(
      "div",
      { class: "plate" },
      avatar(game, seat.seat),
      html(
        "span",
        { class: "title" },
        nameTag(game, seat.seat),
        role && html("span", { class: "tag" }, role),
      ),
      html(
        "span",
        { class: "figures" },
        forEyes("held", seat.card_count),
        alert ? html("span", { class: "alert" }, alert) : forEyes("points", `${seat.score} pts`),
        forReaders(`${count(seat.card_count, "card")}, ${count(seat.score, "point")}`),
      ),
      isDealer && [forEyes("dealer", "D"), forReaders("dealer")],
    ),
    html("div", { class: "act" }, act && drawAct(act)),
  );
}

function drawAct({ cards }) {
  if (!cards.length) return html("span", { class: "said" }, "Pass");
  const unseen = cards.length - CHIPS_SHOWN;
  return [
    unseen > 0 && html("span", { class: "more" }, `+${unseen}`),
    cards.slice(-CHIPS_SHOWN).map(chip),
  ];
}
