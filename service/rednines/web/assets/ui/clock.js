// Whose turn it is and how long is left: on the table, in every dialog, and in the tab's title.
// The service, not this page, acts when the time is up.

import { all, setText } from "./dom.js";
import { announce } from "./notices.js";

const WARNING_SECONDS = 10;
let timer, warnedOf;

export function stopClock() {
  clearInterval(timer);
  for (const place of all(".clock, .whose")) setText(place, "");
}

/** `deadline` may be null. `seconds` is the full length of the turn, or of a stop in play. */
export function drawClock(table, { status, isYours, deadline, seconds }) {
  clearInterval(timer);
  document.body.classList.toggle("your-turn", isYours);
  for (const place of all(".whose")) setText(place, status);
  const tick = () => {
    const left = Math.min(table.secondsUntil(deadline), seconds);
    const time = deadline ? spell(Math.ceil(left)) : "";
    const isShort = left <= Math.min(WARNING_SECONDS, seconds / 2);
    for (const clock of all(".clock")) {
      if (clock.textContent === time) continue;
      clock.textContent = time;
      clock.style.setProperty("--left", left / seconds);
      clock.classList.toggle("short", isShort);
    }
    document.title = `${[status, isYours && time].filter(Boolean).join(" ")} · Red Nines`;
    if (isShort && isYours && warnedOf !== deadline) {
      warnedOf = deadline;
      announce(`${Math.ceil(left)} seconds left.`);
    }
  };
  tick();
  if (deadline) timer = setInterval(tick, 250);
}

function spell(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 48 * 60) return `${Math.round(minutes / 60 / 24)} days`;
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
}
