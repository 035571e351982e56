// What a player can ask of the service in one game.

import { goTo } from "./client/address.js";
import { Problem } from "./client/api.js";
import { dropTicket, keepTicket, remember } from "./client/memory.js";
import { entropy } from "./client/random.js";
import { byId } from "./ui/dom.js";
import { ask, toast } from "./ui/shell.js";

export function gameActions({ ticket, request, feed, reopen }) {
  const { id, token, hostToken } = ticket;
  const path = `games/${id}`;
  const post = (tail, options) => request("POST", `${path}/${tail}`, { token, ...options });
  let isBusy = false;

  /** One request at a time, so that a double tap does not play twice. */
  const alone =
    (action) =>
    async (...values) => {
      if (isBusy) return;
      byId("table").setAttribute("aria-busy", (isBusy = true));
      try {
        await action(...values);
      } catch (error) {
        if (error.name === "AbortError") return;
        if (!(error instanceof Problem)) throw error;
        toast(error.code === "stale_version" ? "The game moved on. Look again." : error.message);
        // Opening the game anew finds out what became of it, or of the token.
        if (feed.game) reopen();
      } finally {
        byId("table").setAttribute("aria-busy", (isBusy = false));
      }
    };

  async function submit({ version }, cards, end_turn) {
    const game = await post("plays", { body: { cards, end_turn, expected_version: version } });
    await feed.accept(game);
    return game;
  }

  async function remove(target, credential) {
    ticket.isLeaving = true;
    try {
      await request("DELETE", target, { token: credential });
    } catch (error) {
      // A repeat after a lost answer finds the token dead or the game gone: the work is done.
      if (![401, 404].includes(error.status)) throw error;
    }
    dropTicket(id);
    goTo(null);
  }

  return {
    play: alone((game, cards) => submit(game, cards, true)),

    lay: alone(async (game, laid) => {
      const after = await submit(game, [laid], false);
      const isSpent = after.you.can_end_turn && !after.you.playable.length;
      const isSameTurn = after.version === game.version + 1;
      // Among people, a turn that ended at once would tell them what the player lacks.
      const isAlone = after.seats.filter(({ kind }) => kind === "human").length === 1;
      if (isSpent && isSameTurn && (isAlone || after.options.auto_pass))
        await submit(after, [], true);
    }),

    join: alone(async (name) => {
      remember("name", name);
      const seated = await post("seats", { body: { name, entropy: entropy() } });
      keepTicket(id, { token: seated.token });
      reopen();
    }),

    start: alone(async () => {
      await post("start", { token: hostToken ?? token });
      await feed.refresh(); // The host's answer shows no hand.
    }),

    rematch: alone(async () => {
      const seated = await post("rematch");
      keepTicket(seated.game.id, { token: seated.token, hostToken });
      goTo(seated.game.id);
    }),

    async leave() {
      if (!(await ask("confirm-leave"))) return;
      await alone(remove)(`${path}/seats/${feed.game.you.seat}`, token);
    },

    async cancel() {
      if (await ask("confirm-cancel")) await alone(remove)(path, hostToken);
    },
  };
}
