// Buttons that ask something of the service.

import { Problem } from "../../sdk/rednines.js";
import { byId, html } from "./dom.js";
import { notify } from "./notices.js";
import { refusal } from "./words.js";

/** Unlike `disabled`, this lets a button keep the focus. */
export const setEnabled = (button, isEnabled) => button.setAttribute("aria-disabled", !isEnabled);

export const isEnabled = (button) => button.getAttribute("aria-disabled") !== "true";

/** Runs `action`, and shows any refusal. Meanwhile the control looks busy and ignores presses. */
export async function perform(control, action) {
  if (!isEnabled(control) || control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", true);
  try {
    await action();
  } catch (error) {
    if (error instanceof Problem) notify(refusal(error));
    else if (error.name !== "AbortError") throw error;
  } finally {
    control.removeAttribute("aria-busy");
  }
}

export function onPress(id, action) {
  byId(id).onclick = () => perform(byId(id), action);
}

/** Shows the button with this id if it has an action, and gives it `label` if there is one. */
export function offer(id, action, label) {
  byId(id).hidden = !action;
  if (label) byId(id).textContent = label;
  onPress(id, action);
}

/** Puts a field's text on the clipboard, and then shows `done`. */
export async function copy(field, done) {
  try {
    await navigator.clipboard.writeText(field.value);
    notify(done);
  } catch {
    // A plain-http origin has no clipboard API.
    field.select();
    notify(document.execCommand("copy") ? done : "Copy the selected link.");
  }
}

export function button(label, action, attributes = {}) {
  const node = html("button", { ...attributes, onclick: () => perform(node, action) }, label);
  return node;
}
