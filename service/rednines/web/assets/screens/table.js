// The table in play. What may be done comes from `you`: this page knows no rule.

import { renderClock } from "../ui/clock.js";
import { byId, onPress, setEnabled } from "../ui/dom.js";
import { renderHand } from "../ui/hand.js";
import { renderPile } from "../ui/pile.js";
import { roundScoring, standings } from "../ui/scores.js";
import { renderSeats } from "../ui/seats.js";
import { announce, ask, setTitle, showScreen } from "../ui/shell.js";
import { prompt, who } from "../ui/words.js";

export function renderTable(frame, isBehind, actions) {
  const { game, acts } = frame;
  const { round, you } = game;
  const canAct = Boolean(you && (you.playable.length || you.can_end_turn));
  showScreen("table");
  setTitle(canAct ? "Your turn" : "");
  byId("round").textContent = `Round ${round.number} of ${game.options.rounds}`;
  renderSeats(frame);
  renderPile(frame);
  renderClock(game);

  byId("prompt").textContent = canAct ? prompt(game) : waitingFor(game);
  byId("prompt").classList.toggle("yours", canAct);
  if (canAct) announce(prompt(game));
  byId("scores-warning").textContent = canAct && round.deadline ? "Your clock is running." : "";
  // The choice belongs to the view that offered it.
  byId("rank-choice").close();

  byId("watching").hidden = Boolean(you);
  for (const id of ["hand", "end-turn", "play-suggested"]) byId(id).hidden = !you;
  setEnabled(byId("skip"), isBehind);
  onPress("skip", actions.skip);
  onPress("show-scores", () => showScores(game));
  if (!you) return;

  byId("end-turn").textContent = acts[you.seat]?.cards.length && canAct ? "End turn" : "Pass";
  setEnabled(byId("end-turn"), you.can_end_turn);
  setEnabled(byId("play-suggested"), canAct);
  onPress("end-turn", () => actions.play(game, []));
  onPress("play-suggested", () => actions.play(game, you.suggested));
  renderHand(you, (laid) => actions.lay(game, laid));
}

function waitingFor(game) {
  const { turn } = game.round;
  if (turn === null) return "";
  return turn === game.you?.seat ? "Your turn." : `${who(game, turn)} to play`;
}

/** Resolves when the reader has done. */
export function showScores(game) {
  const last = game.last_round;
  byId("scores-title").textContent = last ? `Round ${last.number} scores` : "Scores";
  byId("scores-body").replaceChildren(
    ...(last ? roundScoring(game) : []),
    ...(last?.number === 1 ? [] : [standings(game)]),
  );
  return ask("scores");
}
