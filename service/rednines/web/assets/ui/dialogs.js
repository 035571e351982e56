// Dialogs, one at a time. Each shows notices, whose turn it is, and the clock.

import { all, byId, html } from "./dom.js";

for (const footer of all("dialog footer")) {
  footer.prepend(
    html("p", { class: "notice", role: "status" }),
    html(
      "p",
      { class: "turn" },
      html("span", { class: "whose" }),
      html("span", { class: "clock" }),
    ),
  );
}

const latestAnswer = new Map();

export function closeDialogs(selector = "dialog") {
  for (const dialog of all(selector)) dialog.close();
}

/** Resolves with the value of the button that closed the dialog, or "" if it was dismissed. */
export function ask(id) {
  const dialog = byId(id);
  closeDialogs(`dialog:not(#${id})`);
  // `close` fires late, so settle the previous `ask` now, or it would get this call's answer.
  latestAnswer.get(dialog)?.(dialog.returnValue);
  dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
  dialog.onclick = ({ target }) => {
    const button = target.closest("button[value]");
    if (button) dialog.close(button.value);
  };
  return new Promise((answer) => {
    latestAnswer.set(dialog, answer);
    dialog.onclose = () => {
      if (!dialog.open) answer(dialog.returnValue);
    };
  });
}

export function confirm(title, text, action) {
  byId("confirm-title").textContent = title;
  byId("confirm-text").textContent = text;
  byId("confirm-yes").textContent = action;
  return ask("confirm");
}
