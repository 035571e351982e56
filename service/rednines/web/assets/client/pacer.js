// Shows frames at a pace that a person can follow: the bots' turns all arrive at once.

import { now } from "./api.js";
import { framesOf } from "./frames.js";

const SHARE_OF_CLOCK = 0.15; // the most of a player's own turn that catching up may take

export class Pacer {
  #frames = [];
  #latest = null;
  #timer = null;
  #isPaused = false;
  #isSkipping = false;

  /** `slowness()` scales every wait; 0 means none. */
  constructor({ show, slowness, signal }) {
    Object.assign(this, { show, slowness });
    signal.addEventListener("abort", () => (this.#frames = []));
  }

  get isBehind() {
    return this.#frames.length > 0;
  }

  add(change) {
    const frames = framesOf(this.#latest, change);
    this.#latest = frames.at(-1);
    this.#frames = change.isFresh ? frames : [...this.#frames, ...frames];
    if (change.isFresh) this.#isPaused = false;
    this.#advance();
  }

  /** Waits for the reader, unless the reader's own clock is running. */
  pause() {
    this.#isPaused = true;
  }

  resume() {
    this.#isPaused = false;
    this.#advance();
  }

  skip() {
    this.#isSkipping = true;
    clearTimeout(this.#timer);
    this.#timer = null;
    this.#advance();
  }

  #advance() {
    while (!this.#timer && this.isBehind && (!this.#isPaused || this.#myDeadline())) {
      const frame = this.#frames.shift();
      this.show(frame);
      const wait = this.#waitAfter(frame);
      if (wait < 10) continue;
      this.#timer = setTimeout(() => {
        this.#timer = null;
        this.#advance();
      }, wait);
    }
    this.#isSkipping = false;
  }

  #myDeadline() {
    const { round, you } = this.#latest.game;
    return round?.deadline && round.turn === you?.seat ? Date.parse(round.deadline) : null;
  }

  #waitAfter(frame) {
    if (this.#isSkipping || document.hidden) return 0;
    const wait = dwell(frame) * this.slowness();
    const backlog = this.#frames.reduce((sum, next) => sum + dwell(next) * this.slowness(), wait);
    const deadline = this.#myDeadline();
    if (!deadline || !backlog) return wait;
    const turn = this.#latest.game.options.turn_seconds * 1000;
    const spare = deadline - turn * (1 - SHARE_OF_CLOCK) - now();
    return wait * Math.min(1, spare / backlog);
  }
}

/** How long a frame stays, in milliseconds. A large table has many passes, so they go faster. */
function dwell({ event, game }) {
  const isMine = event?.seat === game.you?.seat;
  const briskness = Math.sqrt(4 / game.seats.length);
  switch (event?.type) {
    case "round_started":
      return 600;
    case "turn_started":
      return isMine ? 0 : 450 * briskness;
    case "passed":
      return isMine ? 0 : 200 * briskness;
    case "cards_played":
      if (game.seats[event.seat].card_count === 0) return 1200;
      return isMine ? 0 : 450 + 160 * event.cards.length;
    default:
      return 0;
  }
}
