// One game in this tab. Whenever anything changes, its screen is drawn again from the latest view.

import { Problem, isOver, sleep } from "../sdk/rednines.js";
import { gameActions } from "./actions.js";
import { hasHost } from "./client/host.js";
import { dropTicket, dropToken, isUnanswered, keepTicket, ticketFor } from "./client/memory.js";
import { ignoring } from "./client/service.js";
import { drawResult } from "./screens/result.js";
import { drawTable } from "./screens/table.js";
import { drawPrivate, drawWaiting } from "./screens/waiting.js";
import { chooseRank } from "./ui/hand.js";
import { tellNews } from "./ui/history.js";
import { notify } from "./ui/notices.js";
import { keepFocus, showMessage } from "./ui/shell.js";
import { refusal } from "./ui/words.js";

const POLL_SECONDS = 2;
const SLOW_POLL_SECONDS = 15;
const QUICK_POLLS = 150; // A rematch is likely only in the first minutes after a game.

/** All that the screens draw from. */
class Session {
  isLeaving = false;
  /** The view that was drawn before this one. */
  previous = null;

  /** The rematch as a list shows it: null if it is gone, and undefined until it has been read. */
  rematch = undefined;

  constructor(ticket, page) {
    this.ticket = ticket;
    this.signal = page.signal;
    this.table = page.client.table(ticket.id, {
      token: ticket.token,
      chooseRank,
      onChange: () => this.draw(),
      onRefusal: (problem) => notify(refusal(problem)),
    });
    this.draft = this.table.draft;
    this.actions = gameActions(this, page);
  }

  get game() {
    return this.table.game;
  }

  get isWaiting() {
    return this.game.status === "waiting";
  }

  get isHost() {
    return Boolean(this.ticket.hostToken);
  }

  get hasHost() {
    return hasHost(this.game, this.table.events, this.ticket);
  }

  /** True, false, or undefined while it is not known. */
  isConnected(seat) {
    return seat === this.game.you?.seat || this.table.presence[seat]?.connected;
  }

  draw() {
    const { game, ticket } = this;
    if (game.you && game.status !== this.previous?.status)
      keepTicket(ticket.id, { seat: game.you.seat, isOver: isOver(game) });
    if (this.isWaiting) drawWaiting(this);
    else if (isOver(game)) drawResult(this);
    else drawTable(this);
    if (this.previous) tellNews(this);
    this.previous = game;
    keepFocus();
  }
}

export async function openGame(id, page) {
  const ticket = ticketFor(id);
  const session = new Session(ticket, page);
  const joinedElsewhere = () => !ticket.token && ticketFor(id).token && page.reopen();
  addEventListener("storage", joinedElsewhere, { signal: page.signal });

  try {
    if (!ticket.token && isUnanswered(`games/${id}/seats`) && (await joinAgain(session))) return;
    await session.table.follow({ presence: true });
    await watchForRematch(session);
  } catch (error) {
    if (session.isLeaving) return;
    if (error.status === 404) {
      dropTicket(id);
      showMessage("This game is gone", "It was deleted, it has expired, or the link is wrong.");
    } else if (error.status === 401 && ticket.token) {
      dropToken(id, ticket.token);
      page.reopen();
    } else if (error.status === 401) {
      drawPrivate(session);
    } else {
      throw error;
    }
  }
}

/** Finished games stay open in tabs, so this holds none of the browser's few connections. */
async function watchForRematch(session) {
  const { table, signal } = session;
  for (let polls = 0; table.game.status === "finished" && table.game.options.rematch; polls++) {
    if (table.game.rematch_id && table.game.you) {
      session.rematch = await table.request("GET", "/rematch").catch(ignoring(404));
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
