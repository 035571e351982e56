// The start screen's lists: this browser's games, and the tables that anyone may join.

import { isOver, mayPlay } from "../../sdk/rednines.js";
import { addressOf } from "../client/address.js";
import { dropTicket, dropToken, isLive, keepTicket, ticketFor, tickets } from "../client/memory.js";
import { ignoring } from "../client/service.js";
import { offer } from "../ui/controls.js";
import { byId, html, keepChildren } from "../ui/dom.js";
import { nameOf } from "../ui/names.js";
import { wasCalledOff } from "../ui/outcome.js";
import { count, listed, terms } from "../ui/words.js";

const MORE_PAST_GAMES = 10;
let pastGamesShown = 3;

export const drawLists = (client, hasLobby) =>
  Promise.all([drawOwnGames(client), hasLobby && drawLobby(client)]);

async function drawOwnGames(client) {
  const shown = pastGamesShown;
  const past = tickets().filter(({ token, isOver }) => token && isOver);
  const asked = [...tickets().filter(isLive), ...past.slice(0, shown)];
  const games = (await Promise.all(asked.map((ticket) => read(client, ticket)))).filter(Boolean);
  if (shown !== pastGamesShown) return; // A longer list is on its way.
  const rows = games.map((game) => ({ id: game.id, title: company(game), ...state(game) }));
  const order = ({ isUrgent, isPast }) => (isUrgent ? 0 : isPast ? 2 : 1);
  rows.sort((one, other) => order(one) - order(other));
  drawList("own-games", rows);
  const showMore = () => {
    pastGamesShown += MORE_PAST_GAMES;
    return drawOwnGames(client);
  };
  offer("more-games", past.length > shown && showMore);
}

/** The view with its `rematch`, or null. Only the service's word that it is gone drops a ticket. */
async function read(client, ticket) {
  const { id, token, hostToken } = ticket;
  try {
    const table = client.table(id, { token: token ?? hostToken });
    const game = await table.request("GET", "");
    // A cancelled table is no past game. It is listed until its player has opened it.
    if (isOver(game) && !ticket.isOver && !wasCalledOff(game)) keepTicket(id, { isOver: true });
    const mayBeAsked = game.you && game.rematch_id && !ticketFor(game.rematch_id).token;
    const rematch =
      mayBeAsked && (await table.request("GET", "/rematch").catch(ignoring("not_found")));
    return { ...game, rematch };
  } catch (error) {
    if (error.code === "not_found") dropTicket(id);
    if (error.code === "unauthorized") dropToken(id, token);
    return ignoring("unauthorized", "not_found", 429)(error);
  }
}

function company(game) {
  const others = game.seats.filter(({ seat, kind }) => seat !== game.you?.seat && kind !== "open");
  const people = others.filter(({ kind, left }) => kind !== "bot" || left);
  if (people.length) return `With ${listed(people.map(({ seat }) => nameOf(game, seat)))}`;
  return game.status === "waiting" || !others.length
    ? "Your table"
    : `Against ${count(others.length, "bot")}`;
}

function state(game) {
  const { status, round, options, hold, you, seats, winners, rematch } = game;
  const day = new Date(game.created_at).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  if (status === "waiting") return { note: day, badge: "Waiting" };
  if (rematch?.status === "waiting" && rematch.seats[you.seat].kind === "reserved")
    return { note: day, badge: "Rematch waiting", isUrgent: true };
  if (status === "abandoned")
    return { note: day, badge: wasCalledOff(game) ? "Cancelled" : "Ended", isPast: true };
  if (status === "finished")
    return { note: day, badge: winners.includes(you?.seat) ? "You won" : "Finished", isPast: true };
  const note = `Round ${round.number} of ${options.rounds} · ${day}`;
  if (seats[you?.seat]?.away) return { note, badge: "You are away", isUrgent: true };
  if (mayPlay(game)) return { note, badge: "Your turn", isUrgent: true };
  return { note, badge: hold ? "On hold" : "In play" };
}

async function drawLobby(client) {
  const page = await client.request("GET", "/v1/games").catch(ignoring(429));
  const rows = (page?.games ?? [])
    .filter(({ id, options }) => options.public_join && !ticketFor(id).token)
    .map((game) => {
      const first = game.seats.find(({ kind }) => kind === "human");
      const open = game.seats.filter(({ kind }) => kind === "open").length;
      const title = first ? `${nameOf(game, first.seat)}’s table` : "An empty table";
      return { id: game.id, title, note: terms(game), badge: `${open} free` };
    });
  drawList("lobby", rows);
}

function drawList(name, rows) {
  byId(name).hidden = !rows.length && name !== "lobby"; // An empty lobby says so.
  const keys = rows.map((row) => JSON.stringify(row));
  keepChildren(byId(name).querySelector("ul"), keys, (index) => {
    const { id, title, note, badge, isUrgent } = rows[index];
    const link = html(
      "a",
      { href: addressOf(id) },
      html("span", { class: "about" }, html("b", {}, title), html("span", { class: "tag" }, note)),
      html("span", { class: isUrgent ? "badge urgent" : "badge" }, badge),
    );
    return html("li", {}, link);
  });
}
