// The dialogs of a game in play: the menu, the cards that won a round, and the score sheet.

import { laidCard } from "../ui/cards.js";
import { offer, onPress } from "../ui/controls.js";
import { ask, closeDialogs } from "../ui/dialogs.js";
import { all, byId, html, keepChildren, setText } from "../ui/dom.js";
import { who } from "../ui/names.js";
import { drawRoster } from "../ui/roster.js";
import { roundScoring, standings } from "../ui/scores.js";
import { isAway } from "../ui/standing.js";
import { offerOtherDevice } from "./device.js";

const FINALE_SECONDS = 3;
let finaleTimer;

const closing = (action) => () => {
  closeDialogs();
  return action();
};

export function drawMenu(session) {
  const { game, actions, isHost } = session;
  const isPaused = game.hold?.reason === "paused";
  const mayStepAway = game.you && !isAway(game);
  onPress("show-menu", () => ask("menu"));
  drawRoster(byId("players"), session);
  offer(
    "pause",
    isHost && closing(isPaused ? actions.resume : actions.pause),
    isPaused ? "Resume" : "Pause",
  );
  offer("step-away", mayStepAway && closing(() => actions.markAway(game.you.seat)));
  offer("leave", game.you?.can_leave && actions.leave);
  offer("end-game", isHost && actions.abort);
  offerOtherDevice("move-from-menu", session);
}

const isAwaited = ({ hold, you }) => Boolean(hold?.waiting_for.includes(you?.seat));

/** Draws the score sheet. In a break between rounds, its button marks the player as ready. */
export function drawScores({ game, events, actions }) {
  const last = game.last_round;
  setText(byId("scores-title"), last ? `Round ${last.number} scores` : "Scores");
  const key = JSON.stringify([last?.number, game.seats.map(({ name, left }) => [name, left])]);
  keepChildren(byId("scores-body"), [key], () =>
    html(
      "div",
      {},
      last && roundScoring(game, events, last),
      last?.number > 1 && html("h3", {}, "Standings"),
      last?.number !== 1 && standings(game, events),
    ),
  );
  offer("scores-ready", isAwaited(game) && closing(actions.ready));
  byId("scores-close").hidden = isAwaited(game);
  onPress("show-scores", () => ask("scores"));
}

/** When a round has just ended, shows the cards that won it, and then its scores. */
export async function showRoundEnd(session) {
  const { game, previous, signal } = session;
  const last = game.last_round;
  if (previous ? !(last?.number > (previous.last_round?.number ?? 0)) : !isAwaited(game)) return;
  if (previous && last.last_cards.length) {
    await showFinale(game, last);
    if (signal.aborted || all("dialog[open]").length) return;
  }
  // After the last round, the result screen already shows the scores.
  if (session.game.status === "playing") ask("scores");
}

function showFinale(game, { went_out, last_cards, red_nine_finish }) {
  const endFinale = () => byId("finale").close();
  setText(byId("finale-title"), `${who(game, went_out)} went out`);
  byId("last-cards").replaceChildren(...last_cards.map(laidCard));
  byId("finale-doubling").hidden = !red_nine_finish;
  clearTimeout(finaleTimer);
  finaleTimer = setTimeout(endFinale, FINALE_SECONDS * 1000);
  return ask("finale");
}
