// Fetches a game's events, its views (its state as one caller sees it) and its presence (who is
// connected): once, or continuously until the game ends.

import { watchForClockStep } from "./clock.js";
import { holdConnection } from "./connections.js";
import { Problem } from "./problem.js";
import { LONG_POLL_SECONDS, send } from "./requests.js";
import { canStream, readStream } from "./stream.js";
import { isOver } from "./views.js";
import { scope, sleep, spread, throwIfAborted, watchPage } from "./waiting.js";

/** @import { Game, Schemas } from "./rednines.js" */
/** @import { Call } from "./requests.js" */
/** @import { Timeline } from "./timeline.js" */

const POLL_SECONDS = 1;
const HIDDEN_POLL_SECONDS = 2;
// After this many streams in a row deliver nothing, the feed switches to long polls. A proxy or a
// `fetch` that buffers whole responses never delivers a stream.
const MOST_SILENT_STREAMS = 2;

/**
 * @typedef {object} FollowOptions
 * @property {AbortSignal} [signal] Stops this call of `follow`, but no other request of the table.
 * @property {boolean} [presence] Whether to follow who is connected too.
 * @property {boolean} [stream] By default it streams if it can, and otherwise makes long polls.
 */

/**
 * What a feed needs of its table.
 * @typedef {object} Reader
 * @property {Timeline} timeline
 * @property {() => Game | null} game
 * @property {(options?: Call) => Call} call Adds the table's settings.
 * @property {(presence: Schemas["Presence"]) => void} onPresence
 */

export class Feed {
  /** How many calls of `follow` are running. */
  followers = 0;
  /** How many calls of `follow` have a stream or long poll open, and so get changes at once. */
  connections = 0;
  #url;
  #reader;
  #silentStreams = 0;

  /** @param {string} url @param {Reader} reader */
  constructor(url, reader) {
    this.#url = url;
    this.#reader = reader;
  }

  /** @param {number} wait @param {AbortSignal | undefined} signal */
  async refresh(wait, signal) {
    const { timeline, game } = this.#reader;
    for (;;) {
      const query = { after: timeline.cursor, limit: 1000, view: true, wait };
      const page = await this.#get("/events", { query, signal });
      if (page.game.version < query.after) timeline.setBack(page.game);
      for (const event of page.events) timeline.addEvent(event);
      timeline.addView(page.game);
      if (page.game.version <= timeline.cursor) return /** @type {Game} */ (game());
    }
  }

  /**
   * Follows the game until it is over, reconnecting as needed. Each connection (a "stretch") starts
   * with a plain request, which catches up, sets the clock, and reveals any error that ended the
   * previous connection.
   * @param {FollowOptions} options
   */
  async follow({ signal, presence = false, stream = canStream() }) {
    const signals = [signal, this.#reader.call().signal];
    this.followers++;
    this.#silentStreams = 0;
    try {
      for (let pause = 0; ; ) {
        const stretch = untilInterrupted(signals);
        try {
          if (pause) await sleep(pause, stretch.signal);
          if (!isOver(await this.refresh(0, stretch.signal)))
            pause = await this.#keepUp({ signal: stretch.signal, presence, stream });
          const game = this.#reader.game();
          if (game && isOver(game)) return game;
        } catch (error) {
          signals.forEach(throwIfAborted);
          pause = stretch.signal.aborted ? 0 : this.#pauseAfter(error);
        } finally {
          stretch.end();
        }
      }
    } finally {
      this.followers--;
    }
  }

  /**
   * Returns the seconds to wait before a retry, or throws if the error is final. Once a view has
   * arrived, the URL is known to be right, so only a refusal by the service is final.
   * @param {unknown} error
   */
  #pauseAfter(error) {
    if (!(error instanceof Problem)) throw error;
    if (this.#reader.game() ? error.isRefusal : !error.isTemporary) throw error;
    return spread(error.retryAfter || POLL_SECONDS);
  }

  /**
   * Receives changes by stream or long poll. Returns the seconds to wait before reconnecting.
   * @param {Required<FollowOptions>} options
   */
  async #keepUp({ signal, presence, stream }) {
    // All tabs share a browser's connections, so a hidden tab polls instead of keeping one open.
    if (globalThis.document?.hidden) return HIDDEN_POLL_SECONDS;
    const release = holdConnection(this.#url);
    if (!release) {
      if (presence) await this.#readPresence(signal);
      return spread(POLL_SECONDS);
    }
    this.connections++;
    try {
      if (stream && this.#silentStreams < MOST_SILENT_STREAMS)
        return await this.#listen(presence, signal);
      return await this.#longPoll(presence, signal);
    } finally {
      this.connections--;
      release();
    }
  }

  /** @param {boolean} presence @param {AbortSignal} signal */
  async #listen(presence, signal) {
    const { timeline, call, onPresence } = this.#reader;
    let version = timeline.cursor;
    /** @param {string | undefined} name @param {any} data */
    const handle = (name, data) => {
      if (!name) timeline.addEvent(data);
      if (name === "presence") onPresence(data);
      if (name !== "view") return true;
      if (data.version < version) timeline.setBack(data);
      version = data.version;
      timeline.addView(data);
      return version <= timeline.cursor && !isOver(data);
    };
    const options = call({ query: { after: version, presence, compress: true }, signal });
    const { isHeard, retryAfter } = await readStream(`${this.#url}/stream`, options, handle);
    this.#silentStreams = isHeard ? 0 : this.#silentStreams + 1;
    return spread(retryAfter || 0.25);
  }

  /** @param {boolean} presence @param {AbortSignal} signal */
  async #longPoll(presence, signal) {
    for (;;) {
      if (presence) await this.#readPresence(signal);
      const before = this.#reader.game();
      const game = await this.refresh(LONG_POLL_SECONDS, signal);
      if (isOver(game)) return 0;
      // A server that is shutting down answers at once with no change. Pause to avoid a busy loop.
      if (game === before) await sleep(spread(0.25), signal);
    }
  }

  /** @param {AbortSignal} signal */
  async #readPresence(signal) {
    this.#reader.onPresence(await this.#get("/presence", { signal }));
  }

  /** @param {string} route @param {Call} options */
  #get(route, options) {
    return send("GET", this.#url + route, this.#reader.call(options));
  }
}

/**
 * Returns a signal that aborts with any of `signals`, and also when the network, the tab's
 * visibility or the clock changes. A connection may then be dead, or should be released.
 * @param {(AbortSignal | undefined)[]} signals
 */
function untilInterrupted(signals) {
  const { signal, end } = scope(...signals);
  const stops = [watchPage(["online", "offline", "visibilitychange"], end), watchForClockStep(end)];
  return { signal, end: () => [end, ...stops].forEach((stop) => stop()) };
}
