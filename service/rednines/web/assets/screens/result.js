// The result screen, with the offer of a rematch.

import { isOver } from "../../sdk/rednines.js";
import { addressOf, replayOf } from "../client/address.js";
import { ticketFor } from "../client/memory.js";
import { offer } from "../ui/controls.js";
import { byId, html, keepChildren, setText } from "../ui/dom.js";
import { nameOf } from "../ui/names.js";
import { outcome, wasCalledOff } from "../ui/outcome.js";
import { roundScoring, standings } from "../ui/scores.js";
import { showScreen } from "../ui/shell.js";
import { lostSeat } from "../ui/standing.js";
import { listed } from "../ui/words.js";

export function drawResult(session) {
  const { game, events, ticket, isHost } = session;
  const { last_round, fairness, seats } = game;
  const [title, ...notes] = outcome(game, events, isHost);
  showScreen("result", "Game over");
  setText(byId("result-title"), title);
  setText(byId("result-note"), [lostSeat(ticket)?.text, ...notes].filter(Boolean).join(" "));
  keepChildren(byId("result-body"), [JSON.stringify(seats)], () =>
    html(
      "div",
      {},
      (last_round || seats[0].place) && standings(game, events),
      last_round && html("h2", {}, `Round ${last_round.number}`),
      last_round && roundScoring(game, events, last_round),
    ),
  );
  drawRematch(session);
  // With the `sealed` option, the seed and the record that a replay needs are kept secret.
  byId("show-replay").hidden = byId("fairness").hidden = wasCalledOff(game) || !fairness.seed;
  byId("show-replay").href = replayOf(game.id);
  for (const name of ["commitment", "seed", "entropy"])
    setText(byId(name), fairness[name] || "none");
}

function drawRematch({ game, rematch, actions }) {
  const isOffered = game.you && game.status === "finished" && game.options.rematch;
  const { news = "", label, mayDecline, isMissed } = isOffered ? rematchState(game, rematch) : {};
  setText(byId("rematch-news"), news);
  offer("rematch", label && actions.rematch, label);
  offer("decline", mayDecline && actions.declineRematch);
  const mayWatch = game.rematch_id && game.options.spectators && (isMissed || !game.you);
  byId("watch-rematch").hidden = !mayWatch;
  byId("watch-rematch").href = addressOf(game.rematch_id);
}

/** Whether the player is in the rematch. It matches by name, as rejoining can change the seat. */
const hasCome = (player, rematch) =>
  rematch.seats.some(
    ({ kind, name, seat }) =>
      kind === "human" && name === player.name && (name || seat === player.seat),
  );

function notComing(game, rematch) {
  const isAwaited = ({ seat }) => rematch.seats[seat].kind === "reserved";
  const names = game.seats
    .filter(({ seat, kind }) => kind === "human" && seat !== game.you.seat)
    .filter((player) => !isAwaited(player) && !hasCome(player, rematch))
    .map(({ seat }) => nameOf(game, seat));
  return names.length ? ` ${listed(names)} ${names.length > 1 ? "are" : "is"} not coming.` : "";
}

function rematchState(game, rematch) {
  if (rematch === undefined && game.rematch_id) return {};
  if (!rematch) return { label: "Rematch" };
  if (wasCalledOff(rematch)) return { news: "The rematch was cancelled.", label: "Rematch" };
  if (isOver(rematch)) return { news: "The rematch is over.", isMissed: true };
  const { kind } = rematch.seats[game.you.seat];
  const { token, lost } = ticketFor(rematch.id);
  const mayHaveSeat = token || (kind === "human" && hasCome(game.seats[game.you.seat], rematch));
  if (rematch.status !== "waiting")
    return mayHaveSeat
      ? { news: "The rematch has started.", label: "Go to the rematch" }
      : { news: "The rematch has gone on without you.", isMissed: true };
  const come = rematch.seats.filter((one) => one.kind === "human");
  const names = listed(come.map(({ seat }) => nameOf(rematch, seat)));
  const wish = come.length
    ? `${names} ${come.length > 1 ? "want" : "wants"} a rematch.`
    : "A rematch is waiting for players.";
  const mayJoin = !lost || rematch.options.public_join;
  return {
    news: wish + notComing(game, rematch),
    label: mayHaveSeat ? "Go to the rematch" : mayJoin && "Join the rematch",
    mayDecline: kind === "reserved",
  };
}
