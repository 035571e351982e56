// The SDK's entry point: it sends any request, and makes a `Table` for each game.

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

  /** This tag stops Vue from wrapping the object in a proxy, which would break private fields. */
  get [Symbol.toStringTag]() {
    return "Client";
  }

  /**
   * Sends any operation of the API, and retries temporary failures. A refusal throws a `Problem`.
   * @template {Method} M
   * @template {Route<M>} R
   * @param {M} method
   * @param {R} route As the OpenAPI contract writes it, such as "/v1/games/{game_id}".
   * @param {Options<M, R>} options
   * @returns {Promise<Answer<M, R>>}
   */
  request(method, route, ...options) {
    return send(method, this.#url + route, { ...this.#settings, ...options[0] });
  }

  /**
   * Returns a `Table`: one game, as the owner of a token sees it.
   * @param {string} id @param {TableSettings} [settings]
   */
  table(id, settings) {
    return new Table(this.#url, id, { ...this.#settings, ...settings });
  }
}
