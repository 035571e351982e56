// The JavaScript SDK of Red Nines. This is the one module to import.
//
// It needs only `fetch`, `AbortController` and timers. React Native has little more, so the SDK
// checks that any other API exists before using it.

export { Client } from "./client.js";
export { Draft } from "./draft.js";
export { Problem } from "./problem.js";
export { entropy, newKey } from "./random.js";
export { Table } from "./table.js";
export { isOver, mayPlay, turnOf } from "./views.js";
export { sleep } from "./waiting.js";

/** @typedef {import("./contract.js").components["schemas"]} Schemas */
/** @typedef {Schemas["Game"]} Game */
/** @typedef {Schemas["GameEvent"]} GameEvent */
/** @typedef {Schemas["CardToLay"]} CardToLay */
/** @typedef {Schemas["LaidCard"]} LaidCard */
/** @typedef {import("./problem.js").ProblemCode} ProblemCode */
/** @typedef {import("./requests.js").Settings} Settings */
/** @typedef {import("./table.js").TableSettings} TableSettings */
/** @typedef {import("./table.js").Snapshot} Snapshot */
/** @typedef {import("./draft.js").DraftSnapshot} DraftSnapshot */
/** @typedef {import("./draft.js").Step} Step */
