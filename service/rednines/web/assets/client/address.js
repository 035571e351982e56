// The page's URLs. All routing is in the fragment, which a browser sends to no server.

export const addressOf = (id) => `#game=${id}`;

export const replayOf = (id) => `${addressOf(id)}&replay`;

export const lessonAt = (number) => `#lesson=${number}`;

/** An invitation contains the game's id and nothing else, so it is safe to share. */
export const invitationTo = (id) => new URL(`play${addressOf(id)}`, location.href).href;

/** A private link contains the player's tokens, so it must not be shared. */
export const privateLinkTo = ({ id, token, hostToken }) =>
  invitationTo(id) + (token ? `&token=${token}` : "") + (hostToken ? `&host=${hostToken}` : "");

export function goTo(id) {
  location.hash = id ? addressOf(id) : "";
}

/** Parses the URL's fragment, and removes any tokens from the address bar. */
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  // A link that was pasted into a sentence often ends in a full stop, a bracket or a space.
  const word = (name) => fields.get(name)?.match(/[\w-]+/)?.[0];
  const has = (name) => [...fields.keys()].some((key) => key.startsWith(name));
  const id = word("game")?.toLowerCase();
  const [token, hostToken] = [word("token"), word("host")];
  const link = (token || hostToken) && { token, hostToken };
  if (fields.has("token") || fields.has("host"))
    history.replaceState(null, "", id ? addressOf(id) : "#");
  const lesson = Number(word("lesson"));
  return { id, link, lesson, isReplay: has("replay"), isRules: has("rules") };
}
