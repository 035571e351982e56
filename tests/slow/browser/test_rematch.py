"""The way from one game to the next."""

import re

import pytest
from playwright.sync_api import expect

from tests.slow.browser.tables import address, hosted_game, play_to_the_end
from tests.support.client import ok


@pytest.fixture
def over(api):
    table = hosted_game(api, rounds=1)
    play_to_the_end(table)
    return table


def own_seat(player):
    return player.page.locator("#guests li", has=player.page.locator(".tag", has_text="you"))


def test_a_rematch_is_offered_only_while_it_can_be_joined(over, sit):
    ann = sit(over, 0, is_host=True)
    ann.tap("Rematch")
    expect(ann.heading("Waiting for 3 players")).to_be_visible()
    bo, cy, di = (sit(over, seat) for seat in (1, 2, 3))
    expect(cy.text(re.compile("Ann. wants a rematch"))).to_be_visible()
    bo.tap("Join the rematch")
    expect(bo.text(re.compile("Ann. is the host"))).to_be_visible()
    di.tap("No, thanks")
    expect(ann.text(re.compile("Di. said no to the rematch"))).to_be_visible()
    bo.page.reload()
    expect(bo.text(re.compile("Di. said no to the rematch"))).to_be_visible()

    ann.tap("Start with bots")
    expect(bo.hand).to_have_count(13)
    assert bo.game_id == ann.game_id == over.view()["rematch_id"]
    expect(cy.text("The rematch has gone on without you")).to_be_visible()
    expect(cy.button(re.compile("ematch"))).to_be_hidden()


@pytest.mark.parametrize("spectators", [True, False])
def test_the_rematchs_link_gives_each_player_their_own_seat(api, sit, spectators):
    over = hosted_game(api, rounds=1, spectators=spectators)
    play_to_the_end(over)
    ann, bo, cy = sit(over, 0, is_host=True), sit(over, 1), sit(over, 2)
    ann.tap("Rematch")
    bo.tap("No, thanks")
    expect(cy.text(re.compile("Bo. is not coming"))).to_be_visible()
    link = ann.page.get_by_label("Send this link").input_value()

    cy.page.goto(link)
    expect(own_seat(cy)).to_contain_text("Cy")
    expect(ann.page.locator("#guests .name")).to_have_text(["Ann", "Open seat", "Cy", "Di"])

    bo.page.goto(link)
    expect(bo.page.locator("#join")).to_be_hidden()
    bo.tap("Take your seat after all")
    expect(own_seat(bo)).to_contain_text("Bo")
    expect(ann.page.locator("#guests .name")).to_have_text(["Ann", "Bo", "Cy", "Di"])


def test_the_result_names_who_is_not_coming_even_if_another_has_their_seat(over, sit):
    rematch = over.rematch(0)
    for seat in (1, 2):
        ok(over.send("DELETE", "/rematch", over.tokens[seat]), 204)
    assert rematch.join(name="Cy")["seat"] == 1
    expect(sit(over, 3).page.locator("#rematch-news")).to_have_text(
        re.compile("^.Ann. and .Cy. want a rematch. .Bo. is not coming.$")
    )


def test_a_private_rematch_stops_offering_a_declined_seat_once_it_has_started(api, sit):
    over = hosted_game(api, rounds=1, spectators=False, public_join=False)
    play_to_the_end(over)
    rematch = over.rematch(0)
    bo = sit(over, 1)
    bo.tap("No, thanks")
    expect(bo.button("Play against bots")).to_be_visible()
    bo.page.goto(address(rematch))
    expect(bo.button("Take your seat after all")).to_be_visible()
    rematch.manage("/start")
    expect(bo.button("Take your seat after all")).to_be_hidden()


def test_a_stranger_at_a_rematch_is_told_whom_the_seats_are_kept_for(over, visit):
    stranger = visit(address(over.rematch(0)))
    expect(stranger.heading("The empty seats are reserved")).to_be_visible()
    expect(stranger.text("open this link in the browser that you played in")).to_be_visible()


def test_a_host_who_declined_can_still_join_and_is_the_host(over, sit):
    over.rematch(1)
    ok(over.send("DELETE", "/rematch", over.tokens[0]), 204)
    ann = sit(over, 0, is_host=True)
    expect(ann.text(re.compile("Bo. wants a rematch"))).to_be_visible()
    expect(ann.button("No, thanks")).to_be_hidden()
    ann.tap("Join the rematch")
    expect(own_seat(ann)).to_contain_text("you · host")
    bo = sit(over, 1)
    bo.tap("Go to the rematch")
    expect(bo.text(re.compile("Ann. is the host"))).to_be_visible()
    expect(bo.text("said no")).to_be_hidden()


@pytest.mark.parametrize("has_started", [False, True])
def test_a_seat_that_was_taken_on_another_device_or_with_a_lost_answer_is_found(
    over, sit, has_started
):
    rematch = over.rematch(1)
    if has_started:
        rematch.manage("/start")
    bo = sit(over, 1)
    bo.tap("Go to the rematch")
    expect(bo.hand if has_started else own_seat(bo)).to_have_count(13 if has_started else 1)
    assert bo.tickets()[0]["token"] == rematch.tokens[1]


def test_a_player_who_was_removed_from_the_rematch_can_join_it_again(over, sit):
    rematch = over.rematch(0)
    ok(rematch.leave(1, over.host), 204)
    bo = sit(over, 1)
    expect(bo.text(re.compile("Ann. wants a rematch"))).to_be_visible()
    bo.tap("Join the rematch")
    bo.join("Bo")
    expect(own_seat(bo)).to_contain_text("Bo")


def test_a_cancelled_rematch_leads_back_to_where_another_can_be_asked_for(over, sit):
    bo = sit(over, 1)
    bo.tap("Rematch")
    expect(own_seat(bo)).to_be_visible()
    cancelled = over.rematch(0)
    cancelled.manage("/abort")
    expect(bo.text("The rematch was cancelled.")).to_be_visible()
    bo.tap("Rematch")
    expect(own_seat(bo)).to_be_visible()
    assert bo.game_id not in (over.id, cancelled.id)
