// The service's URL, and the URL of a request.

const ABSOLUTE = /^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/i;
const RELATIVE = /^(\.{0,2}\/[^\s?#]*|\.{1,2})$/;

/**
 * Checks the service's URL and makes it absolute. Outside a web page, a relative URL is left as it
 * is, so that a server can render a component that creates a client but sends no request.
 * @param {string | { href: string }} given
 */
export function serviceUrl(given) {
  let url = String(given);
  if (!ABSOLUTE.test(url) && !RELATIVE.test(url))
    throw new TypeError("The service's URL must look like https://host, https://host/api or /api.");
  const page = globalThis.document?.baseURI ?? globalThis.location?.href;
  if (RELATIVE.test(url) && /^https?:/.test(page)) {
    // The page's own address may contain a user name and password, which `fetch` would refuse.
    const { origin, pathname } = new URL(url, page);
    url = origin + pathname;
  }
  return url.replace(/\/$/, "");
}

/** @param {string} url */
export const originOf = (url) => url.split("/", 3).join("/").toLowerCase();

/** @param {string} template @param {object} [path] @param {Record<string, unknown>} [query] */
export function requestUrl(template, path, query = {}) {
  if (!ABSOLUTE.test(originOf(template)))
    throw new TypeError("Outside a web page, the service's URL must start with http: or https:.");
  const address = template.replace(/{(\w+)}/g, (_, name) => {
    const value = String(/** @type {any} */ (path)?.[name] ?? "");
    // A path segment of "." or ".." would change the route, even when it is escaped.
    if (/^\.*$/.test(value)) throw new TypeError(`The request needs a value for ${name}.`);
    return encodeURIComponent(value);
  });
  const search = Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== null)
    .map((pair) => pair.map((part) => encodeURIComponent(textOf(part))).join("="))
    .join("&");
  return search ? `${address}?${search}` : address;
}

/** A `Date` becomes an RFC 3339 string, as it does in a JSON body. @param {any} value */
const textOf = (value) => String(value.toJSON?.() ?? value);
