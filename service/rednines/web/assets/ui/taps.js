// Keeps a double tap or a repeated key from pressing something that the player never chose.
//
// A control ignores presses for a moment after it comes into sight, moves or changes its meaning.
// Its meaning is its text, unless it names one in `data-does`.

const SETTLE_MS = 450;
const MOVE_PX = 12;
const CONTROLS = "button, a, summary, select, label";

const seen = new WeakMap();
let pressedAt = null;

/** The centre of a control in the layout, ignoring scrolling and animation. */
function placeOf(control) {
  let [x, y] = [control.offsetWidth / 2, control.offsetHeight / 2];
  for (let node = control; node; node = node.offsetParent) {
    x += node.offsetLeft;
    y += node.offsetTop;
  }
  return { x, y };
}

function survey() {
  const front = document.querySelector("dialog[open]") ?? document.body;
  for (const control of document.querySelectorAll(CONTROLS)) {
    if (document.hidden || !front.contains(control) || !control.offsetWidth) {
      seen.delete(control);
      continue;
    }
    const { x, y } = placeOf(control);
    const meaning = control.dataset.does ?? control.textContent;
    const before = seen.get(control);
    if (before?.meaning !== meaning || Math.hypot(x - before.x, y - before.y) > MOVE_PX)
      seen.set(control, { x, y, meaning, since: performance.now() });
  }
}

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

/**
 * Blocks a click on a control that has only just changed. What counts is the moment when the finger
 * or key went down. A screen reader sends no such event, so the moment of its click is used.
 */
function refuseEarly(event) {
  const control = event.target.closest(CONTROLS);
  const shownFor = (pressedAt ?? event.timeStamp) - (seen.get(control)?.since ?? Infinity);
  pressedAt = null;
  if (control && shownFor < SETTLE_MS) swallow(event);
}

function noteKey(event) {
  if (event.key === "Enter" && event.repeat) swallow(event);
  if (["Enter", " "].includes(event.key) && !event.repeat) pressedAt = event.timeStamp;
}

const everything = { subtree: true, childList: true, attributes: true };
new MutationObserver(survey).observe(document.body, everything);
addEventListener("resize", survey);
document.addEventListener("visibilitychange", survey);
addEventListener("pointerdown", (event) => (pressedAt = event.timeStamp), true);
addEventListener("keydown", noteKey, true);
addEventListener("click", refuseEarly, true);
survey();
