// Opens what the address names: a game, or the start screen.

import { gameInAddress } from "./client/address.js";
import { connect } from "./client/api.js";
import { recall, remember } from "./client/memory.js";
import { openGame } from "./game.js";
import { openStart } from "./screens/start.js";
import { byId, onPress } from "./ui/dom.js";
import "./ui/fan.js";
import { ask, setTitle, showLink, showNotice } from "./ui/shell.js";

let visit;

function endVisit() {
  visit?.abort();
  byId("leave").hidden = true;
  showLink(true);
  setTitle("");
}

function fail(title, text) {
  endVisit();
  showNotice(title, text);
}

async function open() {
  endVisit();
  visit = new AbortController();
  const { signal } = visit;
  const request = connect(signal, showLink);
  const id = gameInAddress();
  try {
    await (id ? openGame(id, { request, signal, reopen: open, fail }) : openStart(request));
  } catch (error) {
    if (signal.aborted) return;
    fail("Something went wrong", `${error.message} Reload the page to try again.`);
    throw error;
  }
}

const pace = byId("pace");
pace.value = recall("pace") ?? pace.value;
pace.onchange = () => remember("pace", pace.value);
onPress("show-rules", () => ask("rules"));
addEventListener("hashchange", open);
open();
