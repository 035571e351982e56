// The tutorial. A lesson is one turn of a real game that starts from preset cards (`position`).

import { isOver } from "../sdk/rednines.js";
import { lessonAt } from "./client/address.js";
import { isNewcomer, stopOfferingLessons } from "./client/memory.js";
import { isRedNine } from "./client/ranks.js";
import { ignoring } from "./client/service.js";
import { drawTable } from "./screens/table.js";
import { Session } from "./session.js";
import { laidCard } from "./ui/cards.js";
import { offer } from "./ui/controls.js";
import { all, byId, setText } from "./ui/dom.js";
import { roundScoring } from "./ui/scores.js";
import { showMessage, showScreen } from "./ui/shell.js";

// The service refuses a turn that breaks a rule, so `isDone` checks only the player's free choices.
const LESSONS = [
  {
    title: "A run",
    pile: "3D 4C",
    hand: "5S 6H 7C JD KS",
    solution: "5S 6H 7C",
    task: "The pile climbs one rank at a time, in any suit. Tap your five, six and seven, then press Play.",
    moral: "You lay cards for as long as you hold the next rank. If you do not hold it, you pass.",
  },
  {
    title: "A set",
    pile: "",
    hand: "3S 3H 3C 8D QS",
    solution: "3S 3H 3C",
    task: "You open the round, so you may lay several cards of one rank. Lay all your threes.",
    isDone: (cards) => cards.length === 3,
    moral: "Only the first cards of a round can be a set. It is a quick way to shed cards.",
  },
  {
    title: "A king",
    pile: "TC JD",
    hand: "AC 5H 8S QS KH",
    solution: "QS KH AC",
    task: "A king ends the run, and you lead again at once. Lay your queen and king, then any card.",
    moral: "A new lead is a chance to be rid of a costly card. An ace costs 20, the most of all.",
  },
  {
    title: "A red nine",
    pile: "4D 5C",
    hand: "7S 8C 9H QD KS",
    solution: "9H 7S 8C",
    task: "A red nine can be any rank. You have no six, so lay your red nine as one, and go on.",
    isDone: (cards) => cards.length > 0,
    moral: "You may also keep a red nine for later. If you are caught with it, your score doubles.",
  },
  {
    title: "Going out",
    pile: "8D 9C",
    hand: "TS JH 9D",
    solution: "TS JH 9D",
    task: "Lay your last card to end the round. Go out with the red nine last.",
    isDone: (cards) => cards.length === 3 && isRedNine(cards[2].card),
    moral: "What the others still hold counts against them. That is the whole game.",
  },
];
const OTHER_HANDS = ["AS 2H", "2C 6D", "4S KC"];

const cardsIn = (text) => text.match(/\w\w/g) ?? [];

/** A lesson is a game created without an API key, which some services do not allow. */
const hasLessons = async (client) => (await client.request("GET", "/v1/service")).anonymous_games;

export async function offerLessons(client) {
  const isOffered = isNewcomer() && (await hasLessons(client).catch(ignoring(429)));
  document.body.classList.toggle("newcomer", Boolean(isOffered));
}

for (const button of all(".lessons-offer button"))
  button.onclick = () => {
    stopOfferingLessons();
    document.body.classList.remove("newcomer");
  };

export async function openLesson(number, page) {
  const { client, signal } = page;
  const lesson = LESSONS[number - 1];
  if (!lesson || !(await hasLessons(client)))
    return showMessage("There is no such lesson", "Choose “Rules” to read how to play.");
  stopOfferingLessons();

  const hands = [lesson.hand, ...OTHER_HANDS].map((hand) => ({ hand: cardsIn(hand) }));
  const body = {
    seats: hands.map(() => ({})),
    options: { rounds: 1, spectators: false },
    position: { seats: hands, pile: cardsIn(lesson.pile).map((card) => ({ card })), turn: 0 },
  };
  const { game, host_token, seat_tokens } = await client.request("POST", "/v1/games", { body });
  // Delete the game when the player leaves the lesson. If that fails, the game expires anyway.
  const litter = client.table(game.id, { token: host_token, signal: undefined, retrySeconds: 0 });
  signal.addEventListener("abort", () => litter.request("DELETE", "").catch(() => null));

  const step = `Lesson ${number} of ${LESSONS.length}`;
  const session = new Session({ id: game.id, token: seat_tokens[0].token }, page, () => {
    if (!session.draft.turn) return drawMoral(session, number, step, page);
    drawTable(session);
    setText(byId("round"), step);
    setText(byId("task"), lesson.task);
  });
  session.solution = cardsIn(lesson.solution).map((card) => ({ card }));
  await session.table.refresh();
}

function drawMoral({ game, events }, number, step, { reopen }) {
  const { title, task, moral, isDone = () => true } = LESSONS[number - 1];
  const cards = events.findLast((event) => event.cards)?.cards ?? [];
  const [hasPassed, isLast] = [isDone(cards), number === LESSONS.length];
  showScreen("lesson", step);
  setText(byId("lesson-title"), hasPassed ? `${title}: well done` : "That is allowed, but…");
  setText(byId("lesson-text"), hasPassed ? moral : task);
  byId("lesson-cards").replaceChildren(...cards.map(laidCard));
  byId("lesson-scores").replaceChildren(
    ...(isOver(game) ? roundScoring(game, events, game.last_round) : []),
  );
  offer("lesson-again", !hasPassed && reopen);
  byId("lesson-next").href = isLast ? "#" : lessonAt(number + 1);
  byId("lesson-next").classList.toggle("primary", hasPassed);
  setText(byId("lesson-next"), isLast ? "Play a game" : "Next lesson");
}
