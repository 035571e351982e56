// The start screen's lists: this browser's games, and the tables that anyone may join.
// A "ticket" is the record that this browser saves for a game, with its tokens and a description.

import { isOver } from "../../sdk/rednines.js";
import { takeUpLink } from "../arrival.js";
import { addressOf } from "../client/address.js";
import {
  PAST_GAMES_KEPT,
  dropTicket,
  dropToken,
  isLive,
  keepTicket,
  ticketFor,
  tickets,
} from "../client/memory.js";
import { ignoring } from "../client/service.js";
import { offer } from "../ui/controls.js";
import { byId, html, keepChildren, setText } from "../ui/dom.js";
import { nameOf } from "../ui/names.js";
import { wasCalledOff } from "../ui/outcome.js";
import { inList, lostSeat } from "../ui/standing.js";
import { count, listed, terms } from "../ui/words.js";

const RECENT_GAMES = 3;
const MORE_PAST_GAMES = 10;
let pastGamesShown = RECENT_GAMES;

/** Returns a function that brings the lists up to date, for one visit to the start screen. */
export function openLists(client, hasLobby) {
  const rows = new Map();
  return () => Promise.all([drawOwnGames(client, rows), hasLobby && drawLobby(client)]);
}

/** Draws this browser's games. `rows` caches each game's row while the start screen is open. */
async function drawOwnGames(client, rows) {
  const all = tickets();
  const past = all.filter(({ isOver, about, token }) => isOver && (about?.isDealt ?? token));
  past.sort((one, other) => (other.about?.endedAt ?? 0) - (one.about?.endedAt ?? 0));
  // Older games no longer change, so they are read only once.
  const older = past.slice(RECENT_GAMES, pastGamesShown).filter(({ id }) => !rows.has(id));
  const asked = [...all.filter(isLive), ...past.slice(0, RECENT_GAMES), ...older];
  await Promise.all(asked.map((ticket) => read(client, ticket, rows).catch(ignoring(429))));

  const group = ({ isUrgent, isPast }) => (isUrgent ? 0 : isPast ? 2 : 1);
  const shown = tickets().flatMap(({ id }) => rows.get(id) ?? []);
  shown.sort((one, other) => group(one) - group(other));
  drawList("own-games", shown);
  const showMore = () => {
    pastGamesShown += MORE_PAST_GAMES;
    return drawOwnGames(client, rows);
  };
  offer("more-games", past.length > pastGamesShown && showMore);
  const isFull = all.filter((ticket) => !isLive(ticket)).length >= PAST_GAMES_KEPT;
  const limit = `This browser keeps only your latest ${PAST_GAMES_KEPT} past games.`;
  setText(byId("games-limit"), isFull ? limit : "");
}

/** Fetches a game and puts its row in `rows`. Only a `not_found` answer deletes its ticket. */
async function read(client, { id, link, token: held }, rows) {
  if (link && !held) await takeUpLink(id, client); // Verify a link's tokens, saved while offline.
  const ticket = ticketFor(id);
  const token = ticket.token ?? ticket.hostToken;
  try {
    const table = client.table(id, { token });
    const game = await table.request("GET", "");
    if (token) return rows.set(id, await rowWithView(game, table, ticket));
  } catch (error) {
    if (error.code === "not_found") return dropTicket(id);
    ignoring("unauthorized")(error);
    dropToken(id, token, error.params);
  }
  const { about = { title: "Your table" }, isOver, ...now } = ticketFor(id);
  const lost = lostSeat(now);
  if (lost) rows.set(id, rowOf(id, about, { badge: lost.badge, isPast: isOver, isUrgent: !isOver }));
}

async function rowWithView(game, table, ticket) {
  const { id, round, options, you, rematch_id } = game;
  const about = describe(game);
  // A cancelled table is listed until its player has opened it.
  const news = { about, isOver: isOver(game) && !wasCalledOff(game) };
  if (JSON.stringify(news) !== JSON.stringify({ about: ticket.about, isOver: ticket.isOver }))
    keepTicket(id, news);
  const mayBeAsked = you && rematch_id && !ticketFor(rematch_id).token;
  const ifNone = ignoring("not_found");
  const rematch = mayBeAsked ? await table.request("GET", "/rematch").catch(ifNone) : null;
  const progress = round && `Round ${round.number} of ${options.rounds}`;
  return rowOf(id, about, inList(game, rematch), progress);
}

function rowOf(id, { title, createdAt = 0 }, standing, progress) {
  const day = new Date(createdAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const note = [progress, createdAt && day].filter(Boolean).join(" · ");
  return { id, title, note, ...standing };
}

/** The description saved in a ticket, to list the game even after its player loses access to it. */
export const describe = (game) => ({
  title: company(game),
  createdAt: Date.parse(game.created_at),
  endedAt: Date.parse(game.ended_at) || 0,
  isDealt: game.status !== "waiting" && !wasCalledOff(game),
});

function company(game) {
  const others = game.seats.filter(({ seat, kind }) => seat !== game.you?.seat && kind !== "open");
  const people = others.filter(({ kind, left }) => kind !== "bot" || left);
  if (people.length) return `With ${listed(people.map(({ seat }) => nameOf(game, seat)))}`;
  return game.status === "waiting" || !others.length
    ? "Your table"
    : `Against ${count(others.length, "bot")}`;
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
  byId(name).hidden = !rows.length && name !== "lobby"; // An empty lobby shows a message.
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
