// Follows one game. Each new view is handed over once, with the events that led to it.

import { sleep } from "./api.js";

const QUIET_SECONDS = 45; // EventSource hides keep-alives, so silence may be a dead connection.
const MOST_EVENTS = 400; // More than this is not worth replaying.

export const isOver = (game) => game.status === "finished" || game.status === "abandoned";

export class Feed {
  #heard = new Map();
  #queue = Promise.resolve();
  game = null;

  constructor({ id, token, request, signal, onChange, onLink }) {
    Object.assign(this, { token, request, signal, onChange, onLink, path: `games/${id}` });
  }

  /** Ends when nothing more can happen. Throws when the token dies or the game is gone. */
  async run() {
    await this.refresh();
    while (!isOver(this.game)) {
      await this.#listen();
      // EventSource never says why it stopped; a plain request does.
      await this.refresh();
    }
    // The stream closes with the game, so a rematch is learnt by long poll.
    while (this.game.status === "finished" && !this.game.rematch_id) {
      await this.refresh({ after_version: this.game.version, wait: 25 });
      if (!this.game.rematch_id) await sleep(0.5);
    }
  }

  async refresh(query) {
    const known = this.game?.version;
    const game = await this.request("GET", this.path, { token: this.token, query });
    await this.accept(game, game.version < known);
  }

  /** Views come by stream and as answers, in any order. Only a failover sets a game back. */
  accept(game, isSetBack = false) {
    const done = this.#queue.then(async () => {
      if (isSetBack) {
        this.game = null;
        this.#heard.clear();
      }
      if (game.version <= this.game?.version) return;
      const isFresh = !this.game || game.version - this.game.version > MOST_EVENTS;
      const lap = 4 * game.seats.length; // enough to tell what everyone did last
      const after = isFresh ? Math.max(0, game.version - lap) : this.game.version;
      const events = await this.#events(after, game.version);
      this.signal.throwIfAborted();
      this.game = game;
      this.onChange({ game, events, isFresh });
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  async #events(after, last) {
    const wanted = Array.from({ length: last - after }, (_, index) => after + 1 + index);
    if (!wanted.every((seq) => this.#heard.has(seq))) {
      const asked = { token: this.token, query: { after, limit: wanted.length } };
      const { events } = await this.request("GET", `${this.path}/events`, asked);
      for (const event of events) this.#heard.set(event.seq, event);
    }
    const events = wanted.map((seq) => this.#heard.get(seq)).filter(Boolean);
    for (const seq of this.#heard.keys()) if (seq <= last) this.#heard.delete(seq);
    return events;
  }

  /** Until the game is over, or the stream needs to be opened anew. */
  async #listen() {
    let version = this.game.version;
    const query = new URLSearchParams({ after: version });
    if (this.token) query.set("access_token", this.token);
    const source = new EventSource(`v1/${this.path}/stream?${query}`);
    const listeners = new AbortController();
    let watchdog;

    await new Promise((end) => {
      const until = { signal: listeners.signal };
      watchdog = setTimeout(end, QUIET_SECONDS * 1000);
      this.signal.addEventListener("abort", end, until);
      addEventListener("online", end, until);
      addEventListener("offline", end, until);
      document.addEventListener("visibilitychange", () => document.hidden || end(), until);

      source.onmessage = ({ data }) => {
        const event = JSON.parse(data);
        this.#heard.set(event.seq, event);
      };
      source.addEventListener("view", ({ data }) => {
        const game = JSON.parse(data);
        clearTimeout(watchdog);
        watchdog = setTimeout(end, QUIET_SECONDS * 1000);
        this.onLink(true);
        this.accept(game, game.version < version).catch(end);
        version = game.version;
        if (isOver(game)) end();
      });
      source.onerror = () => {
        if (source.readyState === EventSource.CLOSED) sleep(1).then(end);
        else this.onLink(false); // It reconnects by itself, from the last event.
      };
    });
    source.close();
    listeners.abort();
    clearTimeout(watchdog);
  }
}
