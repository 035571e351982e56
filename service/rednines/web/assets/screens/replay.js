// A game that is over, step by step and with every hand shown, from its record.

import { addressOf } from "../client/address.js";
import { recall, remember, ticketFor } from "../client/memory.js";
import { rankOf } from "../client/ranks.js";
import { chip, laidCard } from "../ui/cards.js";
import { onPress, setEnabled } from "../ui/controls.js";
import { byId, html } from "../ui/dom.js";
import { entriesOf, lineOf } from "../ui/history.js";
import { nameTag } from "../ui/names.js";
import { outcome } from "../ui/outcome.js";
import { roundScoring, standings } from "../ui/scores.js";
import { showMessage, showScreen } from "../ui/shell.js";

const CARDS_SHOWN = 7;
const NO_RECORD = {
  game_not_over: "The hands are shown when the game is over.",
  game_sealed: "The hands of this game are sealed.",
  unauthorized: "Only its players can see this game.",
  not_found: "The game was deleted, it has expired, or the link is wrong.",
};

export async function openReplay(id, { client }) {
  let record;
  try {
    record = await client.table(id, { token: ticketFor(id).token }).request("GET", "/record");
  } catch (error) {
    if (!NO_RECORD[error.code]) throw error;
    return showMessage("There is no replay", NO_RECORD[error.code]);
  }
  const steps = stepsOf(record);
  if (!steps.length) return showMessage("There is no replay", "No cards were dealt in this game.");

  const [slider, rounds] = [byId("replay-step"), byId("replay-round")];
  const show = (index) => {
    slider.value = index; // The slider keeps it in range.
    const at = slider.valueAsNumber;
    rounds.value = steps[at].round;
    setEnabled(byId("replay-back"), at > 0);
    setEnabled(byId("replay-next"), at < steps.length - 1);
    drawStep(record, steps[at]);
    remember("replay", { id, at });
  };
  showScreen("replay", "Replay");
  slider.max = steps.length - 1;
  slider.oninput = () => show(slider.valueAsNumber);
  rounds.replaceChildren(
    ...[...new Set(steps.map(({ round }) => round))].map((value) =>
      html("option", { value }, `Round ${value}`),
    ),
  );
  rounds.onchange = () => show(steps.findIndex(({ round }) => round === Number(rounds.value)));
  onPress("replay-back", () => show(slider.valueAsNumber - 1));
  onPress("replay-next", () => show(slider.valueAsNumber + 1));
  byId("replay-done").href = addressOf(id);
  const last = recall("replay");
  show(last?.id === id ? last.at : 0);
}

/** `{entry, round, hands, pile}` after each entry of the history, from the first deal to the end. */
function stepsOf({ deals, position, events }) {
  const steps = [];
  let round, hands, pile;
  for (const entry of entriesOf(events)) {
    if (entry.type === "round_started") {
      round = entry.round;
      const isDealt = deals[round - 1].length > 0;
      const given = isDealt ? deals[round - 1] : position.seats.map(({ hand }) => hand);
      hands = given.map((hand) => [...hand].sort((a, b) => rankOf(a) - rankOf(b)));
      pile = isDealt ? [] : position.pile.slice(-CARDS_SHOWN);
    } else if (entry.cards) {
      const hand = [...hands[entry.seat]];
      for (const { card } of entry.cards) hand.splice(hand.indexOf(card), 1);
      hands = hands.map((held, seat) => (seat === entry.seat ? hand : held));
      pile = [...pile, ...entry.cards].slice(-CARDS_SHOWN);
    }
    if (round) steps.push({ entry, round, hands, pile });
  }
  return round ? [...steps, { entry: { type: "end" }, round, hands, pile }] : [];
}

/** Returns a step's line of text, and any scores to show in place of the hands. */
function tell({ game, events }, entry) {
  if (entry.type === "round_started") return { line: "The cards are dealt." };
  if (entry.type === "end") {
    const [title, ...notes] = outcome(game, events);
    return { line: `${title}.`, scores: [html("p", {}, notes.join(" ")), standings(game, events)] };
  }
  const { result } = entry;
  const scores = result && [
    ...roundScoring(game, events, result),
    html("h2", {}, `Totals after round ${result.number}`),
    standings(game, events, result.number),
  ];
  return { line: lineOf(entry, game), scores };
}

function drawStep(record, { entry, hands, pile }) {
  const { game } = record;
  const { line, scores } = tell(record, entry);
  byId("replay-line").replaceChildren(html("span", {}, line));
  byId("replay-scores").replaceChildren(...(scores ?? []));
  byId("replay-hands").hidden = Boolean(scores);
  byId("replay-pile").replaceChildren(...pile.map(laidCard));
  byId("replay-hands").replaceChildren(
    ...hands.map((hand, seat) =>
      html(
        "li",
        { "aria-current": seat === entry.seat },
        nameTag(game, seat),
        html(
          "div",
          { class: "chips" },
          hand.length ? hand.map((card) => chip({ card })) : "Went out",
        ),
      ),
    ),
  );
}
