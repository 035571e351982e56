// Names that can be read and told apart. The service returns them exactly as they were sent.

import { forEyes, html } from "./dom.js";

const BOTS =
  "Lark Wren Finch Heron Robin Swift Dove Kite Egret Tern Ibis Jay Owl Pipit Crane Myna".split(" ");
const LETTERS_SHOWN = 20;
const UNSEEN = /[\p{Default_Ignorable_Code_Point}\p{C}\p{Z}\u2800]/gu;

const lettersOf = (text) =>
  Intl.Segmenter ? Array.from(new Intl.Segmenter().segment(text), (one) => one.segment) : [...text];

/** Equal for names that differ only in case, width, spaces or invisible characters. */
const lookOf = (text) => text.normalize("NFKC").replace(UNSEEN, "").toLowerCase();

function readable({ name, kind, seat, left }) {
  if (kind === "open") return "Open seat";
  const text = (name ?? "").replace(/\p{Bidi_Control}/gu, "").replace(/[\s\p{Cc}]+/gu, " ");
  if (!/\P{M}/u.test(lookOf(text)))
    return kind === "bot" && !left ? BOTS[seat % BOTS.length] : `Player ${seat + 1}`;
  const letters = lettersOf(text.trim());
  return letters.slice(0, LETTERS_SHOWN).join("") + (letters.length > LETTERS_SHOWN ? "…" : "");
}

const known = new WeakMap();

/** `{text, mark}`. The mark is the seat's number if the name is ambiguous, or else "". */
function nameAt({ seats }, seat) {
  if (!known.has(seats)) {
    const texts = seats.map(readable);
    const looks = texts.map(lookOf);
    const isUnclear = (look) =>
      looks.indexOf(look) !== looks.lastIndexOf(look) || /^you$|#\d+$/.test(look);
    const markOf = (at) => (seats[at].kind !== "open" && isUnclear(looks[at]) ? `#${at + 1}` : "");
    known.set(
      seats,
      texts.map((text, at) => ({ text, mark: markOf(at) })),
    );
  }
  return known.get(seats)[seat];
}

/** A name for use in a sentence, isolated so that right-to-left text cannot reorder it. */
export function nameOf(game, seat) {
  const { text, mark } = nameAt(game, seat);
  return `\u2068${text}\u2069${mark && ` ${mark}`}`;
}

export const who = (game, seat, you = "You") =>
  seat === game.you?.seat ? you : nameOf(game, seat);

export function nameTag(game, seat) {
  const { text, mark } = nameAt(game, seat);
  return html(
    "span",
    { class: "name", title: text, "data-number": mark ? undefined : seat + 1 },
    html("bdi", {}, text),
    mark && html("span", { class: "mark" }, mark),
  );
}

/** Shows the seat's number beside each name that is cut short and begins like another one. */
export function markCutNames(place) {
  const tags = [...place.querySelectorAll(".name")];
  const starts = tags.map(({ title }) => lettersOf(lookOf(title)).slice(0, 2).join(""));
  const alike = tags.filter((_, at) => starts.indexOf(starts[at]) !== starts.lastIndexOf(starts[at]));
  for (const tag of alike) tag.classList.remove("cut");
  const cut = alike.filter(({ firstChild }) => firstChild.scrollWidth > firstChild.clientWidth);
  for (const tag of cut) tag.classList.add("cut");
}

export function avatar(game, seat) {
  const { kind } = game.seats[seat];
  const node = forEyes("avatar", kind !== "open" && lettersOf(nameAt(game, seat).text)[0]);
  node.dataset.kind = kind;
  node.style.setProperty("--hue", (seat * 137 + 20) % 360);
  return node;
}
