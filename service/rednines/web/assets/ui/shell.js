// What surrounds every screen: switching between them, dialogs, messages and announcements.

import { byId, html } from "./dom.js";

const LINES_KEPT = 40;
let toastTimer;

export function showScreen(name) {
  const before = document.body.dataset.screen;
  if (before === name) return;
  document.body.dataset.screen = name;
  for (const screen of document.querySelectorAll("main > section")) {
    screen.hidden = screen.id !== name;
  }
  for (const dialog of document.querySelectorAll("dialog:not(#rules)")) dialog.close();
  scrollTo(0, 0);
  byId(name).querySelector("h1").focus({ preventScroll: true });
}

export function showNotice(title, text) {
  byId("notice-title").textContent = title;
  byId("notice-text").textContent = text;
  showScreen("notice");
}

export function setTitle(text) {
  document.title = text ? `${text} · Red Nines` : "Red Nines";
}

export function announce(text) {
  const log = byId("log");
  log.append(html("p", {}, text));
  if (log.children.length > LINES_KEPT) log.firstChild.remove();
}

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), 7000);
}

export function showLink(isUp) {
  const text = isUp ? "" : "Reconnecting…";
  if (byId("link").textContent !== text) byId("link").textContent = text;
}

/** Resolves with the value of the button that closed the dialog, or "" if it was dismissed. */
export function ask(id) {
  const dialog = byId(id);
  dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
  dialog.onclick = ({ target }) => {
    const button = target.closest("button[value]");
    if (button) dialog.close(button.value);
  };
  // A `close` event comes late, so one may be left over from the dialog's last use.
  return new Promise((answer) => {
    dialog.onclose = () => dialog.open || answer(dialog.returnValue);
  });
}
