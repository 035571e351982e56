// Short messages. Each screen and dialog has a place for them, so they cover nothing.

import { all, byId, html } from "./dom.js";

const NOTICE_SECONDS = 8;
const LINES_KEPT = 40;

let notice = { line: "" };
let standing = "";
let moment;
let isReachable = true;
let timer;

function draw() {
  const shown = isReachable ? notice.line || standing : "Reconnecting…";
  const line = html("span", {}, shown);
  for (const place of all(".notice"))
    if (!line.isEqualNode(place.firstChild))
      place.replaceChildren(...(shown ? [line.cloneNode(true)] : []));
}

/**
 * `line` is a text, or a list of texts and nodes. It is shown for a few seconds. A remark about how
 * things stand goes as soon as the moment changes, while news of what happened outlasts that.
 */
export function notify(line, { isNews = false } = {}) {
  notice = { line, isNews };
  clearTimeout(timer);
  if (line) timer = setTimeout(notify, NOTICE_SECONDS * 1000, "");
  draw();
}

/** Names how things stand. `line` is shown whenever no notice is. */
export function setMoment(name, line = "") {
  if (name !== moment && !notice.isNews) notice = { line: "" };
  [moment, standing] = [name, line];
  draw();
}

export function showReach(isAnswering) {
  isReachable = isAnswering;
  draw();
}

/** For screen readers only. */
export function announce(text) {
  const log = byId("log");
  if (log.lastChild?.textContent === text) return;
  log.append(html("p", {}, text));
  if (log.children.length > LINES_KEPT) log.firstChild.remove();
}
