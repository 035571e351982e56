// This tab's state of one game, which is everything that the screens draw.

import { turnOf } from "../sdk/rednines.js";
import { gameActions } from "./actions.js";
import { keepTicket } from "./client/memory.js";
import { all, setText } from "./ui/dom.js";
import { chooseRank } from "./ui/hand.js";
import { tellNews } from "./ui/history.js";
import { Passes } from "./ui/passes.js";
import { keepFocus } from "./ui/shell.js";
import { terms } from "./ui/words.js";

export class Session {
  isLeaving = false;
  /** How many hints have chosen cards for the player. */
  hints = 0;
  /** In a tutorial lesson, the cards that the Suggest button chooses. */
  solution = null;
  passes = new Passes();
  /** The `seq` of the player's last timeout that has been on the screen. */
  timeoutShown = 0;
  /** The game's state as it was last drawn, before the current state. */
  previous = null;
  /** The rematch's summary: null if it is gone, and undefined until it has been read. */
  rematch = undefined;
  /** In a rematch, the previous game, as `gameBefore` in arrival.js returns it. */
  before = null;
  #drawScreen;
  /** The chosen cards as they were last stored, or undefined until the first view. */
  #stored;

  /** `drawScreen` is called with this session whenever anything changes. */
  constructor(ticket, page, drawScreen) {
    this.ticket = ticket;
    this.signal = page.signal;
    this.token = ticket.token ?? ticket.hostToken;
    this.table = page.client.table(ticket.id, { token: this.token, chooseRank });
    this.draft = this.table.draft;
    this.actions = gameActions(this, page);
    this.#drawScreen = drawScreen;
    this.table.subscribe(() => this.draw());
    document.addEventListener("visibilitychange", () => this.draw(), { signal: page.signal });
  }

  get game() {
    return this.table.getSnapshot().game;
  }

  get events() {
    return this.table.getSnapshot().events;
  }

  get isWaiting() {
    return this.game.status === "waiting";
  }

  get isHost() {
    return Boolean(this.ticket.hostToken);
  }

  /** True, false, or undefined while it is not known. */
  isConnected(seat) {
    return seat === this.game.you?.seat || this.table.getSnapshot().presence[seat]?.connected;
  }

  draw() {
    if (!this.game || this.signal.aborted) return;
    this.#drawScreen(this);
    for (const place of all(".terms")) setText(place, terms(this.game));
    if (this.previous) tellNews(this);
    this.previous = this.game;
    keepFocus();
  }

  /** Saves the cards chosen for this turn. After a reload, the first call restores them. */
  keepChosenCards() {
    const { ticket, draft } = this;
    const turn = turnOf(this.game);
    if (this.#stored === undefined) {
      this.#stored = "[]";
      if (turn && ticket.chosen?.turn === turn)
        for (const { place, laid } of ticket.chosen.steps ?? [])
          laid ? draft.add(laid) : draft.toggle(place);
    }
    const steps = draft.steps.map(({ place, laid }) => ({ place, laid }));
    if (JSON.stringify(steps) === this.#stored) return;
    this.#stored = JSON.stringify(steps);
    keepTicket(ticket.id, { chosen: steps.length ? { turn, steps } : undefined });
  }
}
