// The start screen's lists: this browser's games, and the tables that anyone may join.

import { isOver, mayPlay } from "../../sdk/rednines.js";
import { addressOf } from "../client/address.js";
import { dropTicket, dropToken, isLive, keepTicket, ticketFor, tickets } from "../client/memory.js";
import { ignoring } from "../client/service.js";
import { byId, html, keepChildren } from "../ui/dom.js";
import { nameOf } from "../ui/names.js";
import { count, listed, terms } from "../ui/words.js";

const PAST_GAMES_SHOWN = 3;

export const drawLists = (client, hasLobby) =>
  Promise.all([drawOwnGames(client), hasLobby && drawLobby(client)]);

async function drawOwnGames(client) {
  const past = tickets().filter(({ token, isOver }) => token && isOver);
  const asked = [...tickets().filter(isLive), ...past.slice(0, PAST_GAMES_SHOWN)];
  const games = (await Promise.all(asked.map((ticket) => read(client, ticket)))).filter(Boolean);
  games.sort((one, other) => mayPlay(other) - mayPlay(one) || isOver(one) - isOver(other));
  drawList(
    "own-games",
    games.map((game) => ({ id: game.id, title: company(game), ...state(game) })),
  );
}

/** The game's view, or null. Only the service's word that it is gone makes a ticket go. */
async function read(client, ticket) {
  const { id, token, hostToken } = ticket;
  try {
    const game = await client.table(id, { token: token ?? hostToken }).request("GET", "");
    if (isOver(game) && !ticket.isOver) keepTicket(id, { isOver: true });
    return game;
  } catch (error) {
    if (error.status === 404) dropTicket(id);
    if (error.status === 401) dropToken(id, token);
    return ignoring(401, 404, 429)(error);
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
  const { status, round, options, hold, you, winners } = game;
  const day = new Date(game.created_at).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  if (status === "waiting") return { note: day, badge: "Waiting" };
  if (status === "abandoned") return { note: day, badge: "Ended" };
  if (status === "finished")
    return { note: day, badge: winners.includes(you?.seat) ? "You won" : "Finished" };
  const note = `Round ${round.number} of ${options.rounds} · ${day}`;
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
