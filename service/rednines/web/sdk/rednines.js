// The JavaScript SDK of Red Nines: requests, following a game, its clock, and composing a turn.
//
// It needs only `fetch`, `AbortController` and timers. React Native has little more, so anything
// else is looked for before it is used.

/** @import { Method, Route, TableRoute, Options, TableOptions, Answer } from "./routes.js" */
/** @typedef {import("./contract.js").components["schemas"]} Schemas */
/** @typedef {Schemas["Game"]} Game */
/** @typedef {Schemas["GameEvent"]} GameEvent */
/** @typedef {Schemas["CardToLay"]} CardToLay */
/** @typedef {Schemas["LaidCard"]} LaidCard */

const TIMEOUT_SECONDS = 10;
const RETRY_SECONDS = 60;
const LONGEST_RETRY_AFTER_SECONDS = 15;
const LONG_POLL_SECONDS = 25;
const KEEP_ALIVE_SECONDS = 7;
const HIDDEN_POLL_SECONDS = 2;

/** @param {Pick<Game, "status">} game */
export const isOver = ({ status }) => status === "finished" || status === "abandoned";

/** Whether the service waits for a play from the viewer. @param {Game} game */
export const mayPlay = ({ you }) => Boolean(you && (you.playable.length || you.can_end_turn));

/** A name for the viewer's turn, which outlasts a hold and any other event. @param {Game} game */
const turnOf = ({ round, you }) =>
  round && round.turn === you?.seat ? `${round.number} ${round.pile.length}` : null;

// Requests

/**
 * A refusal, with the fields of its problem document. With no answer at all, `status` is 0.
 * `message` is the `detail`, for developers. For players, word your own from `code` and `params`.
 */
export class Problem extends Error {
  /** @param {number} status @param {Partial<Schemas["Problem"]>} document */
  constructor(status, { code, detail, params, errors }, retryAfter = 0) {
    super(detail ?? `The service answered with status ${status}.`);
    this.name = "Problem";
    this.status = status;
    /** The service's code, or `unreachable` if the service itself did not answer. */
    this.code = code ?? "unreachable";
    this.params = params ?? {};
    this.errors = errors ?? [];
    /** The seconds that the service asks for before a repeat, or 0. */
    this.retryAfter = retryAfter;
    /** The request's idempotency key. A repeat with it takes effect at most once. */
    this.key = /** @type {string | undefined} */ (undefined);
  }

  /** Whether a repeat may succeed. The request may also have taken effect already. */
  get isTemporary() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

/**
 * What a client, a table and a single request can each be given. The nearest one counts.
 * @typedef {object} Settings
 * @property {string | null} [token] A seat token, a host token or, on a server, an API key.
 * @property {AbortSignal} [signal] Ends requests, their retries, and following.
 * @property {number} [timeoutSeconds] For each attempt, on top of a long poll's wait. Default 10.
 * @property {number} [retrySeconds] How long a request is repeated for. Default 60.
 * @property {(isAnswering: boolean) => void} [onReach] Is told after each attempt.
 * @property {(response: Response) => void} [onResponse] For headers, such as `ETag`.
 * @property {(url: string, init: RequestInit) => Promise<Response>} [fetch]
 */

/**
 * A request without the types of its operation.
 * @typedef {Settings & { path?: object, query?: Record<string, unknown>, body?: unknown,
 *   headers?: Record<string, string>, key?: string }} Call
 */

export class Client {
  #url;
  #settings;

  /** @param {string} url The service, with any path prefix. @param {Settings} [settings] */
  constructor(url, settings = {}) {
    if (!/^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/i.test(url))
      throw new TypeError("The service's URL must look like https://host or https://host/prefix.");
    this.#url = url.replace(/\/$/, "");
    this.#settings = settings;
  }

  /**
   * Any operation of the contract, repeated until it is answered. A refusal throws a `Problem`.
   * @template {Method} M
   * @template {Route<M>} R
   * @param {M} method
   * @param {R} route As the contract writes it, such as "/v1/games/{game_id}".
   * @param {Options<M, R>} options
   * @returns {Promise<Answer<M, R>>}
   */
  request(method, route, ...options) {
    return send(method, this.#url + route, { ...this.#settings, ...options[0] });
  }

  /**
   * One game, as the holder of a token sees it.
   * @param {string} id @param {TableSettings} [settings]
   */
  table(id, settings) {
    return new Table(this.#url, id, { ...this.#settings, ...settings });
  }
}

/** @param {string} method @param {string} template @param {Call} call @returns {Promise<any>} */
async function send(method, template, call) {
  const { signal, onReach, retrySeconds = RETRY_SECONDS } = call;
  // One key for all attempts, so a request whose answer was lost takes effect once.
  const key = method === "GET" ? undefined : (call.key ?? keyFor(call.token));
  const prepared = prepare(method, template, { ...call, key });
  const until = Date.now() + retrySeconds * 1000;

  for (let failures = 0; ; failures++) {
    throwIfAborted(signal);
    const { response, content, problem } = await attempt(prepared, call);
    throwIfAborted(signal);
    if (response) call.onResponse?.(response);
    const mayRepeat = problem?.isTemporary && problem.retryAfter <= LONGEST_RETRY_AFTER_SECONDS;
    onReach?.(!mayRepeat);
    if (!problem) return content;
    const seconds = spread(problem.retryAfter || Math.min(0.25 * 2 ** failures, 3));
    if (!mayRepeat || Date.now() + seconds * 1000 > until) throw Object.assign(problem, { key });
    await sleep(seconds, signal);
  }
}

/**
 * Checks the input here, since `fetch` reports bad input as it does a lost connection.
 * @param {string} method @param {string} template @param {Call} call
 */
function prepare(method, template, { path, query = {}, body, token, key, ...call }) {
  const address = template.replace(/{(\w+)}/g, (_, name) => {
    const value = String(/** @type {any} */ (path)?.[name] ?? "");
    // A URL reads dots as steps up, even when they are escaped.
    if (/^\.*$/.test(value)) throw new TypeError(`The request needs a value for ${name}.`);
    return encodeURIComponent(value);
  });
  const search = Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== null)
    .map((pair) => pair.map((part) => encodeURIComponent(String(part))).join("="))
    .join("&");
  const headers = { ...call.headers };
  if (token) headers.Authorization = `Bearer ${token}`;
  if (key) headers["Idempotency-Key"] = key;
  if (body !== undefined) headers["Content-Type"] = "application/json";
  for (const [name, value] of Object.entries(headers))
    if (/[^ -~]/.test(value)) throw new TypeError(`${name} must be printable ASCII.`);
  if (method === "GET" && body !== undefined) throw new TypeError("A GET takes no body.");
  /** @type {RequestInit} */
  const init = { method, headers, body: JSON.stringify(body) };
  // Chromium's cache would queue long polls with one URL behind each other.
  Object.assign(init, { cache: "no-store" });
  return { url: search ? `${address}?${search}` : address, init };
}

/**
 * @param {{url: string, init: RequestInit}} prepared
 * @param {Call} call
 * @returns {Promise<{response?: Response, content?: unknown, problem?: Problem}>}
 */
async function attempt({ url, init }, call) {
  const { query = {}, timeoutSeconds = TIMEOUT_SECONDS, fetch = globalThis.fetch } = call;
  const wait = Number(query.wait ?? (query.after_version === undefined ? 0 : LONG_POLL_SECONDS));
  const limit = timeLimit(timeoutSeconds + wait, call.signal);
  try {
    const response = await fetch(url, { ...init, signal: limit.signal });
    const { status, headers } = response;
    const [type, text] = [headers.get("Content-Type") ?? "", await response.text()];
    if (status === 204 || status === 304) return { response, content: null };
    const document = type.includes("json") ? JSON.parse(text) : null;
    if (status >= 400) {
      const retryAfter = Number(headers.get("Retry-After")) || 0;
      return { response, problem: new Problem(status, document ?? {}, retryAfter) };
    }
    // A hotel's login page, for one, answers every request with a 200.
    if (!document && !type.startsWith("text/plain")) throw new Error(`The answer is ${type}.`);
    return { response, content: document ?? text };
  } catch (cause) {
    const problem = new Problem(0, { detail: "The service does not answer." });
    return { problem: Object.assign(problem, { cause }) };
  } finally {
    limit.end();
  }
}

// Following a game

/**
 * @typedef {object} OwnTableSettings
 * @property {number} [seat] With an API key, the seat to act for.
 * @property {number} [after] Events up to this version are not wanted. Default 0.
 * @property {(game: Game, events: GameEvent[]) => void} [onChange] Is called when the view, the
 *   draft or presence changes, with the events that have come since the last call.
 * @property {(choices: LaidCard[]) => Chosen | Promise<Chosen>} [chooseRank] Is asked by the draft
 *   when a card fits as several ranks. With no answer, the card stays in the hand.
 */
/** @typedef {LaidCard | null | undefined} Chosen */
/** @typedef {Settings & OwnTableSettings} TableSettings */

export class Table {
  /** The latest view. @type {Game | null} */
  game = null;
  /** Who is connected, if `follow` was asked for that. @type {Schemas["SeatPresence"][]} */
  presence = [];
  #url;
  #settings;
  #after;
  /** The events from `#after` on. Their view may still be on its way. @type {GameEvent[]} */
  #heard = [];
  #isSetBack = false;
  #isFollowing = false;
  #nextView = new AbortController();
  /** How far the service's clock is ahead of the device's. */
  #skew = 0;

  /** Use `Client.table`. @param {string} url @param {string} id @param {TableSettings} settings */
  constructor(url, id, settings) {
    this.id = id;
    this.#url = `${url}/v1/games/{game_id}`;
    this.#settings = settings;
    this.#after = settings.after ?? 0;
    /** The turn that the player is composing. */
    this.draft = new Draft(this, settings, () => this.#tell());
  }

  /** Every event up to the view. */
  get events() {
    return this.#between(0, this.game?.version ?? 0);
  }

  /** This game's time in milliseconds, whatever the device's clock says. */
  now() {
    const frozen = this.game?.frozen_time;
    return frozen ? Date.parse(frozen) : Date.now() + this.#skew;
  }

  /** @param {string} time Such as `round.deadline` or `hold.until`. */
  secondsUntil(time) {
    return Math.max(0, Date.parse(time) - this.now()) / 1000;
  }

  /**
   * As `Client.request`, for the routes of this game.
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
   * Sends a whole turn, and never in a later turn than the one in view. False if that has gone.
   * @param {CardToLay[]} cards With none, it is a pass.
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
      game = await this.refresh(); // Any event moves the version, so it may still be this turn.
    } while (turn && turn === turnOf(game));
    return false;
  }

  /**
   * Brings the view and the events up to date.
   * @param {number} [wait] With nothing new, wait up to this many seconds for a change.
   * @returns {Promise<Game>}
   */
  async refresh(wait = 0) {
    for (;;) {
      const query = { after: this.#cursor, limit: 1000, view: true, wait };
      const page = await this.request("GET", "/events", { query });
      const game = /** @type {Game} */ (page.game);
      if (game.version < query.after) this.#setBack(game);
      page.events.forEach((event) => this.#hear(event));
      if (game.version <= this.#cursor) return this.#show(game);
    }
  }

  /**
   * Keeps the table up to date through any outage, and gives the view of the game's end. It throws
   * if the first request fails, the token dies (401), the game is gone (404) or `signal` aborts.
   * @param {{presence?: boolean, stream?: boolean}} [options] By default it streams if it can.
   */
  async follow({ presence = false, stream = canStream() } = {}) {
    const { signal } = this.#settings;
    let game = await this.refresh();
    // A proxy, or a `fetch`, that holds a whole answer back makes every stream a silent one.
    let silentStreams = 0;
    this.#isFollowing = true;
    try {
      while (!isOver(game)) {
        try {
          if (globalThis.document?.hidden) {
            // Over HTTP/1.1 all tabs share six connections to a host, so a hidden one holds none.
            await sleep(HIDDEN_POLL_SECONDS, signal);
            game = await this.refresh();
          } else if (stream && silentStreams < 2) {
            silentStreams = (await this.#listen(presence)) ? 0 : silentStreams + 1;
            // A request finds out why a stream has ended, and waits for the service to be back.
            game = this.game && isOver(this.game) ? this.game : await this.refresh();
          } else {
            game = await this.#poll(presence);
          }
        } catch (error) {
          if (!(error instanceof Problem && error.isTemporary)) throw error;
          await sleep(spread(error.retryAfter || 1), signal);
        }
      }
      return game;
    } finally {
      this.#isFollowing = false;
    }
  }

  /** @param {boolean} presence */
  async #poll(presence) {
    if (presence) this.#showPresence(await this.request("GET", "/presence"));
    const before = this.game;
    const game = await this.refresh(LONG_POLL_SECONDS);
    // A worker that is stopping answers at once, with nothing.
    if (game === before) await sleep(spread(0.25), this.#settings.signal);
    return game;
  }

  /** Reads one stream to its end. False if it ended without a word. @param {boolean} presence */
  async #listen(presence) {
    let version = this.#cursor;
    const call = this.#call({ query: { after: version, presence, compress: true } });
    let isHeard = false;
    let pause = spread(0.25);
    const prepared = prepare("GET", `${this.#url}/stream`, call);
    const end = await readStream(prepared, call, async (message) => {
      isHeard = true;
      if (message.retry) pause = Number(message.retry) / 1000;
      if (!message.data) return;
      const data = JSON.parse(message.data);
      if (!message.event) this.#hear(data);
      if (message.event === "presence") this.#showPresence(data);
      if (message.event === "view") {
        if (data.version < version) this.#setBack(data);
        version = data.version;
        if (version > this.#cursor) return false;
        return !isOver(this.#show(data));
      }
    });
    if (end === "broken") await sleep(pause, call.signal);
    return isHeard || end === "stopped";
  }

  /**
   * A stream or long poll is about to bring this view, which saves a request.
   * @param {Game} game
   */
  async #catchUp({ version }) {
    const isBehind = () => (this.game?.version ?? 0) < version;
    if (isBehind() && this.#isFollowing) await sleep(0.3, this.#nextView.signal);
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
        const time = Date.parse(response.headers.get("X-Service-Time") ?? "");
        if (!Number.isNaN(time)) this.#skew = time - Date.now();
        call.onResponse?.(response);
      },
    };
  }

  get #cursor() {
    return this.#after + this.#heard.length;
  }

  /** @param {number} after @param {number} last */
  #between(after, last) {
    return this.#heard.slice(Math.max(0, after - this.#after), Math.max(0, last - this.#after));
  }

  /** Streams and answers overlap, so only the next event counts. @param {GameEvent} event */
  #hear(event) {
    if (event.seq === this.#cursor + 1) this.#heard.push(event);
  }

  /** A Redis failover has lost plays, so the events are read again. @param {Game} game */
  #setBack({ version }) {
    this.#after = Math.min(this.#after, version);
    this.#heard = [];
    this.#isSetBack = true;
  }

  /** Views come in any order. Gives the latest. @param {Game} game */
  #show(game) {
    const shown = this.game;
    if (shown && !this.#isSetBack) {
      if (game.version < shown.version) return shown;
      if (game.version === shown.version && isSame(game, shown)) return shown;
    }
    this.game = game;
    this.#isSetBack = false;
    this.draft.follow(game);
    this.#nextView.abort();
    this.#nextView = new AbortController();
    this.#tell(this.#between(shown?.version ?? 0, game.version));
    return game;
  }

  /** @param {Schemas["Presence"]} presence */
  #showPresence({ seats }) {
    if (isSame(seats, this.presence)) return;
    this.presence = seats;
    this.#tell();
  }

  /** @param {GameEvent[]} events */
  #tell(events = []) {
    const { signal, onChange } = this.#settings;
    if (this.game && !signal?.aborted) onChange?.(this.game, events);
  }
}

const canStream = () =>
  typeof TextDecoder === "function" && "body" in (globalThis.Response?.prototype ?? {});

/**
 * Gives `handle` each server-sent message, until it returns false. `EventSource` would need the
 * token in the URL, and hides the keep-alives by which a dead connection is noticed.
 * @param {{url: string, init: RequestInit}} prepared
 * @param {Call} call
 * @param {(message: Record<string, string>) => Promise<boolean | void>} handle
 * @returns {Promise<"stopped" | "broken">}
 */
async function readStream({ url, init }, call, handle) {
  const { timeoutSeconds = TIMEOUT_SECONDS, fetch = globalThis.fetch } = call;
  const limit = timeLimit(timeoutSeconds, call.signal);
  let isInterrupted = false;
  const stopWatching = watchPage(["online", "offline", "visibilitychange"], () => {
    isInterrupted = true;
    limit.end();
  });
  try {
    const response = await fetch(url, { ...init, signal: limit.signal }).catch(() => null);
    if (response) call.onResponse?.(response);
    const isStream = response?.headers.get("Content-Type")?.startsWith("text/event-stream");
    const reader = isStream && response?.body?.getReader();
    const decoder = reader && new TextDecoder();
    for (let rest = ""; reader && decoder; ) {
      const chunk = await reader.read().catch(() => null);
      if (!chunk?.value) break;
      limit.renew(KEEP_ALIVE_SECONDS + timeoutSeconds);
      const messages = (rest + decoder.decode(chunk.value, { stream: true })).split("\n\n");
      rest = messages.pop() ?? "";
      for (const message of messages)
        if ((await handle(fieldsOf(message))) === false) return "stopped";
    }
    return isInterrupted ? "stopped" : "broken";
  } finally {
    stopWatching();
    limit.end();
  }
}

/** The service writes each field on one line, as `name: value`. @param {string} message */
const fieldsOf = (message) =>
  Object.fromEntries(message.split("\n").map((line) => line.split(/: ?(.*)/s, 2)));

// Composing a turn

/**
 * @typedef {object} Step
 * @property {number} place The card's index in the view's hand.
 * @property {CardToLay | null} [laid]
 * @property {Schemas["Preview"]} [preview]
 * @property {Problem} [refusal]
 */

/** A turn that is built in private. The service's previews say what may follow each card. */
export class Draft {
  /** The chosen cards. @type {Step[]} */
  steps = [];
  /** Names the turn that is being built. Null while no play is awaited. @type {string | null} */
  turn = null;
  isSending = false;
  /** @type {string | null} */
  #turnOfSteps = null;
  #table;
  #settings;
  #onChange;
  #checking = Promise.resolve();

  /**
   * Use `Table.draft`.
   * @param {Table} table @param {TableSettings} settings @param {() => void} onChange
   */
  constructor(table, settings, onChange) {
    this.#table = table;
    this.#settings = settings;
    this.#onChange = onChange;
  }

  /** The table calls this. The cards outlive a view only within one turn. @param {Game} game */
  follow(game) {
    if (turnOf(game) !== this.#turnOfSteps) this.steps = [];
    this.#turnOfSteps = turnOf(game);
    this.turn = mayPlay(game) ? turnOf(game) : null;
  }

  /**
   * The hand and the pile after the cards that the service has checked.
   * @returns {Omit<Schemas["Preview"], "you"> & Pick<Game, "you">}
   */
  get state() {
    const { you = null, round } = this.#table.game ?? {};
    const { pile = [], next_rank = null } = round ?? {};
    const checked = this.steps.filter((step) => step.preview).pop();
    return checked?.preview ?? { you, pile, next_rank, goes_out: false };
  }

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
    this.isSending = true;
    try {
      this.#onChange();
      await this.#checking;
      if (steps !== this.steps || !this.isComplete) return false;
      return await this.#table.play(cardsOf(steps));
    } finally {
      this.isSending = false;
      this.#onChange();
    }
  }

  get #unrefused() {
    return this.steps.filter((step) => !step.refusal);
  }

  get #hand() {
    return this.#table.game?.you?.hand ?? [];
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
    const check = () => this.#check();
    this.#checking = this.#checking.then(check, check);
    this.#onChange();
  }

  /** A tap shows at once and is checked in its turn, so a slow network loses none. */
  async #check() {
    while (!this.isChecked) {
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
        step.refusal = error;
      }
      if (!step.preview && this.steps.includes(step)) this.steps = steps.filter(isAnswered);
      this.#onChange();
    }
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

// Randomness

/** 32 random hex digits: a player's share of the shuffle, for `joinGame` and `markReady`. */
export function entropy() {
  if (!globalThis.crypto?.getRandomValues)
    throw new Error("There is no secure random source. Add a polyfill of crypto.getRandomValues.");
  const bytes = globalThis.crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A random UUID. `crypto.randomUUID` is missing on plain-http origins. */
export function newKey() {
  const digits = entropy();
  const variant = "89ab"[parseInt(digits[16], 16) % 4];
  return digits.replace(/(.{8})(.{4}).(.{3}).(.{3})/, `$1-$2-4$3-${variant}$4-`);
}

/**
 * Whoever guesses an anonymous key gets that request's tokens. Any other key counts only together
 * with its credential, so it need not be secret.
 * @param {string | null} [token]
 */
function keyFor(token) {
  if (!token || globalThis.crypto?.getRandomValues !== undefined) return newKey();
  return [Date.now(), Math.random(), Math.random()].map((part) => part.toString(36)).join("-");
}

// Waiting

/**
 * Ends early when `signal` aborts or, in a page, when the network or the tab comes back.
 * @param {number} seconds @param {AbortSignal} [signal] @returns {Promise<void>}
 */
export function sleep(seconds, signal) {
  const limit = timeLimit(seconds, signal);
  if (limit.signal.aborted) return Promise.resolve();
  const stopWatching = watchPage(["online", "visibilitychange"], limit.end);
  return new Promise((wake) => limit.signal.addEventListener("abort", wake)).then(stopWatching);
}

/**
 * A signal that aborts after `seconds`, or with `outer`.
 * @param {number} seconds @param {AbortSignal} [outer]
 */
function timeLimit(seconds, outer) {
  const controller = new AbortController();
  /** @type {ReturnType<typeof setTimeout>} */
  let timer;
  const end = () => {
    clearTimeout(timer);
    outer?.removeEventListener("abort", end);
    controller.abort();
  };
  const renew = (/** @type {number} */ seconds) => {
    clearTimeout(timer);
    timer = setTimeout(end, Math.min(seconds * 1000, 2 ** 31 - 1)); // A longer one fires at once.
  };
  renew(seconds);
  outer?.addEventListener("abort", end);
  if (outer?.aborted) end();
  return { signal: controller.signal, end, renew };
}

/** Returns a function that stops listening. @param {string[]} types @param {() => void} listener */
function watchPage(types, listener) {
  // Capturing at the window also catches the events of its document.
  for (const type of types) globalThis.addEventListener?.(type, listener, true);
  return () => types.forEach((type) => globalThis.removeEventListener?.(type, listener, true));
}

/** @param {AbortSignal} [signal] */
function throwIfAborted(signal) {
  if (signal?.aborted)
    throw signal.reason ?? Object.assign(new Error("It was aborted."), { name: "AbortError" });
}

/** So that the clients of one outage do not all come back at once. @param {number} seconds */
const spread = (seconds) => seconds * (1 + Math.random() / 2);

/** @param {unknown} one @param {unknown} other */
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
