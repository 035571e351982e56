"""A table of friends at /play: the host, absence and joining."""

import re

from playwright.sync_api import expect

from tests.slow.browser.tables import (
    PEOPLE,
    RUN_DEAL,
    address,
    game,
    hosted_game,
    let_pass,
    waiting_room,
)
from tests.slow.browser.visitor import PHONE
from tests.support.client import BOT, OPEN, Table, ok
from tests.support.notation import OUT_IN_ONE, laid
from tests.support.servers import SANDBOX_KEY
from tests.support.waiting import wait_until


def table_of(visitor, api):
    """The game that a visitor made on the page, with that visitor's tokens."""
    assert visitor.game_id
    ticket = visitor.tickets()[0]
    tokens = [{"seat": 0, "token": ticket["token"]}]
    return Table(api, {"game": ticket, "host_token": ticket["hostToken"], "seat_tokens": tokens})


def test_three_friends_finish_although_one_vanishes_and_the_service_restarts(servers, visit):
    service = servers.instance()
    ann = visit(service.url)
    ann.tap(ann.link("Play a game"))
    ann.enter_name("Ann")
    ann.choose(rounds=2, bots=1, pace=0, clock=300)
    ann.tap("Invite friends")
    expect(ann.heading("Waiting for 2 players")).to_be_visible()
    table = table_of(ann, service.api)
    link = ann.page.get_by_label("Send this link").input_value()
    assert link == f"{service.url}/play#game={table.id}"

    bo, cy = visit(link, size=PHONE), visit(link, size=PHONE)
    for player, name in ((bo, "Bo"), (cy, "Cy")):
        expect(player.text(re.compile("Ann. is the host"))).to_be_visible()
        player.join(name)
        player.tap("I\N{RIGHT SINGLE QUOTATION MARK}m ready")
    expect(ann.page.locator("#guests .tag", has_text="online · ready")).to_have_count(2)
    ann.tap("Start the game")
    expect(cy.hand).to_have_count(13)
    players = [ann, bo, cy]
    for seat, player in enumerate(players):
        table.tokens[seat] = player.tickets()[0]["token"]

    def play_until(is_done, turns_on_the_page):
        while not is_done(view := table.view()):
            if turns_on_the_page:
                turns_on_the_page -= 1
                players[view["round"]["turn"]].take_turn()
            else:
                table.take_turn()

    bo.page.close()
    play_until(lambda view: view["round"]["turn"] == 1, 1)
    expect(cy.seat(1)).to_contain_text("offline")
    ann.tap(ann.button(re.compile("Go on without .Bo")))
    expect(cy.seat(1)).to_contain_text("away")
    play_until(lambda view: view["hold"], 2)
    assert table.view()["seats"][1]["away_turns"] > 0

    bo = players[1] = bo.new_tab(link)
    expect(bo.prompt).to_contain_text("played for you until you come back")
    bo.tap("I\N{RIGHT SINGLE QUOTATION MARK}m back")
    for player in players:
        player.tap("Ready")
    bo.wait_for_turn()

    service.stop()
    expect(bo.notice).to_contain_text("Reconnecting")
    service.start()
    play_until(lambda view: view["status"] == "finished", 3)

    end = table.view()
    assert re.fullmatch("([0-9a-f]{32},){2}[0-9a-f]{32}", end["fairness"]["entropy"])
    # With some deals Bo misses enough turns to forfeit, and comes last whatever the totals are.
    standings = sorted(end["seats"], key=lambda seat: seat["place"])
    totals = [str(seat["score"]) for seat in standings]
    for seat, player in enumerate(players):
        expect(player.page.locator("#result .standings td.total")).to_have_text(totals)
        title = player.page.locator("#result h1").inner_text()
        assert ("You" in title) == (seat in end["winners"])


def test_the_pages_own_tables_are_paced_and_cannot_be_held_up(instance, visit):
    ann = visit(f"{instance.url}/play")
    ann.tap("Invite friends")
    view = table_of(ann, instance.api).view()
    options = view["options"]
    assert view["host_seat"] == 0
    assert options["players_manage"]
    for limit in ("turn_seconds", "max_timeouts", "break_seconds", "bot_delay_ms"):
        assert options[limit], limit


def test_the_chosen_bot_level_holds_for_the_bots_that_fill_empty_seats(instance, visit):
    ann = visit(f"{instance.url}/play")
    ann.choose(level="easy", bots=1)
    ann.tap("Invite friends", "Start with bots")
    expect(ann.hand).to_have_count(13)
    seats = table_of(ann, instance.api).view()["seats"]
    assert [seat["level"] for seat in seats] == [None, "easy", "easy", "easy"]


def test_the_host_pauses_removes_a_player_and_ends_the_game(api, sit):
    table = hosted_game(api)
    ann, bo = sit(table, 0, is_host=True), sit(table, 1)
    bo.tap("Menu")
    expect(bo.dialog.locator(".roster .tag")).to_have_text(
        ["host · online", "you", "offline", "offline"]
    )
    expect(bo.dialog.get_by_role("button")).to_have_text(
        ["Step away", "Leave", "Continue on another device", "Close"]
    )
    bo.tap("Close")

    ann.tap("Menu", "Pause")
    expect(bo.status).to_have_text("Paused")
    expect(bo.button("Resume")).to_be_hidden()
    ann.tap("Resume")
    ann.wait_for_turn()

    bo.tap("Menu", "Step away")
    ann.tap("Menu", ann.button(re.compile("Skip .Cy")))
    for seat in (1, 2):
        expect(ann.seat(seat)).to_contain_text("away")
    ann.tap(ann.button(re.compile("Remove .Bo")), "Remove")
    expect(bo.prompt).to_have_text("The host removed you. You are watching.")
    expect(bo.hand).to_have_count(0)
    expect(ann.seat(1)).to_contain_text("removed")
    expect(ann.dialog).to_have_count(0)
    ann.tap("Menu")
    expect(ann.dialog.locator(".roster .tag").nth(1)).to_have_text("removed, a bot plays")
    ann.tap("Leave")
    expect(ann.dialog).to_contain_text("The others play on with no host")
    ann.tap("Go back")
    ann.tap("Menu", "End game", "End the game")
    expect(bo.heading("The game was ended")).to_be_visible()
    assert table.view()["end_reason"] == "aborted"


def test_a_guest_is_offered_to_end_a_pause_that_has_lasted_two_minutes(api, sit):
    table = hosted_game(api)
    ok(table.post("/pause", table.host))
    bo = sit(table, 1)
    expect(bo.prompt).to_contain_text("you can after two minutes")
    expect(bo.button("Resume")).to_be_hidden()
    let_pass(table, 120)
    bo.tap("Resume")
    expect(bo.status).to_contain_text("Ann")


def test_the_guests_go_on_when_the_host_leaves_the_waiting_room(api, sit, visit):
    table = waiting_room(api, [*PEOPLE[:2], OPEN, OPEN])
    ann, bo = sit(table, 0, is_host=True), sit(table, 1)
    expect(bo.page.locator("#guests .tag").first).to_have_text("host · online")
    expect(bo.button("Start with bots")).to_be_hidden()
    ann.tap("Leave")
    expect(ann.dialog).to_contain_text("the table stays open with no host")
    ann.tap("Leave the game")
    expect(bo.notice).to_have_text(re.compile("Ann. left"))
    expect(ann.button("Play against bots")).to_be_visible()

    assert table.join(name="Cy")["seat"] == 0
    expect(bo.page.locator("#guests li").first).to_contain_text("Cy")
    expect(bo.page.locator("#guests")).not_to_contain_text("host")
    expect(bo.text("Any player can start the game.")).to_be_visible()
    bo.tap("Start with bots")
    expect(bo.hand).to_have_count(13)


def test_the_host_closes_the_table_and_cancels_it(api, sit, visit):
    table = waiting_room(api, [*PEOPLE[:2], OPEN, OPEN])
    ann, bo, cy = sit(table, 0, is_host=True), sit(table, 1), visit(address(table))
    expect(cy.button("Join")).to_be_visible()
    ann.tap(ann.text("Open to newcomers"))
    expect(cy.heading("This table is closed")).to_be_visible()
    expect(cy.button("Join")).to_be_hidden()
    ann.tap("Cancel game", "Cancel the game")
    for guest in (bo, cy):
        expect(guest.heading("The game was cancelled")).to_be_visible()


def test_a_full_or_private_table_offers_no_seat_that_it_lacks(api, visit):
    cy = visit(address(waiting_room(api)))
    expect(cy.heading("This table is full")).to_be_visible()
    expect(cy.page.locator("#join")).to_be_hidden()

    cy.page.goto(address(game(api, spectators=False)))
    expect(cy.heading("A private table")).to_be_visible()
    expect(cy.page.locator("#join")).to_be_hidden()

    cy.page.goto(address(game(api, [*PEOPLE[:3], OPEN], spectators=False)))
    cy.join("Cy")
    expect(cy.hand).to_have_count(13)


def test_a_reload_and_a_second_tab_get_the_seat_whose_answer_was_lost(api, visit):
    table = game(api, [PEOPLE[0], OPEN, OPEN, OPEN])
    bo = visit(address(table))
    second = bo.new_tab(address(table))
    expect(second.button("Join")).to_be_visible()

    def lose_the_answer(route):
        request = route.request
        key = request.headers["idempotency-key"]
        ok(table.post("/seats", body=request.post_data_json, once=key), 201)
        route.abort()

    for tab in (bo, second):
        tab.page.route("**/seats", lose_the_answer)
        tab.enter_name("Bo")
        tab.tap("Join")
        expect(tab.page.locator("#guests li").nth(1)).to_contain_text("Bo")
    bo.page.close()
    for tab in (bo.new_tab(address(table)), second):
        expect(tab.page.locator("#guests .tag").nth(1)).to_have_text("you")
    assert [seat["kind"] for seat in table.view()["seats"]] == ["human", "human", "open", "open"]


def test_the_next_visit_gets_the_table_whose_answer_was_lost(instance, visit):
    ann = visit(f"{instance.url}/play")
    expect(ann.button("Invite friends")).to_be_visible()
    with ann.page.expect_request(lambda request: request.method == "POST") as sent:
        ann.page.route("**/v1/games", lambda route: route.abort())
        ann.tap("Invite friends")
    key = {"Idempotency-Key": sent.value.headers["idempotency-key"]}
    made = ok(instance.api.post("/v1/games", json=sent.value.post_data_json, headers=key), 201)
    ann.page.close()
    assert ann.new_tab(f"{instance.url}/play").game_id == made["game"]["id"]


def test_a_player_whose_seat_is_moved_is_told_why_they_only_watch(api, sit):
    table = game(api)
    ann = sit(table)
    ann.wait_for_turn()
    ok(table.post("/seats/0/token", SANDBOX_KEY))
    expect(ann.prompt).to_have_text(re.compile("given a new link.*You are watching"))
    ok(api.delete(table.path, auth=SANDBOX_KEY), 204)
    expect(ann.heading("This game is gone")).to_be_visible()


def test_a_player_who_was_removed_is_not_told_that_they_left(api, sit):
    table = waiting_room(api, [*PEOPLE[:2], OPEN, OPEN])
    bo = sit(table, 1)
    expect(bo.button("Leave")).to_be_visible()
    with bo.locked():
        ok(table.leave(1, table.host), 204)
        ok(table.leave(table.join(name="Cy")["seat"]), 204)
    expect(bo.text("The host removed you.")).to_be_visible()


def test_a_friend_who_was_removed_from_a_private_table_can_join_when_it_opens_again(api, sit):
    table = waiting_room(api, [*PEOPLE[:2], OPEN, OPEN], spectators=False)
    bo = sit(table, 1)
    expect(bo.button("Leave")).to_be_visible()
    ok(table.update(public_join=False))
    ok(table.leave(1, table.host), 204)
    expect(bo.heading("You no longer have a seat here")).to_be_visible()
    expect(bo.page.locator("#join")).to_be_hidden()
    ok(table.update(public_join=True))
    bo.join("Bo")
    expect(bo.page.locator("#guests .tag").nth(1)).to_have_text("you")


def test_a_host_on_a_second_device_can_start_the_game(api, sit):
    ann = sit(waiting_room(api, [PEOPLE[0], OPEN, OPEN, OPEN]))
    ann.tap("Start with bots")
    expect(ann.hand).to_have_count(13)


def test_a_player_who_left_does_not_win_through_their_bot(api, sit):
    table = game(api, rounds=1)
    bo = sit(table, 1)
    expect(bo.hand).to_have_count(13)
    ok(table.leave(0), 204)
    expect(bo.text(re.compile("Ann. left, and so forfeited"))).to_be_visible()
    game_over = table.view()
    assert (game_over["seats"][0]["score"], game_over["winners"]) == (0, [2])
    expect(bo.heading(re.compile(f"{game_over['seats'][2]['name']}. wins"))).to_be_visible()
    expect(bo.page.locator(".standings tbody tr").last).to_contain_text("Ann")


def test_other_tabs_leave_the_browsers_six_connections_free(api, sit):
    live = game(api, deal=RUN_DEAL)
    ann = sit(live)
    under_way = set()
    ann.context.on("request", lambda request: under_way.add(request))
    for end in ("requestfinished", "requestfailed"):
        ann.context.on(end, lambda request: under_way.discard(request))
    for _ in range(5):
        over = game(api, [PEOPLE[0], BOT, BOT, BOT], rounds=1)
        ok(over.play(0, OUT_IN_ONE))
        tab = ann.new_tab(f"{address(over)}&token={over.tokens[0]}")
        expect(tab.heading("You win")).to_be_visible()
    for _ in range(5):
        other = game(api, deal=RUN_DEAL)
        tab = ann.new_tab(f"{address(other)}&token={other.tokens[1]}")
        expect(tab.hand).to_have_count(13)
        tab.hide()

    def only_anns_tab_is_connected():
        ann.page.title()  # Playwright passes on its events only during a call.
        return all(request.frame.page == ann.page for request in under_way)

    wait_until(only_anns_tab_is_connected, "the other tabs to hold no connection")
    ann.take_turn()
    assert live.view()["round"]["pile"] == laid("AS")
    ok(other.play(0, "AS"))
    expect(tab.page).to_have_title("Your turn 1:00 · Red Nines")


def test_a_guest_goes_on_past_an_absent_host_who_can_come_back(api, sit):
    stalled = hosted_game(api, deal=RUN_DEAL)
    bo = sit(stalled, 1)
    skip = bo.button(re.compile("Go on without .Ann"))
    expect(bo.status).to_contain_text("Ann")
    expect(skip).to_be_hidden()
    let_pass(stalled, 30)
    bo.tap(skip)
    bo.wait_for_turn()
    expect(bo.history).to_contain_text(re.compile(r"Played for .Ann. \(away\): A"))

    ann = sit(stalled, 0)
    ann.tap("I\N{RIGHT SINGLE QUOTATION MARK}m back")
    expect(bo.notice).to_have_text(re.compile("Ann. is back"))
    expect(ann.button(re.compile("Go on without"))).to_be_hidden()
