// The list of players, in the waiting room and in the menu, with the host's controls for each.

import { button } from "./controls.js";
import { departureOf, occupancyOf } from "./departures.js";
import { html, keepChildren } from "./dom.js";
import { avatar, nameOf, nameTag } from "./names.js";

export function drawRoster(list, session) {
  const { game, events, isHost } = session;
  const rows = game.seats.map((seat) => {
    const isYou = seat.seat === game.you?.seat;
    const isHuman = seat.kind === "human";
    const isConnected = isHuman ? session.isConnected(seat.seat) : undefined;
    const tags = [
      isYou && "you",
      seat.seat === game.host_seat && "host",
      seat.left && `${departureOf(events, seat.seat)}, a bot plays`,
      seat.kind === "bot" && !seat.left && `${seat.level} bot`,
      seat.kind === "reserved" && "not here yet",
      !isYou && isConnected !== undefined && (isConnected ? "online" : "offline"),
      session.isWaiting && isHuman && seat.ready && "ready",
      seat.away && "away",
    ];
    return {
      seat: seat.seat,
      kind: seat.kind,
      occupancy: occupancyOf(events, seat.seat), // A new player gets new buttons.
      name: nameOf(game, seat.seat),
      note: tags.filter(Boolean).join(" · "),
      isConnected,
      maySkip: isHost && !isYou && isHuman && !session.isWaiting && !seat.away,
      mayRemove: isHost && !isYou && (isHuman || seat.kind === "reserved"),
    };
  });
  const keys = rows.map((row) => JSON.stringify(row));
  keepChildren(list, keys, (index) => drawRow(rows[index], session));
}

function drawRow({ seat, kind, name, note, isConnected, maySkip, mayRemove }, { game, actions }) {
  const control = (label, action) =>
    button(label, () => action(seat), { "aria-label": `${label} ${name}` });
  return html(
    "li",
    { "data-kind": kind, "data-connected": isConnected },
    avatar(game, seat),
    html("span", { class: "about" }, nameTag(game, seat), html("span", { class: "tag" }, note)),
    maySkip && control("Skip", actions.markAway),
    mayRemove && control("Remove", actions.remove),
  );
}
