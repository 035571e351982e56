"""Each screen tells a player the truth about where they stand."""

import re

import pytest
from playwright.sync_api import expect

from tests.slow.browser.tables import (
    ANN_AND_BOTS,
    PEOPLE,
    RUN_DEAL,
    address,
    create,
    game,
    hosted_game,
    let_pass,
    position,
    waiting_room,
)
from tests.slow.browser.visitor import PHONE
from tests.support.client import BOT, OPEN, ok
from tests.support.servers import SANDBOX_KEY


def test_a_player_whose_absence_holds_the_game_sees_how_long_it_waits(api, sit):
    table = game(api, ANN_AND_BOTS, RUN_DEAL, turn_seconds=60, max_timeouts=1)
    ann = sit(table)
    ann.wait_for_turn()
    let_pass(table, 60)
    assert table.view()["hold"]["until"]
    expect(ann.prompt).to_contain_text("The game waits until this time is up.")
    before = ann.page.get_by_role("timer").inner_text()
    let_pass(table, 60)
    ann.page.reload()
    expect(ann.page.get_by_role("timer")).to_have_text(re.compile(f"^(?!{before}$)\\d"))


def test_a_timeouts_notice_hides_no_play_and_goes_with_the_next_turn(api, sit):
    table = position(api, "", "2S 7S KS", "3H QH", "8H JD", "JH QC", turn_seconds=60)
    ann = sit(table, size=PHONE)
    ann.wait_for_turn()
    let_pass(table, 60)
    ok(table.play(1, "3H"))
    expect(ann.page.locator("#latest:visible")).to_have_text(re.compile("Bo. laid 3"))
    expect(ann.notice).to_contain_text("You ran out of time")
    table.take_turn()
    table.take_turn()
    ann.wait_for_turn()
    assert ann.notice.count() == 0


def test_a_tap_in_ones_own_paused_turn_says_that_the_game_is_paused(api, sit):
    table = hosted_game(api, deal=RUN_DEAL)
    table.manage("/pause")
    ann = sit(table)
    ann.tap(ann.card("AS"))
    expect(ann.notice).to_have_text("The game is paused.")


@pytest.mark.parametrize(("people", "next_step"), [(1, "ends at once"), (3, "A bot takes over")])
def test_leaving_says_what_it_costs(api, sit, people, next_step):
    table = game(api, [*PEOPLE[:people], *[BOT] * (4 - people)], RUN_DEAL)
    ann = sit(table)
    ann.tap("Menu", "Leave")
    expect(ann.dialog).to_contain_text(re.compile(f"You forfeit.*last place.*{next_step}"))
    ann.tap("Leave the game", ann.link("Red Nines: start screen"))
    expect(ann.button("Play against bots")).to_be_visible()
    view = table.view()
    assert view["seats"][0]["left"]
    assert (view["status"] == "playing") == (people > 1)

    ann.page.goto(address(table))
    expect(ann.text("You left this game.").first).to_be_visible()


def test_leave_is_not_offered_where_it_would_be_refused(api, sit):
    players = [{"name": name, "external_id": name} for name in ("Ann", "Bo", "Cy", "Di")]
    table = create(api, players, {"manual_start": True, "auto_start": False})
    assert table.leave(1).status_code == 403
    bo = sit(table, 1)
    expect(bo.button("Continue on another device")).to_be_visible()
    expect(bo.button("Leave")).to_be_hidden()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"manual_start": True}, "The game starts when its organiser says so."),
        ({}, "The game starts when every seat is taken."),
    ],
)
def test_a_table_with_no_host_does_not_speak_of_one(api, sit, options, words):
    ann = sit(create(api, [*PEOPLE[:3], OPEN], options))
    expect(ann.page.locator("#next-step")).to_have_text(words)


@pytest.mark.parametrize(
    ("lose_the_seat", "reason"),
    [
        (lambda table: table.leave(1), "You left this game."),
        (lambda table: table.leave(1, SANDBOX_KEY), "The platform removed you."),
        (lambda table: table.post("/seats/1/token", SANDBOX_KEY), "was given a new link"),
    ],
)
def test_a_private_table_says_why_a_seat_was_lost(api, sit, lose_the_seat, reason):
    table = game(api, spectators=False, public_join=False)
    bo = sit(table, 1)
    expect(bo.hand).to_have_count(13)
    assert lose_the_seat(table).is_success
    for device in (bo, sit(table, 1)):
        expect(device.text(reason)).to_be_visible()
        device.page.reload()
        expect(device.text(reason)).to_be_visible()
        expect(device.page.locator("#waiting button:visible")).to_have_count(0)


def test_a_cancelled_private_table_still_says_so_after_a_reload(api, sit):
    table = waiting_room(api, spectators=False)
    bo = sit(table, 1)
    expect(bo.button("Leave")).to_be_visible()
    table.manage("/abort")
    expect(bo.heading("The game was cancelled")).to_be_visible()
    bo.page.reload()
    expect(bo.heading("The game was cancelled")).to_be_visible()


@pytest.mark.parametrize("spectators", [True, False])
def test_a_player_who_is_removed_while_on_the_start_screen_is_told(api, sit, spectators):
    table = hosted_game(api, spectators=spectators)
    bo = sit(table, 1)
    expect(bo.hand).to_have_count(13)
    bo.tap(bo.link("Red Nines: start screen"))
    row = bo.page.locator("#own-games a")
    expect(row).to_contain_text("In play")
    ok(table.leave(1, table.host), 204)
    expect(row).to_have_text(re.compile("With .Ann.*Removed"))
    bo.tap(row)
    expect(bo.text("The host removed you.").first).to_be_visible()
