// The end of a game, and the way to the next.

import { isOver } from "../../sdk/rednines.js";
import { addressOf, replayOf } from "../client/address.js";
import { ticketFor } from "../client/memory.js";
import { offer } from "../ui/controls.js";
import { byId, html, keepChildren, setText } from "../ui/dom.js";
import { lostSeat } from "../ui/history.js";
import { nameOf, who } from "../ui/names.js";
import { roundScoring, standings } from "../ui/scores.js";
import { showScreen } from "../ui/shell.js";
import { listed } from "../ui/words.js";

export function drawResult(session) {
  const { game, table } = session;
  const { last_round, fairness } = game;
  const hasStarted = table.events.some(({ type }) => type === "game_started");
  const [title, ...notes] = outcome(session, hasStarted);
  showScreen("result", "Game over");
  setText(byId("result-title"), title);
  setText(byId("result-note"), [lostSeat(session), ...notes].filter(Boolean).join(" "));
  keepChildren(byId("result-body"), last_round ? [JSON.stringify(game.seats)] : [], () =>
    html(
      "div",
      {},
      standings(game),
      html("h2", {}, `Round ${last_round.number}`),
      roundScoring(game, table.events),
    ),
  );
  drawRematch(session);
  // A sealed game shows neither its seed nor its record.
  byId("show-replay").hidden = byId("fairness").hidden = !hasStarted || !fairness.seed;
  byId("show-replay").href = replayOf(game.id);
  for (const name of ["commitment", "seed", "entropy"])
    setText(byId(name), fairness[name] || "none");
}

/** A heading, and sentences to go under it. */
function outcome({ game, isHost }, hasStarted) {
  if (game.end_reason === "aborted") {
    const host = isHost ? "You" : "The host";
    return hasStarted
      ? ["The game was ended", `${host} stopped it early, so nobody wins.`]
      : ["The game was cancelled", `${host} called it off before it started.`];
  }
  if (game.end_reason === "expired") return ["The game has expired", "It stood still for too long."];
  if (game.status === "abandoned") return ["Everyone has left"];
  const names = game.winners.map((seat) => who(game, seat));
  const verb = names.length > 1 ? "share the win" : names[0] === "You" ? "win" : "wins";
  const notes = game.seats
    .filter(({ forfeited }) => forfeited)
    .map(({ seat, left }) => `${who(game, seat)} forfeited by ${left ? "leaving" : "absence"}.`);
  return [names.length ? `${listed(names)} ${verb}` : "Nobody wins", ...notes];
}

function drawRematch({ game, rematch, actions }) {
  const isOffered = game.you && game.status === "finished" && game.options.rematch;
  const [state, news] = isOffered ? rematchState(game, rematch) : ["none", ""];
  const label = { free: "Rematch", invited: "Join the rematch" }[state];
  const mayWatch = game.rematch_id && game.options.spectators && (state === "missed" || !game.you);
  setText(byId("rematch-news"), news);
  offer("rematch", label && actions.rematch, label);
  offer("decline", state === "invited" && actions.declineRematch);
  byId("to-rematch").hidden = state !== "seated" && !mayWatch;
  byId("to-rematch").href = addressOf(game.rematch_id);
  setText(byId("to-rematch"), state === "seated" ? "Go to the rematch" : "Watch the rematch");
}

/** Whether asking for the rematch can work, and what to say about it. */
function rematchState(game, rematch) {
  if (rematch === undefined && game.rematch_id) return ["unknown", ""];
  const wasCancelled =
    rematch?.end_reason === "aborted" && !rematch.seats.some((one) => one.card_count);
  if (!rematch || wasCancelled) return ["free", wasCancelled ? "The rematch was cancelled." : ""];
  if (isOver(rematch)) return ["missed", "The rematch is over."];
  const { kind } = rematch.seats[game.you.seat];
  if (kind === "reserved") {
    const come = rematch.seats.filter((one) => one.kind === "human");
    const names = listed(come.map(({ seat }) => nameOf(rematch, seat)));
    return [
      "invited",
      come.length ? `${names} ${come.length > 1 ? "want" : "wants"} a rematch.` : "",
    ];
  }
  if (ticketFor(rematch.id).token) return ["seated", "You have a seat in the rematch."];
  return ["missed", "The rematch has gone on without you."];
}
