// The table in play. What may be done comes from the view and from previews: this page knows no rule.

import { drawClock } from "../ui/clock.js";
import { offer, onPress, setEnabled } from "../ui/controls.js";
import { lostSeat } from "../ui/departures.js";
import { ask } from "../ui/dialogs.js";
import { byId, setText } from "../ui/dom.js";
import { drawHand } from "../ui/hand.js";
import { drawHistory, entriesOf, missedTurn } from "../ui/history.js";
import { who } from "../ui/names.js";
import { notify, setMoment } from "../ui/notices.js";
import { drawPile } from "../ui/pile.js";
import { drawSeats, seatNode } from "../ui/seats.js";
import { showScreen } from "../ui/shell.js";
import { count, listed, prompt } from "../ui/words.js";
import { drawMenu, drawScores } from "./sheets.js";

// Under `players_manage`, how long the service makes a player wait before acting for the table.
const SECONDS_BEFORE_SKIP = 30;
const SECONDS_BEFORE_RESUME = 120;
const LONGEST_BREAK_COUNTED = 3600;
let patienceTimer;

export function drawTable(session) {
  const { game, draft, table, previous } = session;
  const { round, hold, you, options } = game;
  showScreen("table");
  setText(byId("round"), `Round ${round.number} of ${options.rounds}`);
  drawSeats(session);
  const lastPlay = table.events.findLast(({ cards }) => cards);
  const source = draft.steps.length ? byId("hand") : seatNode(lastPlay?.seat);
  drawPile(game, draft, previous && source);
  setText(byId("hold"), hold ? (HOLDS[hold.reason] ?? "On hold") : "");
  const entries = entriesOf(table.events);
  drawHistory(game, entries);
  onPress("show-history", () => ask("history"));
  setMoment(`${draft.turn} ${hold?.reason}`, draft.steps.length ? "" : missedTurn(game, entries));

  const isBriefBreak = hold?.reason === "break" && options.break_seconds <= LONGEST_BREAK_COUNTED;
  drawClock(table, {
    status: status(session),
    isYours: Boolean(draft.turn),
    deadline: hold ? isBriefBreak && hold.until : round.deadline,
    seconds: hold ? options.break_seconds : options.turn_seconds,
  });
  setText(byId("prompt"), advice(session));
  byId("hand").hidden = !you;
  drawHand(you?.hand ?? [], draft);
  drawButtons(session);
  drawMenu(session);
  drawScores(session);
}

const HOLDS = { paused: "Paused", away: "Everyone is away", break: "Between rounds" };

const ownSeat = ({ you, seats }) => you && seats[you.seat];

function status({ game, draft }) {
  if (draft.turn) return "Your turn";
  if (game.hold?.reason === "break") return "Next round";
  if (ownSeat(game)?.away) return "You are away";
  if (game.hold) return HOLDS[game.hold.reason] ?? "On hold";
  return game.round.turn === game.you?.seat ? "Passing…" : `${who(game, game.round.turn)} to play`;
}

function advice(session) {
  const { game, draft } = session;
  const { hold, round, you } = game;
  if (draft.isSending) return "Sending…";
  if (draft.turn) return prompt(draft);
  if (!you) return `${lostSeat(session) || "The game has started."} You are watching.`;
  if (ownSeat(game).away) return "Your turns are played for you until you come back.";
  if (hold?.reason === "paused")
    return game.options.players_manage && !session.isHost
      ? "If nobody resumes the game, you can after two minutes."
      : "No clock runs until the game is resumed.";
  if (hold?.reason === "break") {
    const names = hold.waiting_for.map((seat) => who(game, seat, "you"));
    return `Waiting for ${names.length > 3 ? count(names.length, "player") : listed(names)}.`;
  }
  const isOffline =
    game.seats[round.turn].kind === "human" && session.isConnected(round.turn) === false;
  return isOffline ? "They are not connected." : "";
}

/** What the main button does outside the player's turn: `[label, action]`, if anything. */
function otherAction(session) {
  const { game, actions, table, isHost } = session;
  const { hold, you } = game;
  if (ownSeat(game)?.away) return ["I’m back", () => actions.markBack(you.seat)];
  if (hold?.waiting_for.includes(you?.seat)) return ["Ready", actions.ready];
  if (hold?.reason === "paused") {
    const { at } = table.events.findLast(({ type }) => type === "hold_started");
    return isHost || mayManage(session, at, SECONDS_BEFORE_RESUME)
      ? ["Resume", actions.resume]
      : null;
  }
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

/** Whether the viewer may act for the table by now. If not yet, the table is drawn again then. */
function mayManage(session, since, seconds) {
  const { game, table, isHost, signal } = session;
  if (!isHost && !(game.you && game.options.players_manage)) return false;
  const wait = Date.parse(since) + seconds * 1000 - table.now();
  if (wait > 0) patienceTimer = setTimeout(() => signal.aborted || session.draw(), wait);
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

  // Two buttons, so that a press which was meant to lay a card can never pass.
  const send = () => {
    notify("");
    return actions.play();
  };
  offer("pass", isPlayer && send);
  setEnabled(byId("pass"), isComposing && !chosen && draft.isComplete);
  byId("pass").dataset.does = `pass ${draft.turn}`;
  offer("play", isPlayer && send, chosen ? `Play ${count(chosen, "card")}` : "Play");
  setEnabled(byId("play"), isComposing && chosen > 0 && (draft.isComplete || !draft.isChecked));
  // The player needs time to see the cards that a hint chose, but not those that they tapped.
  byId("play").dataset.does = `play ${draft.turn} ${session.hints}`;
  offer("proceed", other?.[1], other?.[0]);
}
