// The end of a game, and the way to the next.

import { addressOf } from "../client/address.js";
import { byId, html, onPress } from "../ui/dom.js";
import { roundScoring, standings } from "../ui/scores.js";
import { setTitle, showScreen } from "../ui/shell.js";
import { outcome } from "../ui/words.js";

export function renderResult(game, actions) {
  const { last_round, rematch_id, you, fairness } = game;
  byId("result-title").textContent = outcome(game);
  byId("result-body").replaceChildren(
    standings(game),
    ...(last_round ? [html("h2", {}, `Round ${last_round.number}`), ...roundScoring(game)] : []),
  );
  byId("rematch").hidden = !you || game.status !== "finished";
  byId("rematch").textContent = rematch_id ? "Join the rematch" : "Rematch";
  byId("rematch-news").textContent = rematch_id ? "A rematch is on." : "";
  byId("watch-rematch").hidden = !rematch_id || Boolean(you);
  byId("watch-rematch").href = addressOf(rematch_id);
  onPress("rematch", actions.rematch);
  for (const name of ["commitment", "seed", "entropy"]) {
    byId(name).textContent = fairness[name] || "none";
  }
  setTitle("Game over");
  showScreen("result");
}
