// One visit to one game: the feed goes through the pacer to the screens.

import { gameActions } from "./actions.js";
import { Feed, isOver } from "./client/feed.js";
import { dropTicket, keepTicket, ticketFor } from "./client/memory.js";
import { Pacer } from "./client/pacer.js";
import { renderResult } from "./screens/result.js";
import { renderTable, showScores } from "./screens/table.js";
import { renderWaiting } from "./screens/waiting.js";
import { stopClock } from "./ui/clock.js";
import { byId, onPress } from "./ui/dom.js";
import { announce, showLink, toast } from "./ui/shell.js";
import { sentence } from "./ui/words.js";

export async function openGame(id, { request, signal, reopen, fail }) {
  const ticket = ticketFor(id);
  const pacer = new Pacer({ show, signal, slowness: () => Number(byId("pace").value) });
  const onChange = (change) => pacer.add(change);
  const feed = new Feed({ id, token: ticket.token, request, signal, onChange, onLink: showLink });
  const actions = { ...gameActions({ ticket, request, feed, reopen }), skip: () => pacer.skip() };
  onPress("leave", actions.leave);
  signal.addEventListener("abort", stopClock);

  function show(frame) {
    const { game, event } = frame;
    const said = sentence(frame);
    if (said) announce(said);
    byId("leave").hidden = !game.you || isOver(game);
    if (game.status === "waiting") return renderWaiting(game, ticket, actions);
    if (isOver(game)) {
      if (ticket.token) keepTicket(id, { isOver: true });
      stopClock();
      return renderResult(game, actions);
    }
    renderTable(frame, pacer.isBehind, actions);
    if (event?.type === "round_ended" && event.result.number < game.options.rounds) {
      pacer.pause();
      showScores(game);
    }
  }

  byId("scores").addEventListener("close", () => byId("scores").open || pacer.resume(), { signal });

  try {
    await feed.run();
  } catch (error) {
    if (ticket.isLeaving) return;
    if (error.status === 404) {
      dropTicket(id);
      fail("This game is gone", "It was deleted, it has expired, or the link is wrong.");
    } else if (error.status === 401 && ticket.token) {
      keepTicket(id, { token: null });
      toast("You no longer hold a seat in this game.");
      reopen();
    } else if (error.status === 401) {
      renderWaiting(null, ticket, actions);
    } else {
      throw error;
    }
  }
}
