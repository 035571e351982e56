// "Continue on another device": the private link that carries this browser's tokens.

import { privateLinkTo } from "../client/address.js";
import { copy, offer, onPress } from "../ui/controls.js";
import { ask } from "../ui/dialogs.js";
import { byId, setText } from "../ui/dom.js";

/** Makes the button with this id show the link, if the viewer has a seat or is the host. */
export function offerOtherDevice(id, { ticket, token }) {
  offer(id, token && (() => showLink(ticket)));
}

async function showLink(ticket) {
  const field = byId("private-link");
  const powers = [
    ticket.token && "see your cards and play as you",
    ticket.hostToken && "act as the host",
  ];
  setText(byId("device-risk"), `Anyone who has it can ${powers.filter(Boolean).join(", and ")}.`);
  field.value = privateLinkTo(ticket);
  onPress("copy-private-link", () => copy(field, "Your private link is copied. Do not share it."));
  await ask("device");
  field.value = "";
}
