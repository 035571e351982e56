// The cards that a player has chosen but not yet played. The service previews each card, and says
// what may follow it. A "view" is the game as the service shows it to this player.

import { Problem } from "./problem.js";
import { mayPlay, turnOf } from "./views.js";
import { sleep, spread } from "./waiting.js";

/** @import { CardToLay, Game, Schemas, Table, TableSettings } from "./rednines.js" */

const RECHECK_SECONDS = 1;

/**
 * @typedef {object} Step
 * @property {number} place The card's index in the view's hand.
 * @property {CardToLay | null} [laid]
 * @property {Schemas["Preview"]} [preview]
 * @property {Problem} [refusal]
 */

/**
 * The fields of a draft at one moment.
 * @typedef {Readonly<{ steps: readonly Readonly<Step>[], cards: readonly CardToLay[] } &
 *   Pick<Draft, "turn" | "state" | "refusal" | "isChecked" | "isComplete" | "isSending">>
 * } DraftSnapshot
 */

/** @typedef {{ isFollowed: () => boolean, onChange: (draft: DraftSnapshot) => void }} Owner */

export class Draft {
  /** The chosen cards. @type {Step[]} */
  steps = [];
  /** Identifies the turn being built. Null while the player cannot play. @type {string | null} */
  turn = null;
  /** True from `send` until its answer, or until a view shows that the turn is over. */
  isSending = false;
  /** @type {Game | null} */
  #game = null;
  #table;
  #settings;
  #owner;
  #checking = Promise.resolve();
  #isCheckQueued = false;
  #isRecheckDue = false;
  #sends = 0;

  /**
   * Use `Table.draft`.
   * @param {Table} table @param {TableSettings} settings @param {Owner} owner
   */
  constructor(table, settings, owner) {
    this.#table = table;
    this.#settings = settings;
    this.#owner = owner;
  }

  /** This tag stops Vue from wrapping the object in a proxy, which would break private fields. */
  get [Symbol.toStringTag]() {
    return "Draft";
  }

  /**
   * The table calls this with each view. The chosen cards are cleared when the turn changes.
   * @param {Game} game
   */
  follow(game) {
    if (turnOf(game) !== (this.#game && turnOf(this.#game))) {
      this.steps = [];
      this.isSending = false;
    }
    this.#game = game;
    this.turn = mayPlay(game) ? turnOf(game) : null;
    this.check();
  }

  /** The table calls this for its snapshots. @returns {DraftSnapshot} */
  copy() {
    const { turn, state, refusal, isChecked, isComplete, isSending } = this;
    const steps = Object.freeze(this.steps.map((step) => Object.freeze({ ...step })));
    const cards = Object.freeze(this.cards);
    return Object.freeze({ steps, cards, turn, state, refusal, isChecked, isComplete, isSending });
  }

  /**
   * Asks the service to preview the chosen cards that are still unchecked. The table calls this.
   */
  check() {
    if (this.isChecked || this.#isCheckQueued) return;
    this.#isCheckQueued = true;
    const run = () => {
      this.#isCheckQueued = false;
      return this.#checkInOrder();
    };
    this.#checking = this.#checking.then(run, run);
  }

  /**
   * The hand and the pile after the cards that the service has checked.
   * @returns {Omit<Schemas["Preview"], "you"> & Pick<Game, "you">}
   */
  get state() {
    const { you = null, round } = this.#game ?? {};
    const { pile = [], next_rank = null } = round ?? {};
    const checked = this.steps.filter((step) => step.preview).pop();
    return checked?.preview ?? { you, pile, next_rank, goes_out: false };
  }

  /** False while a chosen card has no answer from the service, as during a pause or an outage. */
  get isChecked() {
    return this.steps.every(isAnswered);
  }

  /**
   * Why the last chosen card was refused. The card stays chosen until it is taken back or another
   * takes its place, so that `send` never plays less than the player chose.
   */
  get refusal() {
    return this.steps[this.steps.length - 1]?.refusal;
  }

  /** The chosen cards that the service has accepted. */
  get cards() {
    return cardsOf(this.steps.filter((step) => step.preview));
  }

  /** Whether the checked cards make a whole turn. With no cards, whether a pass is allowed. */
  get isComplete() {
    return !this.refusal && (this.state.goes_out || Boolean(this.state.you?.can_end_turn));
  }

  /**
   * Chooses the card at this index of the hand. If it is already chosen, takes it back along with
   * the cards that were chosen after it.
   * @param {number} place
   */
  toggle(place) {
    if (!this.#hand[place]) throw new RangeError(`The hand has no card at place ${place}.`);
    const index = this.steps.findIndex((step) => step.place === place);
    this.#set(index < 0 ? [...this.#unrefused, { place }] : this.steps.slice(0, index));
  }

  /** Chooses one more card, such as one of `state.you.playable`. @param {CardToLay} laid */
  add(laid) {
    this.#set(this.#with(this.#unrefused, laid));
  }

  /** Chooses these cards, such as a hint's, in place of any others. @param {CardToLay[]} cards */
  replace(cards) {
    this.#set(cards.reduce((steps, laid) => this.#with(steps, laid), /** @type {Step[]} */ ([])));
  }

  takeBack() {
    this.#set(this.steps.slice(0, -1));
  }

  /** Waits for the checks, and plays the cards if they are all good and make a turn. */
  async send() {
    if (this.isSending) return false;
    const { steps } = this;
    const number = ++this.#sends;
    this.isSending = true;
    try {
      this.#tell();
      this.check();
      await this.#checking;
      if (steps !== this.steps || !this.isChecked || !this.isComplete) return false;
      return await this.#table.play(cardsOf(steps));
    } finally {
      // An answer can be so late that the next turn is being sent by now.
      if (number === this.#sends) this.isSending = false;
      this.#tell();
    }
  }

  get #unrefused() {
    return this.steps.filter((step) => !step.refusal);
  }

  get #hand() {
    return this.#game?.you?.hand ?? [];
  }

  /** @param {Step[]} steps @param {CardToLay} laid */
  #with(steps, laid) {
    const isFree = (/** @type {number} */ place) => steps.every((step) => step.place !== place);
    const place = this.#hand.findIndex((card, place) => card === laid.card && isFree(place));
    return [...steps, { place, laid }];
  }

  /** @param {Step[]} steps */
  #set(steps) {
    if (this.isSending) return;
    this.steps = steps;
    this.check();
    this.#tell();
  }

  #tell() {
    this.#owner.onChange(this.copy());
  }

  /**
   * Previews the unchecked cards one by one. A choice is shown at once and checked later, so a slow
   * network loses no tap. While play is stopped (`game.hold`), the view lists no playable cards,
   * so the checks wait.
   */
  async #checkInOrder() {
    while (!this.isChecked && !this.#game?.hold) {
      const index = this.steps.findIndex((step) => !isAnswered(step));
      const steps = this.steps.slice(0, index + 1);
      const step = steps[index];
      try {
        step.laid ??= await this.#choose(this.#hand[step.place]);
        const body = { cards: cardsOf(steps) };
        if (step.laid) step.preview = await this.#table.request("POST", "/preview", { body });
      } catch (error) {
        if (this.#settings.signal?.aborted) return;
        if (!(error instanceof Problem)) throw error;
        const isAboutTheCard = error.isRefusal && error.code !== "game_on_hold";
        if (!isAboutTheCard) return void this.#checkLater(error.retryAfter || RECHECK_SECONDS);
        step.refusal = error;
      }
      if (!step.preview && this.steps.includes(step)) this.steps = steps.filter(isAnswered);
      this.#tell();
    }
  }

  /**
   * Retries the previews after a delay, but only while the app is running `Table.follow`. If it is
   * not, the user has probably left the game, and the SDK should send no requests unasked.
   * @param {number} seconds
   */
  async #checkLater(seconds) {
    if (this.#isRecheckDue || !this.#owner.isFollowed()) return;
    this.#isRecheckDue = true;
    await sleep(spread(seconds), this.#settings.signal);
    this.#isRecheckDue = false;
    if (this.#owner.isFollowed()) this.check();
  }

  /**
   * Picks the rank to lay the card as. A card that is not playable is returned too, so that the
   * service's refusal of its preview can say why.
   * @param {string} card
   */
  #choose(card) {
    const { chooseRank } = this.#settings;
    const choices = this.state.you?.playable.filter((laid) => laid.card === card) ?? [];
    if (choices.length === 1) return choices[0];
    return choices.length && chooseRank ? chooseRank(choices) : { card };
  }
}

/** @param {Step} step */
const isAnswered = ({ preview, refusal }) => Boolean(preview ?? refusal);

/** @param {Step[]} steps */
const cardsOf = (steps) => steps.flatMap(({ laid }) => laid ?? []);
