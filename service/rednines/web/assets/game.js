// One game in this tab. Whenever anything changes, its screen is redrawn from the latest state.

import { Problem, isOver, sleep } from "../sdk/rednines.js";
import { gameBefore, takeRematchSeat } from "./arrival.js";
import { addressOf } from "./client/address.js";
import {
  dropTicket,
  dropToken,
  isUnanswered,
  keepTicket,
  stopOfferingLessons,
  ticketFor,
} from "./client/memory.js";
import { ignoring } from "./client/service.js";
import { describe } from "./screens/lists.js";
import { drawResult } from "./screens/result.js";
import { showRoundEnd } from "./screens/sheets.js";
import { drawTable } from "./screens/table.js";
import { drawPrivate, drawWaiting } from "./screens/waiting.js";
import { Session } from "./session.js";
import { wasCalledOff } from "./ui/outcome.js";
import { showMessage } from "./ui/shell.js";

const POLL_SECONDS = 2;
const SLOW_POLL_SECONDS = 15;
const QUICK_POLLS = 150; // After this many polls a change is unlikely, so polling slows down.

export async function openGame(id, page) {
  const { token, lost } = ticketFor(id);
  const before = token ? null : await gameBefore(id, page.client);
  if (before && wasCalledOff(before.rematch)) return location.replace(addressOf(before.game.id));
  // Opening a rematch takes the player's seat in it, unless they have declined the rematch.
  const kind = before?.rematch.seats[before.game.you.seat].kind;
  if (!lost && ["reserved", "human"].includes(kind)) await takeRematchSeat(before);

  const ticket = ticketFor(id);
  const session = new Session(ticket, page, drawGame);
  session.before = before;
  const joinedElsewhere = () => !ticket.token && ticketFor(id).token && page.reopen();
  addEventListener("storage", joinedElsewhere, { signal: page.signal });
  try {
    if (!ticket.token && isUnanswered(`games/${id}/seats`) && (await joinAgain(session))) return;
    await follow(session, page);
    await watchForRematch(session);
  } catch (error) {
    if (session.isLeaving) return;
    if (error.code === "not_found") {
      dropTicket(id);
      showMessage("This game is gone", "It was deleted, it has expired, or the link is wrong.");
    } else if (error.code === "unauthorized") {
      dropToken(id, session.token, error.params);
      page.reopen();
    } else {
      throw error;
    }
  }
}

/** Follows the game. A visitor at a private table polls instead, since a seat may become free. */
async function follow(session, page) {
  const { table, ticket, signal } = session;
  for (let polls = 0; ; polls++) {
    try {
      return await table.follow({ presence: true });
    } catch (error) {
      if (error.code !== "unauthorized" || session.token) throw error;
      drawPrivate(session, Boolean(error.params.can_join));
      if (ticket.lost && !polls) keepTicket(ticket.id, { isOver: true });
    }
    await waitToPoll(polls, signal);
    session.before &&= await gameBefore(ticket.id, page.client);
    if (session.before && wasCalledOff(session.before.rematch)) page.reopen();
  }
}

const waitToPoll = (polls, signal) =>
  sleep(document.hidden || polls > QUICK_POLLS ? SLOW_POLL_SECONDS : POLL_SECONDS, signal);

function drawGame(session) {
  const { game, previous } = session;
  if (game.status !== previous?.status) noteStatus(session);
  session.keepChosenCards();
  // After a cancelled rematch, go back to the previous game, where players can ask for another.
  if (wasCalledOff(game) && ticketFor(game.rematch_of).token)
    return location.replace(addressOf(game.rematch_of));
  if (session.isWaiting) return drawWaiting(session);
  if (isOver(game)) drawResult(session);
  else drawTable(session);
  showRoundEnd(session);
}

function noteStatus({ game, ticket, token }) {
  if (token) keepTicket(game.id, { about: describe(game), isOver: isOver(game) });
  else if (ticket.lost) keepTicket(game.id, { isOver: true });
  if (game.you && game.round) stopOfferingLessons();
}

/** Polls for a rematch. A stream would tie up a connection for as long as the tab stays open. */
async function watchForRematch(session) {
  const { table, signal } = session;
  for (let polls = 0; table.game.status === "finished" && table.game.options.rematch; polls++) {
    if (table.game.rematch_id && table.game.you) {
      session.rematch = await table.request("GET", "/rematch").catch(ignoring("not_found"));
      session.draw();
    }
    await waitToPoll(polls, signal);
    await table.refresh();
  }
}

/** Retries a join whose answer never came. False if it is refused. */
async function joinAgain({ actions }) {
  try {
    await actions.join();
    return true;
  } catch (error) {
    if (error instanceof Problem) return false;
    throw error;
  }
}
