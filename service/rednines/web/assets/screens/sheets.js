// The dialogs of a game in play: the menu and the score sheet.

import { offer, onPress } from "../ui/controls.js";
import { ask, closeDialogs } from "../ui/dialogs.js";
import { byId, html, keepChildren, setText } from "../ui/dom.js";
import { drawRoster } from "../ui/roster.js";
import { roundScoring, standings } from "../ui/scores.js";

const closing = (action) => () => {
  closeDialogs();
  return action();
};

export function drawMenu(session) {
  const { game, actions, isHost } = session;
  const isPaused = game.hold?.reason === "paused";
  const mayStepAway = game.you && !game.seats[game.you.seat].away;
  onPress("show-menu", () => ask("menu"));
  drawRoster(byId("players"), session);
  offer(
    "pause",
    isHost && closing(isPaused ? actions.resume : actions.pause),
    isPaused ? "Resume" : "Pause",
  );
  offer("step-away", mayStepAway && closing(() => actions.markAway(game.you.seat)));
  offer("leave", game.you && actions.leave);
  offer("end-game", isHost && actions.abort);
}

/** The sheet opens by itself when a round has ended. In a break, its button says "ready". */
export function drawScores({ game, previous, table, actions }) {
  const last = game.last_round;
  const isAwaited = game.hold?.waiting_for.includes(game.you?.seat);
  setText(byId("scores-title"), last ? `Round ${last.number} scores` : "Scores");
  const key = JSON.stringify([last?.number, game.seats.map(({ name, left }) => [name, left])]);
  keepChildren(byId("scores-body"), [key], () =>
    html(
      "div",
      {},
      last && roundScoring(game, table.events, last),
      last?.number > 1 && html("h3", {}, "Standings"),
      last?.number !== 1 && standings(game, table.events),
    ),
  );
  offer("scores-ready", isAwaited && closing(actions.ready));
  byId("scores-close").hidden = Boolean(isAwaited);
  onPress("show-scores", () => ask("scores"));
  if (previous ? last?.number > (previous.last_round?.number ?? 0) : isAwaited) ask("scores");
}
