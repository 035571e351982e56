// Keeps a second press on Pass from passing the next turn, however late that press comes.
//
// When the others play at once, the next turn can look just like the one that was passed. So there
// are two Pass buttons, and that next turn uses the other button. The button that was just pressed
// does nothing, so the player has to notice the new turn before passing it.

import { turnOf } from "../../sdk/rednines.js";

// If the others took this long, the player has watched them play.
const LONG_ENOUGH_TO_NOTICE_MS = 2000;

export class Passes {
  /** How many turns in a row began just after a turn in which Pass was enabled. */
  repeats = 0;
  #turn = null;
  #wasReady = false;
  #endedAt = -Infinity;

  /** Call this whenever the game or the player's chosen cards (`draft`) change. */
  follow({ game, draft }) {
    const [turn, now] = [turnOf(game), performance.now()];
    if (turn !== this.#turn && this.#turn) this.#endedAt = this.#wasReady ? now : -Infinity;
    const isSudden = now - this.#endedAt < LONG_ENOUGH_TO_NOTICE_MS;
    if (!turn || turn !== this.#turn) this.repeats = isSudden ? this.repeats + Boolean(turn) : 0;
    this.#turn = turn;
    this.#wasReady = isReadyToPass(draft);
  }

  /** The id of the button that passes this turn. */
  get place() {
    return this.repeats % 2 ? "pass-again" : "pass";
  }
}

export const isReadyToPass = (draft) =>
  Boolean(draft.turn) && !draft.steps.length && draft.isComplete;
