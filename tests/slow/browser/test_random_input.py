"""Random quick presses on a stalling network, while the game moves.

Whatever the service then did in the player's name, they must have seen and pressed.
"""

import itertools
import random
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.slow.browser.tables import (
    ANN_AND_BOTS,
    PEOPLE,
    create,
    let_pass,
    position,
    turns_of,
    waiting_room,
)
from tests.slow.browser.visitor import PHONE
from tests.support.client import OPEN

LONG_ENOUGH_TO_SEE_MS = 400
MOST_PRESSES = 3000
# Each selector is as likely as another, however many controls it matches.
AIM = """([selectors, luck]) => {
    const front = document.querySelector("dialog[open]") ?? document;
    const found = selectors
        .map(selector => [...front.querySelectorAll(selector)].filter(one => one.offsetWidth))
        .filter(controls => controls.length);
    const controls = found[Math.floor(luck[0] * found.length)] ?? [document.body];
    const control = controls[Math.floor(luck[1] * controls.length)];
    control.focus();
    const { x, y, width, height } = control.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""


class Fidget:
    """Presses the controls by touch and by key, often twice and often without looking."""

    def __init__(self, visitor, seed, selectors):
        self.page, self.random, self.selectors = visitor.page, random.Random(seed), selectors
        self.page.add_init_script(path=Path(__file__).with_name("witness.js"))
        self.page.reload()

    def press(self):
        chance, page = self.random, self.page
        place = page.evaluate(AIM, [self.selectors, [chance.random(), chance.random()]])
        key = chance.choice([None, None, "Enter", "Space"])
        for _ in range(chance.choice([1, 1, 2, 3])):
            after = chance.choice([None, chance.randrange(40, 300)])
            page.evaluate(
                "([after, isStalled]) => { haste.after = after; stall(isStalled); }",
                [after, chance.random() < 0.3],
            )
            page.keyboard.press(key) if key else page.touchscreen.tap(*place)

    def press_until(self, is_enough, move_the_game):
        for _ in range(MOST_PRESSES // 10):
            for _ in range(10):
                self.press()
                move_the_game(self.random)
            if is_enough():
                break
        else:
            pytest.fail("The presses made too few moves to prove anything.")
        self.page.evaluate("stall(false)")
        if self.page.locator("#confirm[open]").count():
            # The button that opened the dialog is busy until it closes.
            self.page.keyboard.press("Escape")
        expect(self.page.locator("button[aria-busy]")).to_have_count(0)

    def seen_and_pressed(self):
        return {
            (press.get("on"), press["offer"], " ".join(press["cards"]))
            for press in self.page.evaluate("presses")
            if press["lookedFor"] >= LONG_ENOUGH_TO_SEE_MS
        }


def turns_sent(table):
    """Return seat 0's turns, except timeouts, as the presses that would have sent them."""
    sent = []
    for before, event in itertools.pairwise(table.events()):
        if event["type"] == "round_started":
            round, turns = event["round"], itertools.count(1)
        elif event["type"] in ("cards_played", "passed") and event["seat"] == 0:
            turn = f"Round {round}, turn {next(turns)}"
            cards = " ".join(laid["card"] for laid in event.get("cards") or ())
            if before["type"] != "timed_out":
                sent.append(("play" if cards else "pass", turn, cards))
    return sent


@pytest.mark.parametrize("seed", [1, 2])
def test_no_turn_is_sent_that_the_player_was_not_shown(api, sit, seed):
    options = {"rounds": 16, "hints": True, "turn_seconds": 60, "break_seconds": 60}
    table = create(api, ANN_AND_BOTS, options)
    controls = ["#hand button", ".fits", "#take-back", "#hint", "#pass", "#play", "#proceed"]
    controls += [":is(#pass, #pass-again, #play)[aria-disabled=false]", "dialog button"]
    ann = Fidget(sit(table, size=PHONE), seed, controls)

    def move_the_game(chance):
        luck = chance.random()
        if luck < 0.06:
            let_pass(table, 60)
        elif luck < 0.09:
            table.manage("/pause")
            table.manage("/resume")

    def is_enough():
        made = Counter(button for button, _, _ in turns_sent(table))
        return min(made["play"], made["pass"]) >= 8

    ann.press_until(is_enough, move_the_game)
    assert set(turns_sent(table)) - ann.seen_and_pressed() == set()


@pytest.mark.parametrize("seed", [1, 2])
def test_pressing_again_never_passes_a_turn_that_looks_like_the_last(api, sit, seed):
    """Ann keeps her red nine and passes. The bots answer at once, so her turns look alike."""
    held = ("9H KS", "2H 5H 8H KH", "3C 6C JC KC", "4D 7D QD KD")
    chance, passes_in_a_row = random.Random(seed), 0
    for _ in range(6):
        table = position(api, "AC", *held, seats=ANN_AND_BOTS, rounds=1)
        ann = sit(table, size=PHONE)
        ann.wait_for_turn()
        for passes in (1, 2):
            live = ":is(#pass, #pass-again)[aria-disabled=false]"
            place = ann.page.evaluate(AIM, [[live], [0, 0]])
            key = chance.choice([None, "Enter", "Space"])
            for after in (None, *(chance.randrange(40, 2001) for _ in range(2))):
                ann.page.evaluate("after => { haste.after = after; }", after)
                ann.page.keyboard.press(key) if key else ann.page.touchscreen.tap(*place)
                expect(ann.history.get_by_text("You passed")).to_have_count(passes)
                expect(ann.page.locator("button[aria-busy]")).to_have_count(0)
            assert turns_of(table) == ["pass"] * passes
            passes_in_a_row += ann.button("Pass again").is_visible()
    assert passes_in_a_row >= 6


@pytest.mark.parametrize("seed", [1, 2])
def test_nobody_is_removed_whom_the_host_was_not_asked_about(api, sit, seed):
    table = waiting_room(api, [PEOPLE[0], OPEN, OPEN, OPEN])
    controls = ["#guests button", "#confirm-yes", "dialog button"]
    ann = Fidget(sit(table, is_host=True, size=PHONE), seed, controls)
    guests = []

    def move_the_game(chance):
        seat = chance.choice(table.view()["seats"][1:])
        if seat["kind"] == "human" and chance.random() < 0.25:
            # The host may have removed the seat first.
            assert table.leave(seat["seat"]).status_code in (204, 401)
        elif seat["kind"] != "open":
            return
        guests.append(f"Guest {len(guests)}")
        table.join(name=guests[-1])

    def removals():
        names, seated, removed = iter(guests), {}, set()
        for event in table.events():
            if event["type"] == "seat_taken" and event["seat"]:
                seated[event["seat"]] = next(names)
            elif event["type"] == "seat_left" and event["by"] == "host":
                removed.add(("confirm-yes", f"Remove \u2068{seated[event['seat']]}\u2069?", ""))
        return removed

    ann.press_until(lambda: len(removals()) >= 10, move_the_game)
    assert removals() - ann.seen_and_pressed() == set()
