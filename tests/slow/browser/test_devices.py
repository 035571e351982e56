"""A seat follows its player to another device."""

import re

import pytest
from playwright.sync_api import expect

from tests.slow.browser.tables import (
    PEOPLE,
    RUN_DEAL,
    address,
    game,
    hosted_game,
    play_to_the_end,
    turns_of,
    waiting_room,
)
from tests.slow.browser.visitor import PHONE
from tests.support.client import OPEN, ok


def private_link(player):
    player.tap("Continue on another device")
    expect(player.dialog).to_contain_text("Do not share it")
    link = player.page.get_by_label("Your private link").input_value()
    player.tap("Close")
    return link


def test_the_private_link_carries_the_seat_and_the_hosts_powers(api, sit, visit):
    table = waiting_room(api, [PEOPLE[0], OPEN, OPEN, OPEN])
    laptop = sit(table, is_host=True)
    phone = visit(address(table), size=PHONE)
    expect(phone.text("Continue on another device")).to_contain_text("If you have a seat")

    phone.page.goto(private_link(laptop))
    expect(phone.page.locator("#guests .tag").first).to_have_text("you · host")
    assert phone.page.url == address(table)
    for device in (laptop, phone):
        assert device.page.get_by_label("Send this link").input_value() == address(table)
    phone.tap("Start with bots")
    phone.tap("Menu", "Pause")
    expect(laptop.status).to_have_text("Paused")
    assert [seat["kind"] for seat in table.view()["seats"]] == ["human", "bot", "bot", "bot"]


def test_a_watcher_is_told_of_the_link_and_a_guests_link_has_no_powers(api, sit, visit):
    table = game(api, deal=RUN_DEAL)
    laptop, phone = sit(table), visit(address(table), size=PHONE)
    expect(phone.prompt).to_have_text(re.compile("You are watching.*Continue on another device"))
    phone.tap("Menu")
    expect(phone.dialog.get_by_role("button")).to_have_text(["Close"])

    laptop.tap("Menu")
    link = private_link(laptop)
    assert link == f"{address(table)}&token={table.tokens[0]}"
    phone.page.goto(link)
    phone.take_turn()
    expect(laptop.history).to_contain_text("You laid")
    assert turns_of(table) == ["AS"]


def test_a_wrong_host_token_gives_no_powers_and_costs_no_seat(api, visit):
    table = waiting_room(api)
    for wrong in (f"host_{'x' * 40}", table.tokens[2]):
        bo = visit(f"{address(table)}&token={table.tokens[1]}&host={wrong}")
        expect(bo.button("Leave")).to_be_visible()
        expect(bo.button("Cancel game")).to_be_hidden()
        assert "hostToken" not in bo.tickets()[0]


def test_a_host_who_has_left_gets_no_powers_from_their_old_link(api, visit):
    table = hosted_game(api)
    ok(table.leave(0), 204)
    ann = visit(f"{address(table)}&token={table.tokens[0]}&host={table.host}")
    expect(ann.prompt).to_contain_text("You left this game.")
    ann.tap("Menu")
    expect(ann.dialog.get_by_role("button")).to_have_text(["Close"])


def test_a_link_that_was_opened_with_no_network_is_listed_later(api, instance, visit):
    table = game(api)
    ann = visit(
        f"{instance.url}/play", tickets=[{"id": table.id, "link": {"token": table.tokens[0]}}]
    )
    expect(ann.page.locator("#own-games .badge")).to_have_text("Your turn")


@pytest.mark.parametrize("is_over", [False, True])
def test_a_link_for_another_seat_replaces_the_browsers_own_only_if_its_player_agrees(
    api, sit, is_over
):
    table = game(api, deal=RUN_DEAL, rounds=1)
    if is_over:
        play_to_the_end(table)
    ann = sit(table)
    own = ann.page.locator("main > section:not([inert]) :is(.seat.own, .standings .own) .name")
    expect(own).to_have_text("Ann")
    for answer, seat in (("Go back", 0), ("Change seats", 1)):
        ann.page.goto(f"{address(table)}&token={table.tokens[1]}")
        expect(ann.dialog).to_contain_text(re.compile("plays as .Ann., and the link is for .Bo"))
        ann.tap(answer)
        expect(own).to_have_text(PEOPLE[seat]["name"])
        assert ann.tickets()[0]["token"] == table.tokens[seat]
