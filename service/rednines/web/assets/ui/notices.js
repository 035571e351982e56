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
 * Shows `line`, a text or a list of texts and nodes, for a few seconds. It is cleared early when
 * `setMoment` reports a new situation, unless `isNews` is set.
 */
export function notify(line, { isNews = false } = {}) {
  notice = { line, isNews };
  clearTimeout(timer);
  if (line) timer = setTimeout(notify, NOTICE_SECONDS * 1000, "");
  draw();
}

/** Records the situation, such as whose turn it is. `line` is shown while there is no notice. */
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
