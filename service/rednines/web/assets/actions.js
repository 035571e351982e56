// What a player can ask of the service in one game.

import { entropy, isOver, turnOf } from "../sdk/rednines.js";
import { takeRematchSeat } from "./arrival.js";
import { goTo } from "./client/address.js";
import { dropToken, keepSeat, keepTicket, remember, sendOnce, ticketFor } from "./client/memory.js";
import { ignoring } from "./client/service.js";
import { occupancyOf } from "./ui/departures.js";
import { confirm } from "./ui/dialogs.js";
import { nameOf } from "./ui/names.js";
import { notify } from "./ui/notices.js";
import { costOfLeaving, costOfRemoving } from "./ui/standing.js";

export function gameActions(session, { client, reopen }) {
  const { ticket, table, draft } = session;
  const { id, token, hostToken } = ticket;

  /** Sends a request, with the host token if there is one, and then reads the player's view. */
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
   * Frees the seat, unless `meaningOfVacating` has changed since the user confirmed (`seen`).
   * `expected_version` guards against removing a player who has only just taken the seat. That
   * can happen only before the game starts, so the version is not sent during play.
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

  function meaningOfVacating(seat) {
    const { game, events } = session;
    return `${game.status} ${game.leaving_ends_game} ${occupancyOf(events, seat)}`;
  }

  /** Plays the chosen cards. Resolves once the turn ends, so a late answer blocks no later turn. */
  function play() {
    const turn = turnOf(table.game);
    return new Promise((resolve, reject) => {
      const unsubscribe = table.subscribe(({ game }) => turnOf(game) === turn || resolve());
      draft.send().then(resolve, reject).finally(unsubscribe);
    });
  }

  return {
    ready,
    play,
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
      const cards = session.solution ?? (hint ? hint.cards : you.suggested);
      session.hints++;
      draft.replace(cards);
      if (!cards.length) notify("The suggestion is to pass.");
    },

    async join(name) {
      if (name !== undefined) remember("name", name);
      // Another tab may have joined the game since this tab was drawn.
      if (!ticketFor(id).token)
        await sendOnce(`games/${id}/seats`, { name, entropy: entropy() }, async (options) => {
          keepSeat(id, (await table.request("POST", "/seats", options)).token);
        });
      reopen();
    },

    async start() {
      if (table.game.you) await ready();
      if (table.game.status === "waiting")
        await manage("POST", "/start").catch(ignoring("game_not_waiting"));
    },

    /**
     * Opens the rematch, after taking the player's seat or getting its token again. With no seat,
     * opens it as a visitor.
     */
    async rematch() {
      const old = table.game;
      const isOn = session.rematch && !isOver(session.rematch);
      if (isOn && ticketFor(old.rematch_id).token) return goTo(old.rematch_id);
      const seated = await takeRematchSeat(session);
      if (!seated) return goTo((await table.refresh()).rematch_id);
      const { game, token } = seated;
      // Whoever asks for a rematch is ready for it.
      if (game.status === "waiting") await markReady(client.table(game.id, { token }));
      goTo(game.id);
    },

    /** For a player who declined this rematch, and has changed their mind. */
    async returnToRematch() {
      if (!(await takeRematchSeat(session.before))) keepTicket(id, { lost: {} });
      reopen();
    },

    async declineRematch() {
      await table.request("DELETE", "/rematch").catch(ignoring("not_found"));
      goTo(null);
    },

    async remove(seat) {
      const seen = meaningOfVacating(seat);
      const text = costOfRemoving(session);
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
      if (!(await confirm("Leave this game?", costOfLeaving(session), "Leave the game"))) return;
      if (hostToken && table.game.hold?.reason === "paused") await manage("POST", "/resume");
      let hasLeft = false;
      session.isLeaving = true;
      try {
        hasLeft = await vacate(seat, seen, token).catch(ignoring("unauthorized", "not_found"));
      } finally {
        session.isLeaving = Boolean(hasLeft);
      }
      if (hasLeft === null) reopen(); // The seat was already lost. Reopening shows why.
      if (!hasLeft) return;
      dropToken(id, token, { reason: "left" });
      keepTicket(id, { isOver: true });
      goTo(null);
    },
  };
}
