// One game as the holder of a token sees it: a store of snapshots, and the requests of that game.
// A "view" is the game's state as the service shows it to that token.

import { Clock } from "./clock.js";
import { Draft } from "./draft.js";
import { Feed } from "./feed.js";
import { Problem } from "./problem.js";
import { send } from "./requests.js";
import { Store } from "./store.js";
import { Timeline } from "./timeline.js";
import { isSame, turnOf } from "./views.js";
import { scope, sleep } from "./waiting.js";

/** @import { Answer, Method, TableOptions, TableRoute } from "./routes.js" */
/** @import { CardToLay, DraftSnapshot, Game, GameEvent, LaidCard, Schemas } from "./rednines.js" */
/** @import { FollowOptions } from "./feed.js" */
/** @import { Call, Settings } from "./requests.js" */

const CATCH_UP_SECONDS = 0.3;

/**
 * @typedef {object} OwnTableSettings
 * @property {number} [seat] With an API key, the seat to act for.
 * @property {number} [after] Events up to this version are not wanted. Default 0.
 * @property {(game: Game, events: GameEvent[]) => void} [onChange] Is called when the view, the
 *   draft or presence changes, with the events that have come since the last call.
 * @property {(choices: LaidCard[]) => Chosen | Promise<Chosen>} [chooseRank] Is asked by the draft
 *   when a card fits as several ranks. If it returns nothing, the card stays in the hand.
 */
/** @typedef {LaidCard | null | undefined} Chosen */
/** @typedef {Settings & OwnTableSettings} TableSettings */

/**
 * @typedef {object} SnapshotFields
 * @property {Game | null} game The latest view.
 * @property {readonly GameEvent[]} events Every event up to the view.
 * @property {number} liveAfter The version of the first view. Events with a higher `seq` are live,
 *   and the others are history.
 * @property {readonly Schemas["SeatPresence"][]} presence Who is connected, if asked for.
 * @property {DraftSnapshot} draft The turn that the player is composing.
 */
/** @typedef {Readonly<SnapshotFields>} Snapshot */

/** @type {Omit<SnapshotFields, "draft">} */
const NOTHING_KNOWN = {
  game: null,
  events: Object.freeze([]),
  liveAfter: 0,
  presence: Object.freeze([]),
};

export class Table {
  /** The latest view. @type {Game | null} */
  game = null;
  /** Who is connected, if `follow` was asked for that. @type {Schemas["SeatPresence"][]} */
  presence = [];
  #url;
  #settings;
  #clock = new Clock();
  #timeline;
  #feed;
  /** @type {Store<SnapshotFields>} */
  #store;

  /** Use `Client.table`. @param {string} url @param {string} id @param {TableSettings} settings */
  constructor(url, id, settings) {
    this.id = id;
    this.#url = `${url}/v1/games/{game_id}`;
    this.#settings = settings;
    /** The turn that the player is composing. */
    this.draft = new Draft(this, settings, {
      isFollowed: () => this.#feed.followers > 0,
      onChange: (draft) => this.#store.update({ draft }),
    });
    this.#store = new Store({ ...NOTHING_KNOWN, draft: this.draft.copy() });
    this.#timeline = new Timeline(settings.after ?? 0, (moment) => {
      this.game = moment.game;
      this.draft.follow(moment.game);
      this.#store.update({ ...moment, draft: this.draft.copy() });
    });
    this.#feed = new Feed(this.#url, {
      timeline: this.#timeline,
      game: () => this.game,
      call: (options) => this.#call(options),
      onPresence: ({ seats }) => {
        if (isSame(seats, this.getSnapshot().presence)) return;
        this.presence = [...seats];
        this.#store.update({ presence: Object.freeze(seats) });
      },
    });
    if (settings.onChange) this.subscribe(withNewEvents(settings));
  }

  /** This tag stops Vue from wrapping the object in a proxy, which would break private fields. */
  get [Symbol.toStringTag]() {
    return "Table";
  }

  /**
   * Calls `listener` with each new snapshot, in order. Returns a function that unsubscribes.
   * @type {(listener: (snapshot: Snapshot) => void) => () => void}
   */
  subscribe = (listener) => this.#store.subscribe(listener);

  /**
   * Returns the table's state, frozen. It is the same object until something changes.
   * @type {() => Snapshot}
   */
  getSnapshot = () => this.#store.snapshot;

  /** Every event up to the view. @returns {GameEvent[]} */
  get events() {
    return [...this.getSnapshot().events];
  }

  /** This game's time in milliseconds, whatever the device's clock says. */
  now() {
    const frozen = this.game?.frozen_time;
    return frozen ? Date.parse(frozen) : this.#clock.now();
  }

  /** @param {string} time Such as `round.deadline` or `hold.until`. */
  secondsUntil(time) {
    return Math.max(0, Date.parse(time) - this.now()) / 1000;
  }

  /**
   * Like `Client.request`, for the routes of this game.
   * @template {Method} M
   * @template {TableRoute<M>} R
   * @param {M} method
   * @param {R} route What follows "/v1/games/{game_id}", such as "/ready".
   * @param {TableOptions<M, R>} options
   * @returns {Promise<Answer<M, `/v1/games/{game_id}${R}`>>}
   */
  request(method, route, ...options) {
    return send(method, this.#url + route, this.#call(options[0]));
  }

  /**
   * Plays the cards as a whole turn. Returns false if the turn in the current view is already over,
   * so the cards are never played in a later turn.
   * @param {CardToLay[]} cards An empty list is a pass.
   */
  async play(cards) {
    let game = this.game ?? (await this.refresh());
    const turn = turnOf(game);
    do {
      try {
        const body = { cards, expected_version: game.version };
        await this.#catchUp(await this.request("POST", "/plays", { body }));
        return true;
      } catch (error) {
        if (!(error instanceof Problem && error.code === "stale_version")) throw error;
      }
      game = await this.refresh(); // Any event raises the version, so the turn may be the same.
    } while (turn && turn === turnOf(game));
    return false;
  }

  /**
   * Brings the view and the events up to date.
   * @param {number} [wait] With nothing new, wait up to this many seconds for a change.
   * @returns {Promise<Game>}
   */
  async refresh(wait = 0) {
    const game = await this.#feed.refresh(wait, this.#settings.signal);
    this.draft.check();
    return game;
  }

  /**
   * Keeps the table up to date through any outage, and resolves with the final view. It throws if
   * the token stops working (401), the game is gone (404), the URL is wrong, or a signal aborts.
   * @param {FollowOptions} [options]
   * @returns {Promise<Game>}
   */
  follow(options = {}) {
    const ending = this.#feed.follow(options);
    this.draft.check();
    return ending;
  }

  /**
   * Brings the table up to the view that a play returned, which comes without its events. An open
   * stream or long poll is about to deliver them, so this waits briefly before it requests them.
   * @param {Game} game
   */
  async #catchUp(game) {
    const isBehind = () => (this.game?.version ?? 0) < game.version;
    if (isBehind()) this.#timeline.addView(game);
    if (isBehind() && this.#feed.connections) {
      const waiting = scope();
      const unsubscribe = this.subscribe(() => isBehind() || waiting.end());
      await sleep(CATCH_UP_SECONDS, waiting.signal).then(unsubscribe);
    }
    if (isBehind()) await this.refresh();
  }

  /** @param {Call} [options] @returns {Call} */
  #call(options) {
    const call = { ...this.#settings, ...options };
    return {
      ...call,
      path: { ...call.path, game_id: this.id },
      query: { seat: call.seat, ...call.query },
      onResponse: (response) => {
        this.#clock.setBy(response);
        call.onResponse?.(response);
      },
    };
  }
}

/** Adapts `onChange` to a listener of snapshots. @param {TableSettings} settings */
function withNewEvents({ onChange, signal }) {
  let version = 0;
  return (/** @type {Snapshot} */ { game, events }) => {
    if (!game || signal?.aborted) return;
    const added = events.filter(({ seq }) => seq > version);
    version = game.version;
    onChange?.(game, added);
  };
}
