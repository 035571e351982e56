// What a player can ask of the service in one game.

import { entropy } from "../sdk/rednines.js";
import { goTo } from "./client/address.js";
import { dropTicket, keepTicket, remember, sendOnce, ticketFor } from "./client/memory.js";
import { ignoring } from "./client/service.js";
import { confirm } from "./ui/dialogs.js";
import { who } from "./ui/names.js";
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

  return {
    ready,
    play: () => draft.send(),
    pause: () => manage("POST", "/pause"),
    resume: () => manage("POST", "/resume"),
    markAway: (seat) => manage("POST", "/seats/{seat}/away", { path: { seat } }),
    markBack: (seat) => manage("POST", "/seats/{seat}/back", { path: { seat } }),
    update: (body) => manage("PATCH", "", { body }),

    async hint() {
      const { turn } = draft;
      const { options, you } = table.game;
      const hint = options.hints && (await table.request("GET", "/hint"));
      if (turn !== draft.turn) return;
      const cards = hint ? hint.cards : you.suggested;
      draft.replace(cards);
      if (!cards.length) notify("The suggestion is to pass.");
    },

    async join(name) {
      if (name !== undefined) remember("name", name);
      // Another tab may have joined since this one was drawn.
      if (!ticketFor(id).token)
        await sendOnce(`games/${id}/seats`, { name, entropy: entropy() }, async (options) => {
          const seated = await table.request("POST", "/seats", options);
          keepTicket(id, { token: seated.token, seat: seated.seat });
        });
      reopen();
    },

    async start() {
      if (table.game.you) await ready();
      if (table.game.status === "waiting")
        await manage("POST", "/start").catch(ignoring("game_not_waiting"));
    },

    async rematch() {
      const { game, token: next, seat } = await table.request("POST", "/rematch");
      keepTicket(game.id, { token: next, seat, hostToken, hadHost: session.hasHost });
      // Whoever asks for a rematch is ready for it.
      if (game.status === "waiting") await markReady(client.table(game.id, { token: next }));
      goTo(game.id);
    },

    async declineRematch() {
      await table.request("DELETE", "/rematch").catch(ignoring(404));
      goTo(null);
    },

    async remove(seat) {
      const text = session.isWaiting
        ? "Their seat becomes open. To keep them out, close the table to newcomers."
        : "A bot takes over their hand, and they cannot come back.";
      if (await confirm(`Remove ${who(table.game, seat)}?`, text, "Remove"))
        await manage("DELETE", "/seats/{seat}", { path: { seat } });
    },

    async abort() {
      const [title, text, action] = session.isWaiting
        ? ["Cancel this game?", "Everyone at the table is told.", "Cancel the game"]
        : ["End this game?", "It stops for everyone, with no winner.", "End the game"];
      if (await confirm(title, text, action)) await manage("POST", "/abort");
    },

    async leave() {
      const text = session.isWaiting
        ? "You give up your seat. The others can start without you."
        : "A bot takes over your hand, and you cannot come back.";
      if (!(await confirm("Leave this game?", text, "Leave the game"))) return;
      if (hostToken && table.game.hold?.reason === "paused") await manage("POST", "/resume");
      session.isLeaving = true;
      try {
        const path = { seat: table.game.you.seat };
        await table.request("DELETE", "/seats/{seat}", { path }).catch(ignoring(401, 404));
      } catch (error) {
        session.isLeaving = false;
        throw error;
      }
      dropTicket(id);
      goTo(null);
    },
  };
}
