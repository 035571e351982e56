// Orders a game's events and views (copies of its state), which can arrive twice or out of order.

import { isSame } from "./views.js";

/** @import { Game, GameEvent } from "./rednines.js" */

/**
 * A view, with the events up to it.
 * @typedef {{ game: Game, events: readonly GameEvent[], liveAfter: number }} Moment
 */

export class Timeline {
  /** The latest moment. Null at first, and after `setBack`. @type {Moment | null} */
  #shown = null;
  #after;
  /** The events from `#after` on. Their view may still be on its way. @type {GameEvent[]} */
  #heard = [];
  /** The views whose events are still on their way, oldest first. @type {Game[]} */
  #early = [];
  #onMoment;

  /** @param {number} after @param {(moment: Moment) => void} onMoment */
  constructor(after, onMoment) {
    this.#after = after;
    this.#onMoment = onMoment;
  }

  /** The `seq` of the last event that is known. */
  get cursor() {
    return this.#after + this.#heard.length;
  }

  /** @param {GameEvent} event */
  addEvent(event) {
    if (event.seq === this.cursor + 1) this.#heard.push(event);
  }

  /**
   * Publishes the view once its events have arrived, unless a newer view is already published.
   * @param {Game} game
   */
  addView(game) {
    this.#early.push(game);
    this.#early.sort((one, other) => one.version - other.version);
    while (this.#early[0]?.version <= this.cursor) this.#show(this.#early.splice(0, 1)[0]);
  }

  /**
   * Starts again when the game's version has gone back, as when a database failover loses plays.
   * @param {Game} game
   */
  setBack({ version }) {
    this.#after = Math.min(this.#after, version);
    this.#heard = [];
    this.#early = [];
    this.#shown = null;
  }

  /** @param {Game} game */
  #show(game) {
    const shown = this.#shown;
    if (shown && game.version < shown.game.version) return;
    const isSameVersion = shown?.game.version === game.version;
    if (isSameVersion && isSame(game, shown.game)) return;
    const events = isSameVersion
      ? shown.events
      : Object.freeze(this.#heard.filter(({ seq }) => seq <= game.version));
    this.#shown = { game, events, liveAfter: shown?.liveAfter ?? game.version };
    this.#onMoment(this.#shown);
  }
}
