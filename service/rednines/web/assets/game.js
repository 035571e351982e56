// One game in this tab. Whenever anything changes, its screen is drawn again from the latest view.

import { Problem, isOver, sleep } from "../sdk/rednines.js";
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
import { drawResult } from "./screens/result.js";
import { drawTable } from "./screens/table.js";
import { drawPrivate, drawWaiting } from "./screens/waiting.js";
import { Session } from "./session.js";
import { wasCalledOff } from "./ui/outcome.js";
import { showMessage } from "./ui/shell.js";

const POLL_SECONDS = 2;
const SLOW_POLL_SECONDS = 15;
const QUICK_POLLS = 150; // A rematch is likely only in the first minutes after a game.

export async function openGame(id, page) {
  const ticket = ticketFor(id);
  const session = new Session(ticket, page, drawGame);
  const joinedElsewhere = () => !ticket.token && ticketFor(id).token && page.reopen();
  addEventListener("storage", joinedElsewhere, { signal: page.signal });

  try {
    if (!ticket.token && isUnanswered(`games/${id}/seats`) && (await joinAgain(session))) return;
    await session.table.follow({ presence: true });
    await watchForRematch(session);
  } catch (error) {
    if (session.isLeaving) return;
    if (error.code === "not_found") {
      dropTicket(id);
      showMessage("This game is gone", "It was deleted, it has expired, or the link is wrong.");
    } else if (error.code === "unauthorized" && ticket.token) {
      dropToken(id, ticket.token);
      page.reopen();
    } else if (error.code === "unauthorized") {
      drawPrivate(session);
    } else {
      throw error;
    }
  }
}

function drawGame(session) {
  const { game, previous } = session;
  if (game.status !== previous?.status) noteStatus(session);
  keepChosenCards(session);
  // The game before a cancelled rematch is where its players can ask for another.
  if (wasCalledOff(game) && ticketFor(game.rematch_of).token)
    location.replace(addressOf(game.rematch_of));
  else if (session.isWaiting) drawWaiting(session);
  else if (isOver(game)) drawResult(session);
  else drawTable(session);
}

function noteStatus({ game }) {
  const { id, you, version } = game;
  if (wasCalledOff(game)) dropTicket(id);
  else if (you) keepTicket(id, { seat: you.seat, seatedAt: version, isOver: isOver(game) });
  if (you && game.round) stopOfferingLessons();
}

/** The first time that a turn is drawn, the cards that were chosen before a reload come back. */
function keepChosenCards({ ticket, draft }) {
  const { turn, cards } = draft;
  const stored = ticket.chosen;
  if (!turn) return;
  if (stored?.turn === turn) {
    delete ticket.chosen;
    draft.replace(stored.cards);
  } else if (draft.isChecked) {
    keepTicket(ticket.id, { chosen: { turn, cards } });
  }
}

/** Finished games stay open in tabs, so this holds none of the browser's few connections. */
async function watchForRematch(session) {
  const { table, signal } = session;
  for (let polls = 0; table.game.status === "finished" && table.game.options.rematch; polls++) {
    if (table.game.rematch_id && table.game.you) {
      session.rematch = await table.request("GET", "/rematch").catch(ignoring("not_found"));
      session.draw();
    }
    await sleep(document.hidden || polls > QUICK_POLLS ? SLOW_POLL_SECONDS : POLL_SECONDS, signal);
    await table.refresh();
  }
}

/** Repeats a join whose answer never came. False if it is refused. */
async function joinAgain({ actions }) {
  try {
    await actions.join();
    return true;
  } catch (error) {
    if (error instanceof Problem) return false;
    throw error;
  }
}
