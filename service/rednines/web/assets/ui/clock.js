// Counts down to the turn's deadline. The service, not this page, acts when it passes.

import { now } from "../client/api.js";
import { byId } from "./dom.js";
import { announce } from "./shell.js";

const WARNING_SECONDS = 10;
let timer, warnedOf;

export function stopClock() {
  clearInterval(timer);
  byId("clock").hidden = true;
}

export function renderClock({ round, you, options }) {
  stopClock();
  if (!round.deadline) return;
  const clock = byId("clock");
  const tick = () => {
    const left = Math.min(
      Math.max(0, Date.parse(round.deadline) - now()) / 1000,
      options.turn_seconds,
    );
    const isShort = left <= Math.min(WARNING_SECONDS, options.turn_seconds / 2);
    clock.textContent = spell(Math.ceil(left));
    clock.style.setProperty("--left", left / options.turn_seconds);
    clock.classList.toggle("short", isShort);
    if (isShort && round.turn === you?.seat && warnedOf !== round.deadline) {
      warnedOf = round.deadline;
      announce(`${Math.ceil(left)} seconds left.`);
    }
  };
  tick();
  clock.hidden = false;
  timer = setInterval(tick, 250);
}

function spell(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
}
