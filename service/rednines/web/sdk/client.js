// The service as a whole: any request, and a table for each game.

import { serviceUrl } from "./addresses.js";
import { send } from "./requests.js";
import { Table } from "./table.js";

/** @import { Answer, Method, Options, Route } from "./routes.js" */
/** @import { Settings, TableSettings } from "./rednines.js" */

export class Client {
  #url;
  #settings;

  /**
   * @param {string | { href: string }} url The service, with any path prefix. In a page it may be
   *   relative, such as "/api".
   * @param {Settings} [settings]
   */
  constructor(url, settings = {}) {
    this.#url = serviceUrl(url);
    this.#settings = settings;
  }

  /** Vue puts no proxy around an object with a tag. A proxy cannot reach private fields. */
  get [Symbol.toStringTag]() {
    return "Client";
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
