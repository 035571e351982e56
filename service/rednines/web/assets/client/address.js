// The page's address. All of it is in the fragment, which a browser sends to no server.

export const addressOf = (id) => `#game=${id}`;

export const replayOf = (id) => `${addressOf(id)}&replay`;

export const lessonAt = (number) => `#lesson=${number}`;

/** An invitation holds the game's id and nothing else, so it is safe to share. */
export const invitationTo = (id) => new URL(`play${addressOf(id)}`, location.href).href;

export function goTo(id) {
  location.hash = id ? addressOf(id) : "";
}

/** What the address names. A seat token is taken out of it as it is read. */
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  // A link that was pasted into a sentence often ends in a full stop, a bracket or a space.
  const word = (name) => fields.get(name)?.match(/[\w-]+/)?.[0];
  const has = (name) => [...fields.keys()].some((key) => key.startsWith(name));
  const id = word("game")?.toLowerCase();
  const token = word("token");
  if (fields.has("token")) history.replaceState(null, "", id ? addressOf(id) : "#");
  const lesson = Number(word("lesson"));
  return { id, token, lesson, isReplay: has("replay"), isRules: has("rules") };
}
