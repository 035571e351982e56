// What surrounds every screen: switching between them, the tab's title, and the focus.

import { stopClock } from "./clock.js";
import { closeDialogs } from "./dialogs.js";
import { all, byId } from "./dom.js";
import { notify, setMoment, showReach } from "./notices.js";

/** The old screen stays in sight until the next is ready, but it takes no more input. */
export function leaveScreen() {
  closeDialogs("dialog:not(#rules)");
  stopClock();
  showReach(true);
  for (const place of all("dialog .terms")) place.textContent = "";
  for (const screen of all("main > section")) screen.inert = true;
}

export function showScreen(name, title) {
  if (name !== "table") {
    stopClock();
    document.title = title ? `${title} · Red Nines` : "Red Nines";
  }
  if (document.body.dataset.screen === name && !byId(name).inert) return;
  document.body.dataset.screen = name;
  for (const screen of all("main > section")) screen.hidden = screen.inert = screen.id !== name;
  // What the last screen drew is not kept: its buttons would act on the wrong game.
  for (const part of all("[data-drawn]")) part.replaceChildren();
  closeDialogs("dialog:not(#rules)");
  notify("");
  setMoment(name);
  scrollTo(0, 0);
  byId(name).querySelector("h1").focus({ preventScroll: true });
}

export function showMessage(title, text) {
  byId("message-title").textContent = title;
  byId("message-text").textContent = text;
  showScreen("message", title);
}

/** Moves the focus to the hand or the heading, if the focused control has disappeared. */
export function keepFocus() {
  const focused = document.activeElement;
  if (focused === document.body || !focused.offsetWidth) focusHome();
}

function focusHome() {
  const front = all("dialog[open]")[0] ?? byId(document.body.dataset.screen);
  const home = front?.querySelector("#hand [tabindex='0']") ?? front?.querySelector("h1, h2");
  home?.focus({ preventScroll: true });
}

// A closed dialog restores the earlier focus. If that was the heading, move it on to the hand.
addEventListener(
  "close",
  () => (document.activeElement.matches("h1") ? focusHome() : keepFocus()),
  true,
);
