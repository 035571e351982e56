// The table in play. This page knows no rules: the service's answers say what is allowed.

import { drawClock } from "../ui/clock.js";
import { offer, onPress, setEnabled } from "../ui/controls.js";
import { ask } from "../ui/dialogs.js";
import { byId, setText } from "../ui/dom.js";
import { drawHand } from "../ui/hand.js";
import { drawHistory, entriesOf, lineOf, missedTurn } from "../ui/history.js";
import { who } from "../ui/names.js";
import { notify, setMoment } from "../ui/notices.js";
import { isReadyToPass } from "../ui/passes.js";
import { drawPile } from "../ui/pile.js";
import { drawSeats, seatNode } from "../ui/seats.js";
import { showScreen } from "../ui/shell.js";
import { atTable, holdName, isAway } from "../ui/standing.js";
import { count } from "../ui/words.js";
import { drawMenu, drawScores } from "./sheets.js";

// How long a player must wait before the service lets them skip a slow player, or end a pause.
const SECONDS_BEFORE_SKIP = 30;
const SECONDS_BEFORE_RESUME = 120;
let patienceTimer;

export function drawTable(session) {
  const { game, events, draft, table, previous } = session;
  const { round, hold, you, options } = game;
  session.passes.follow(session);
  const { status, text, isYours = false, notNow } = atTable(session);
  showScreen("table");
  setText(byId("round"), `Round ${round.number} of ${options.rounds}`);
  drawSeats(session);
  const lastPlay = events.findLast(({ cards }) => cards);
  const source = draft.steps.length ? byId("hand") : seatNode(lastPlay?.seat);
  drawPile(game, draft, previous && source);
  setText(byId("hold"), hold ? holdName(hold) : "");
  const entries = entriesOf(events);
  drawHistory(game, entries);
  onPress("show-history", () => ask("history"));
  tellOfTimeout(session, missedTurn(game, entries), `${status} ${draft.turn} ${hold?.reason}`);

  drawClock(table, { status, isYours, ...countdown(session) });
  setText(byId("prompt"), text);
  byId("hand").hidden = !you;
  drawHand(you?.hand ?? [], draft, notNow);
  drawButtons(session);
  drawMenu(session);
  drawScores(session);
}

const holdStart = (events) => events.findLast(({ type }) => type === "hold_started").at;

/** When the turn or the hold (a stop in play, such as a break) runs out, and its full length. */
function countdown({ game: { hold, round, options }, events }) {
  if (!hold) return { deadline: round.deadline, seconds: options.turn_seconds };
  const seconds = (Date.parse(hold.until) - Date.parse(holdStart(events))) / 1000;
  return { deadline: hold.until, seconds };
}

/**
 * Shows what was played for the player on a timeout, until their next turn. If that turn has
 * already begun, the line is shown for a few seconds instead.
 */
function tellOfTimeout(session, timeout, moment) {
  const { game, draft } = session;
  const line = timeout ? lineOf(timeout, game) : "";
  setMoment(moment, draft.turn ? "" : line);
  if (!timeout || document.hidden || timeout.seq === session.timeoutShown) return;
  session.timeoutShown = timeout.seq;
  notify(draft.turn ? line : "");
}

/** What the main button does outside the player's turn: `[label, action]`, if anything. */
function otherAction(session) {
  const { game, events, actions, isHost } = session;
  const { hold, you } = game;
  if (isAway(game)) return ["I’m back", () => actions.markBack(you.seat)];
  if (hold?.waiting_for.includes(you?.seat)) return ["Ready", actions.ready];
  if (hold?.reason === "paused")
    return isHost || mayManage(session, holdStart(events), SECONDS_BEFORE_RESUME)
      ? ["Resume", actions.resume]
      : null;
  const { turn } = game.round;
  return maySkip(session)
    ? [`Go on without ${who(game, turn)}`, () => actions.markAway(turn)]
    : null;
}

/** Whether the player on turn has kept the table waiting long enough to be marked away. */
function maySkip(session) {
  const { game, isHost } = session;
  const { turn, turn_started_at } = game.round;
  const { kind, away } = game.seats[turn];
  if (game.hold || kind !== "human" || away || turn === game.you?.seat) return false;
  if (isHost && session.isConnected(turn) === false) return true;
  return mayManage(session, turn_started_at, SECONDS_BEFORE_SKIP);
}

/** Whether the viewer has waited long enough to skip or resume. If not, schedules a redraw. */
function mayManage(session, since, seconds) {
  const { game, table, isHost } = session;
  if (!isHost && !(game.you && game.options.players_manage)) return false;
  const wait = Date.parse(since) + seconds * 1000 - table.now();
  if (wait > 0) patienceTimer = setTimeout(() => session.draw(), wait);
  return wait <= 0;
}

function drawButtons(session) {
  const { game, draft, actions } = session;
  clearTimeout(patienceTimer);
  const other = otherAction(session);
  const isPlayer = Boolean(game.you) && !other;
  const isComposing = Boolean(draft.turn) && !draft.isSending;
  const chosen = draft.steps.length;

  offer("take-back", isPlayer && (() => draft.takeBack()));
  setEnabled(byId("take-back"), isComposing && chosen > 0);
  offer("hint", isPlayer && actions.hint, game.options.hints ? "Hint" : "Suggest");
  setEnabled(byId("hint"), isComposing);

  // Play and Pass are separate, so that a press which was meant to lay a card can never pass.
  const send = () => {
    notify("");
    return actions.play();
  };
  drawPass(session, isPlayer && send);
  offer("play", isPlayer && send, chosen ? `Play ${count(chosen, "card")}` : "Play");
  setEnabled(byId("play"), isComposing && chosen > 0 && (draft.isComplete || !draft.isChecked));
  // taps.js briefly blocks Play when `data-does` changes, so the player sees what a hint chose.
  byId("play").dataset.does = `play ${draft.turn} ${session.hints}`;
  offer("proceed", other?.[1], other?.[0]);
}

/** Draws the two Pass buttons (see passes.js). The pressed button stays, to keep the focus. */
function drawPass({ game, events, draft, passes }, send) {
  const isRepeat = passes.repeats > 0 && (!draft.turn || game.you.can_end_turn);
  const isOwnPlay = ({ type, seat, cards }) => seat === game.you.seat && (cards || type === "passed");
  const hasPassed = isRepeat && events.findLast(isOwnPlay)?.type === "passed";
  for (const id of ["pass", "pass-again"]) {
    const isInUse = id === passes.place;
    const isLive = isInUse && isReadyToPass(draft) && !draft.isSending;
    const label = !hasPassed ? "Pass" : isInUse ? "Pass again" : "Passed";
    offer(id, (isRepeat || id === "pass") && send, label);
    setEnabled(byId(id), isLive);
    byId(id).dataset.does = `pass ${draft.turn} ${isLive}`;
  }
}
