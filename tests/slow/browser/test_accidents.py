"""A press must never do what the player has not seen."""

import json
import re

import pytest
from playwright.sync_api import expect

from rednines.rules.values import replace
from tests.slow.browser.tables import (
    ANN_AND_BOTS,
    FROZEN_TIME,
    PEOPLE,
    RUN_DEAL,
    SEED,
    a_pass_and_then_another,
    create,
    game,
    let_pass,
    position,
    sandbox,
    turns_of,
    waiting_room,
)
from tests.slow.browser.visitor import PHONE
from tests.support.client import OPEN, Table, ok
from tests.support.servers import SANDBOX_KEY
from tests.support.stored import edit_game


@pytest.mark.parametrize(("pile", "before"), [("5C", []), ("4C", ["5S"])])
def test_a_card_that_does_not_fit_stops_the_turn_from_being_sent(api, sit, pile, before):
    table = position(api, pile, "5S 9H 9S KS", "2C", "3C", "4D")
    ann = sit(table, size=PHONE)
    ann.tap(*map(ann.card, before))
    expect(ann.prompt).to_contain_text("use a red nine as a six")
    ann.tap(ann.card("9S"))
    expect(ann.prompt).to_contain_text("That card does not fit")
    ann.touch(ann.play_button)
    ann.touch(ann.pass_button)
    expect(ann.prompt).to_contain_text("That card does not fit")

    ann.tap(ann.card("9H"))  # It takes the black nine's place.
    ann.send()
    assert turns_of(table) == [" ".join([*before, "9H"])]


@pytest.mark.parametrize("key", ["Enter", "Space", None])
def test_a_second_press_does_not_pass_the_next_turn_however_late_it_comes(api, sit, key):
    table = a_pass_and_then_another(api)
    ann = sit(table, size=PHONE)
    ann.wait_for_turn()
    box = ann.pass_button.bounding_box()

    def press():
        if key:
            ann.page.keyboard.press(key)
        else:
            ann.page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    ann.pass_button.focus()
    press()
    expect(ann.status).to_have_text("Your turn again")
    for ms in (150, 700, 2000, 10_000):
        with ann.in_haste(ms):
            press()
    expect(ann.pass_button).to_have_text("Passed")
    assert turns_of(table) == ["pass"]
    expect(ann.button("Pass again")).to_be_enabled()
    ann.send()
    assert turns_of(table) == ["pass", "pass"]


def test_a_turn_that_was_played_on_another_device_is_not_called_a_pass(api, sit):
    table = position(api, "5C", "9H 2S KS", "7H QH", "JC JS", "JH JD", seats=ANN_AND_BOTS)
    ann = sit(table)
    ann.wait_for_turn()
    ok(table.play(0, "9H"))
    expect(ann.status).to_have_text("Your turn again")
    expect(ann.button("Passed")).to_be_hidden()


def test_a_late_answer_to_a_play_neither_blocks_the_next_turn_nor_lets_it_be_passed(api, sit):
    table = position(api, "5C", "2S 7S KS", "6H QH", "8C 8D", "JH JD", seats=ANN_AND_BOTS)
    ann = sit(table)
    ann.wait_for_turn()
    late = []
    ann.page.route("**/plays", lambda route: late.append((route, route.fetch())), times=1)
    ann.tap("Pass")
    expect(ann.playable).to_have_count(1)
    ann.tap(ann.card("7S"))
    expect(ann.button("Play 1 card")).to_be_enabled()

    ((route, answer),) = late
    with ann.page.expect_response("**/plays"):
        route.fulfill(response=answer)
    ann.touch(ann.pass_button)
    assert ann.cards(ann.chosen) == ["7S"]
    ann.send()
    assert turns_of(table) == ["pass", "7S"]


def test_a_press_as_the_phone_wakes_does_not_pass_a_turn_that_came_meanwhile(api, sit):
    table = position(api, "5C", "2S KS", "6H QH", "8C 8D", "JH JD")
    ann = sit(table)
    ann.wait_for_turn()
    ann.hide()
    sandbox(table, "autoplay", turns=4)
    ann.hide()  # A second visibility event makes the page poll.
    expect(ann.history).to_contain_text("You passed")
    ann.page.keyboard.press("Shift")  # A key press moves the page's clock on (haste.js).
    ann.hide(False)
    with ann.in_haste():
        ann.touch(ann.pass_button)
    assert ann.page.evaluate("tapWasRefused")
    assert turns_of(table) == ["pass"]


def test_the_cards_of_a_hint_are_seen_before_they_are_played(api, sit):
    table = game(api, deal=RUN_DEAL, hints=True)
    ann = sit(table)
    ann.tap(ann.card("JS"), "Hint")
    expect(ann.card("JS")).to_have_attribute("aria-pressed", "false")
    with ann.in_haste():
        ann.touch(ann.play_button)
    assert ann.page.evaluate("tapWasRefused")
    assert turns_of(table) == []


@pytest.mark.parametrize("is_told", [True, False])
def test_confirming_a_removal_spares_whoever_has_taken_the_seat_since(api, sit, is_told):
    table = waiting_room(api, [PEOPLE[0], {"name": "Stranger"}, OPEN, OPEN])
    ann = sit(table, is_host=True)
    ann.tap(ann.button(re.compile("Remove .Stranger")))
    ann.context.set_offline(not is_told)
    ok(table.leave(1), 204)
    table.join(name="Friend")
    if is_told:
        expect(ann.page.locator("#guests")).to_contain_text("Friend")
    ann.tap("Remove")
    ann.context.set_offline(False)
    expect(ann.text("so nothing was done")).to_be_visible()
    assert table.view()["seats"][1]["name"] == "Friend"

    ann.tap(ann.button(re.compile("Remove .Friend")))
    ann.context.set_offline(True)
    table.join(name="Another")  # The version moves, and the seat is still Friend's.
    ann.tap("Remove")
    ann.context.set_offline(False)
    expect(ann.page.locator("#guests .name")).to_have_text(
        ["Ann", "Open seat", "Another", "Open seat"]
    )


def test_leaving_a_waiting_room_does_not_forfeit_a_game_that_has_started(api, sit):
    table = waiting_room(api)
    bo = sit(table, 1)
    bo.tap("Leave")
    bo.context.set_offline(True)
    table.manage("/start")
    bo.tap("Leave the game")
    bo.context.set_offline(False)
    expect(bo.hand).to_have_count(13)
    expect(bo.page.locator("button[aria-busy]")).to_have_count(0)
    assert not table.view()["seats"][1]["left"]


def test_a_game_against_bots_waits_for_a_player_who_is_not_there(api, instance, redis, visit):
    def into_the_sandbox(route):
        fixed = {"frozen_time": FROZEN_TIME, "seed": SEED, "first_deal": RUN_DEAL}
        body = route.request.post_data_json | fixed
        headers = route.request.headers | {"authorization": f"Bearer {SANDBOX_KEY}"}
        route.continue_(headers=headers, post_data=json.dumps(body))

    ann = visit(f"{instance.url}/play", size=PHONE)
    ann.choose(clock=15, pace=0)
    ann.page.route("**/v1/games", into_the_sandbox, times=1)
    with ann.page.expect_response(lambda answer: answer.status == 201) as created:
        ann.tap("Play against bots")
    table = Table(api, created.value.json())
    ann.wait_for_turn()
    # The page's own games are anonymous, and wait indefinitely for an away player. This is a
    # tenant's game, which does so only under version 2 of the rules.
    edit_game(redis, table, lambda game: {"rules": replace(game.rules, version=2)})
    with ann.locked():
        let_pass(table, 3600)
    expect(ann.notice).to_contain_text("You ran out of time")
    expect(ann.prompt).to_have_text("The game waits for you.")
    assert turns_of(table) == ["AS"]

    ann.tap("I\N{RIGHT SINGLE QUOTATION MARK}m back")
    expect(ann.status).not_to_have_text("You are away")
    sandbox(table, "autoplay", until="round_end")
    expect(ann.heading("Round 1 scores")).to_be_visible()
    version = table.view()["version"]
    with ann.locked():
        let_pass(table, 3 * 24 * 3600)
    assert table.view()["version"] == version
    ann.tap("Ready")
    ann.wait_for_turn()


def test_a_question_never_gets_the_answer_to_the_next(api, sit):
    """The browser reports a dialog's closing late, and by then it may be open again."""
    answers = sit(create(api, PEOPLE, {})).page.evaluate(
        """async () => {
            const { confirm } = await import("./assets/ui/dialogs.js");
            const dialog = document.getElementById("confirm");
            const asked = ["", "yes", ""].map((value) => {
                const answer = confirm("Remove them?", "", "Remove");
                dialog.close(value);
                return answer;
            });
            const last = confirm("Remove somebody else?", "", "Remove");
            dialog.close("yes");
            return Promise.all([...asked, last]);
        }"""
    )
    assert answers == ["", "yes", "", "yes"]
