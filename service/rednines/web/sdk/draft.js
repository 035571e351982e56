// A turn that is built in private. The service's previews say what may follow each card.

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
  /** Names the turn that is being built. Null while no play is awaited. @type {string | null} */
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

  /** Vue puts no proxy around an object with a tag. A proxy cannot reach private fields. */
  get [Symbol.toStringTag]() {
    return "Draft";
  }

  /** The table calls this. The cards outlive a view only within one turn. @param {Game} game */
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

  /** The table calls this, to have the service check the cards that still wait for it. */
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

  /** False while a card waits for the service, as it does through a pause or an outage. */
  get isChecked() {
    return this.steps.every(isAnswered);
  }

  /**
   * Why the last chosen card was refused. It stays chosen until it is taken back or another takes
   * its place, so that `send` never plays less than the player chose.
   */
  get refusal() {
    return this.steps[this.steps.length - 1]?.refusal;
  }

  /** The chosen cards that the service has accepted. */
  get cards() {
    return cardsOf(this.steps.filter((step) => step.preview));
  }

  /** Whether the checked cards make a whole turn. With none, that is a pass. */
  get isComplete() {
    return !this.refusal && (this.state.goes_out || Boolean(this.state.you?.can_end_turn));
  }

  /** Chooses the card at this place, or takes it back with all after it. @param {number} place */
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
   * A tap shows at once and is checked in its turn, so a slow network loses none. A view on hold
   * lists no playable cards, so the checks wait for the view that ends the hold.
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
   * A table that nobody follows has been left, so it sends nothing more by itself.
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
   * A card that is not playable is previewed too, since the refusal says why.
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
