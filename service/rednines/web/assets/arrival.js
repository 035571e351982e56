// Finds this browser's seat as a game opens: from a private link (a URL that contains the player's
// tokens) or, for a rematch, from the previous game.

import { keepSeat, keepTicket, relativesOf, ticketFor } from "./client/memory.js";
import { ignoring } from "./client/service.js";
import { confirm } from "./ui/dialogs.js";
import { nameOf } from "./ui/names.js";

/** Stores a private link's tokens, after a test, so that no bad token replaces a good one. */
export async function takeUpLink(id, client) {
  const { link, token: held } = ticketFor(id);
  if (!link) return;
  let lost;
  const viewWith = async (token) => {
    try {
      return token && (await client.table(id, { token }).request("GET", ""));
    } catch (error) {
      if (token === link.token) lost = error.params;
      return ignoring("unauthorized", "not_found")(error);
    }
  };
  const [offered, own, asHost] = await Promise.all(
    [link.token, held !== link.token && held, link.hostToken].map(viewWith),
  );
  const isWanted = !offered || !own?.you || (await agreesToChange(own, offered));
  // A host who has left is no longer the host, even if their old link has the host token.
  const isHost = asHost && !asHost.you && lost?.reason !== "left";
  if (isWanted && isHost) keepTicket(id, { hostToken: link.hostToken });
  if (isWanted && offered) keepSeat(id, link.token);
  if (lost && !held) keepTicket(id, { lost });
  keepTicket(id, { link: undefined });
}

/** Asks before changing seats: a browser keeps one token per game, and the old token is lost. */
function agreesToChange(own, offered) {
  const [old, next] = [own, offered].map((game) => nameOf(game, game.you?.seat ?? own.you.seat));
  const text = `This browser plays as ${old}, and the link is for ${next}. If you change, this browser can no longer play as ${old}.`;
  return confirm("Change seats?", text, "Change seats");
}

/**
 * If `id` is the rematch of a game that this browser played in, returns `{table, game, rematch}`:
 * that earlier game's table and view, and a summary of the rematch. Otherwise returns null. It asks
 * the earlier games, because a private rematch shows a visitor nothing.
 */
export async function gameBefore(id, client) {
  for (const ticket of relativesOf(id).filter(({ token }) => token)) {
    const table = client.table(ticket.id, { token: ticket.token });
    const ifNone = ignoring("unauthorized", "not_found");
    const rematch = await table.request("GET", "/rematch").catch(ifNone);
    if (rematch?.id === id) return { table, rematch, game: await table.request("GET", "") };
  }
  return null;
}

/** Takes the player's seat in the rematch, or gets its token again. Null if they have no seat. */
export async function takeRematchSeat({ table, game }) {
  const noSeat = ignoring("game_full", "game_not_waiting", "already_seated", "unauthorized");
  const seated = await table.request("POST", "/rematch").catch(noSeat);
  if (seated) {
    const names = game.seats.map(({ seat }) => nameOf(game, seat));
    keepSeat(seated.game.id, seated.token);
    keepTicket(seated.game.id, { hostToken: ticketFor(game.id).hostToken, names });
  }
  return seated;
}
