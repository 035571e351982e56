// Lets a test say how quickly its player acts, in place of waiting. It runs before the page's code.
//
// Before each press, the page's clock skips `haste.look` ms, as if the player had looked first.
// With `haste.after` set, a press comes that many ms after the one before, however slow the test
// is. A notice stays until the page replaces it, so that no test has to read it in time. The cards
// that won a round disappear at once, unless `haste.lingers` keeps them until `haste.endFinale()`.

window.haste = { look: 500, after: null, skipped: 0, pressedAt: 0, lingers: false };

const realNow = performance.now.bind(performance);
performance.now = () => realNow() + haste.skipped;
// If only one of the two clocks skipped, the SDK would take that for a device that has slept.
const realDate = Date.now;
Date.now = () => realDate() + haste.skipped;
Object.defineProperty(Event.prototype, "timeStamp", { get: () => haste.pressedAt });

const realSetTimeout = setTimeout;
window.setTimeout = (action, ...rest) => {
  if (action?.name === "notify") return 0;
  if (action?.name !== "endFinale") return realSetTimeout(action, ...rest);
  haste.endFinale = action;
  return haste.lingers ? 0 : realSetTimeout(action);
};

for (const type of ["pointerdown", "keydown"])
  addEventListener(
    type,
    () => {
      if (haste.after === null) haste.skipped += haste.look;
      haste.pressedAt = haste.after === null ? performance.now() : haste.pressedAt + haste.after;
    },
    true,
  );
