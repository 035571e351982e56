// Opens what the page's URL names: a game, its replay, a lesson, or the start screen.

import { takeUpLink } from "./arrival.js";
import { readAddress } from "./client/address.js";
import { keepTicket } from "./client/memory.js";
import { connect } from "./client/service.js";
import { openGame } from "./game.js";
import { offerLessons, openLesson } from "./lessons.js";
import { openReplay } from "./screens/replay.js";
import { openStart } from "./screens/start.js";
import { onPress } from "./ui/controls.js";
import { ask } from "./ui/dialogs.js";
import "./ui/fan.js";
import { showReach } from "./ui/notices.js";
import { leaveScreen, showMessage } from "./ui/shell.js";
import "./ui/taps.js";

let current;

async function open() {
  current?.abort();
  current = new AbortController();
  const { signal } = current;
  const page = { client: connect(signal, showReach), signal, reopen: open };
  const { id, link, lesson, isReplay, isRules } = readAddress();
  if (id && link) keepTicket(id, { link });
  leaveScreen();
  document.body.classList.toggle("in-lesson", Boolean(lesson));
  if (isRules) ask("rules");
  try {
    if (lesson) return await openLesson(lesson, page);
    await offerLessons(page.client);
    if (id) await takeUpLink(id, page.client);
    if (signal.aborted) return;
    await (!id ? openStart(page) : isReplay ? openReplay(id, page) : openGame(id, page));
  } catch (error) {
    if (signal.aborted) return;
    showMessage("Something went wrong", `${error.message} Reload the page to try again.`);
    throw error;
  }
}

onPress("show-rules", () => ask("rules"));
addEventListener("hashchange", open);
open();
