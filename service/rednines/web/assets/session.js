// One game as this tab has it: all that the screens draw from.

import { gameActions } from "./actions.js";
import { all, setText } from "./ui/dom.js";
import { chooseRank } from "./ui/hand.js";
import { tellNews } from "./ui/history.js";
import { keepFocus } from "./ui/shell.js";
import { terms } from "./ui/words.js";

export class Session {
  isLeaving = false;
  /** How many hints have chosen cards for the player. */
  hints = 0;
  /** The view that was drawn before this one. */
  previous = null;
  /** The rematch as a list shows it: null if it is gone, and undefined until it has been read. */
  rematch = undefined;
  #drawScreen;

  /** `drawScreen` is called with this session whenever anything changes. */
  constructor(ticket, page, drawScreen) {
    this.ticket = ticket;
    this.signal = page.signal;
    this.table = page.client.table(ticket.id, {
      token: ticket.token,
      chooseRank,
      onChange: () => this.draw(),
    });
    this.draft = this.table.draft;
    this.actions = gameActions(this, page);
    this.#drawScreen = drawScreen;
  }

  get game() {
    return this.table.game;
  }

  get isWaiting() {
    return this.game.status === "waiting";
  }

  get isHost() {
    return Boolean(this.ticket.hostToken);
  }

  /** True, false, or undefined while it is not known. */
  isConnected(seat) {
    return seat === this.game.you?.seat || this.table.presence[seat]?.connected;
  }

  draw() {
    this.#drawScreen(this);
    for (const place of all(".terms")) setText(place, terms(this.game));
    if (this.previous) tellNews(this);
    this.previous = this.game;
    keepFocus();
  }
}
