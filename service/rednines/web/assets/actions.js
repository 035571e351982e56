// What a player can ask of the service in one game.

import { entropy, isOver } from "../sdk/rednines.js";
import { goTo } from "./client/address.js";
import { dropTicket, keepTicket, remember, sendOnce, ticketFor } from "./client/memory.js";
import { ignoring } from "./client/service.js";
import { occupancyOf } from "./ui/departures.js";
import { confirm } from "./ui/dialogs.js";
import { nameOf } from "./ui/names.js";
import { notify } from "./ui/notices.js";

export function gameActions(session, { client, reopen }) {
  const { ticket, table, draft } = session;
  const { id, token, hostToken } = ticket;

  /** As the host, if this is the host. That answer shows no hand, so the view is read again. */
  async function manage(method, route, options) {
    await table.request(method, route, { token: hostToken ?? token, ...options });
    await table.refresh();
  }

  const markReady = (at) => at.request("POST", "/ready", { body: { entropy: entropy() } });

  async function ready() {
    await markReady(table);
    await table.refresh();
  }

  /**
   * Frees the seat, unless that no longer means what `seen` did. Only before the start can a seat
   * change hands, so only then does a moved version matter.
   */
  async function vacate(seat, seen, by) {
    while (meaningOfVacating(seat) === seen) {
      const query = { expected_version: session.isWaiting ? table.game.version : undefined };
      try {
        await table.request("DELETE", "/seats/{seat}", { token: by, path: { seat }, query });
        return true;
      } catch (error) {
        ignoring("stale_version")(error);
        await table.refresh();
      }
    }
    notify("The table has changed meanwhile, so nothing was done.", { isNews: true });
    return false;
  }

  const meaningOfVacating = (seat) => `${table.game.status} ${occupancyOf(table.events, seat)}`;

  return {
    ready,
    play: () => draft.send(),
    pause: () => manage("POST", "/pause"),
    resume: () => manage("POST", "/resume"),
    markAway: (seat) => manage("POST", "/seats/{seat}/away", { path: { seat } }),
    markBack: (seat) => manage("POST", "/seats/{seat}/back", { path: { seat } }),
    update: (body) => manage("PATCH", "", { body }),

    async hint() {
      const { turn, steps } = draft;
      const { options, you } = table.game;
      const hint = options.hints && (await table.request("GET", "/hint"));
      if (turn !== draft.turn || steps !== draft.steps || draft.isSending) return;
      const cards = hint ? hint.cards : you.suggested;
      session.hints++;
      draft.replace(cards);
      if (!cards.length) notify("The suggestion is to pass.");
    },

    async join(name) {
      if (name !== undefined) remember("name", name);
      // Another tab may have joined since this one was drawn.
      if (!ticketFor(id).token)
        await sendOnce(`games/${id}/seats`, { name, entropy: entropy() }, async (options) => {
          keepSeat(await table.request("POST", "/seats", options));
        });
      reopen();
    },

    async start() {
      if (table.game.you) await ready();
      if (table.game.status === "waiting")
        await manage("POST", "/start").catch(ignoring("game_not_waiting"));
    },

    /** Takes the player's seat, or gets its token again. With no seat to have, they only visit. */
    async rematch() {
      const old = table.game;
      const isOn = session.rematch && !isOver(session.rematch);
      if (isOn && ticketFor(old.rematch_id).token) return goTo(old.rematch_id);
      const refusals = ignoring("game_full", "game_not_waiting", "already_seated");
      const seated = await table.request("POST", "/rematch").catch(refusals);
      if (!seated) return goTo((await table.refresh()).rematch_id);
      const { game, token } = seated;
      keepSeat(seated, { hostToken, names: old.seats.map(({ seat }) => nameOf(old, seat)) });
      // Whoever asks for a rematch is ready for it.
      if (game.status === "waiting") await markReady(client.table(game.id, { token }));
      goTo(game.id);
    },

    async declineRematch() {
      await table.request("DELETE", "/rematch").catch(ignoring("not_found"));
      goTo(null);
    },

    async remove(seat) {
      const seen = meaningOfVacating(seat);
      const text = session.isWaiting
        ? "Their seat becomes open. To keep them out, close the table to newcomers."
        : "A bot takes over their hand. They forfeit, and cannot come back.";
      if (!(await confirm(`Remove ${nameOf(table.game, seat)}?`, text, "Remove"))) return;
      if (await vacate(seat, seen, hostToken)) await table.refresh();
    },

    async abort() {
      const [title, text, action] = session.isWaiting
        ? ["Cancel this game?", "Everyone at the table is told.", "Cancel the game"]
        : ["End this game?", "It stops for everyone, with no winner.", "End the game"];
      if (await confirm(title, text, action)) await manage("POST", "/abort");
    },

    async leave() {
      const { seat } = table.game.you;
      const seen = meaningOfVacating(seat);
      if (!(await confirm("Leave this game?", effectOfLeaving(session), "Leave the game"))) return;
      if (hostToken && table.game.hold?.reason === "paused") await manage("POST", "/resume");
      session.isLeaving = true;
      let hasLeft = false;
      try {
        const ifAlreadyOut = ignoring("unauthorized", "not_found");
        hasLeft = (await vacate(seat, seen, token).catch(ifAlreadyOut)) ?? true;
      } finally {
        session.isLeaving = hasLeft;
      }
      if (!hasLeft) return;
      dropTicket(id);
      goTo(null);
    },
  };
}

function keepSeat({ game, token, seat }, fields) {
  keepTicket(game.id, { token, seat, seatedAt: game.version, ...fields });
}

function effectOfLeaving({ game, isWaiting, isHost }) {
  const isAlone = game.seats.filter(({ kind }) => kind === "human").length === 1;
  if (isWaiting)
    return isHost
      ? "You give up your seat, and the table stays open with no host. Any player can then start it. To call it off, choose “Cancel game” instead."
      : "You give up your seat. The others can start without you.";
  if (isAlone) return "You are the last player, so the game ends with no winner.";
  const effect = "A bot takes over your hand. You forfeit, and cannot come back.";
  return isHost
    ? `${effect} The others play on with no host, so nobody can pause or end the game.`
    : effect;
}
