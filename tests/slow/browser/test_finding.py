"""The ways into a game: links, the player's own games, and the lobby."""

import re

from playwright.sync_api import expect

from tests.slow.browser.tables import PEOPLE, address, game, play_to_the_end, waiting_room
from tests.support.client import BOT, OPEN, ok
from tests.support.notation import OUT_IN_ONE
from tests.support.servers import KEY, SANDBOX_KEY


def test_the_landing_page_leads_to_the_rules_and_to_a_game(instance, visit):
    ann = visit(instance.url)
    expect(ann.text("be the first to lay your last card")).to_be_visible()
    ann.tap(ann.link("Learn the rules"))
    expect(ann.heading("How to play")).to_be_visible()
    ann.tap("Close", "Play against bots")
    expect(ann.hand).to_have_count(13)
    expect(ann.button("Hint")).to_be_visible()
    path = f"/v1/games/{ann.game_id}"
    kinds = [seat["kind"] for seat in ok(instance.api.get(path))["seats"]]
    assert kinds == ["human", "bot", "bot", "bot"]

    ann.tap("Menu", "Leave", "Leave the game")
    expect(ann.button("Play against bots")).to_be_visible()
    assert ok(instance.api.get(path))["status"] == "abandoned"


def test_a_links_token_seats_the_player_and_leaves_the_address(api, visit):
    table = game(api, spectators=False)
    bo = visit(f"{address(table)}&token={table.tokens[1]}).")
    expect(bo.hand).to_have_count(13)
    assert bo.page.url == address(table)
    bo.page.go_back()
    assert bo.page.url == "about:blank"

    # A link with a wrong token does not make the browser forget the seat that it has.
    bo.page.goto(f"{address(table)}&token=seat_{'x' * 40}")
    expect(bo.hand).to_have_count(13)
    assert bo.cards() == table.view(1)["you"]["hand"]


def test_a_link_works_with_what_it_picks_up_in_a_message(api, visit):
    link = address(game(api, [PEOPLE[0], OPEN, OPEN, OPEN]))
    bo = visit("about:blank")
    pasted = [link + tail for tail in (".", ")", "%20")]
    for url in (*pasted, *(link.replace("/play", path) for path in ("/play/", "/Play."))):
        bo.page.goto("about:blank")
        bo.page.goto(url)
        expect(bo.heading("Take a seat")).to_be_visible()


def test_every_live_seat_is_listed_and_none_is_forgotten(api, instance, visit):
    tables = [game(api) for _ in range(31)]
    tickets = [{"id": table.id, "token": table.tokens[1]} for table in tables]
    tickets[-1]["token"] = tables[-1].tokens[0]  # The oldest one waits for the player.
    won, gone = game(api, [PEOPLE[0], BOT, BOT, BOT], rounds=1), game(api)
    ok(won.play(0, OUT_IN_ONE))
    ok(api.delete(gone.path, auth=SANDBOX_KEY), 204)
    tickets[:0] = [{"id": table.id, "token": table.tokens[0]} for table in (won, gone)]

    ann = visit(f"{instance.url}/play", tickets=tickets)
    ann.tap("Invite friends")
    expect(ann.heading("Waiting for 3 players")).to_be_visible()
    ann.tap(ann.link("Red Nines: start screen"))
    rows = ann.page.locator("#own-games a")
    expect(rows.locator(".badge")).to_have_text(
        ["Your turn", "Waiting", *["In play"] * 30, "You won"]
    )
    expect(rows.first).to_contain_text(re.compile("With .Bo., .Cy. and .Di.Round 1 of 4"))
    ann.tap(rows.first)
    ann.wait_for_turn()
    assert ann.game_id == tables[-1].id


def test_every_past_game_can_be_reached_and_a_cancelled_table_takes_no_place(api, instance, visit):
    past = [game(api, rounds=1) for _ in range(5)]
    for table in past:
        play_to_the_end(table)
    cancelled = waiting_room(api)
    cancelled.manage("/abort")
    tickets = [{"id": table.id, "token": table.tokens[0], "isOver": True} for table in past]
    tickets.append({"id": cancelled.id, "token": cancelled.tokens[1]})
    ann = visit(f"{instance.url}/play", tickets=tickets)
    badges = ann.page.locator("#own-games .badge")
    expect(badges).to_have_text(["Cancelled", *["You won"] * 3])
    ann.tap(badges.first)
    expect(ann.text("The host called it off")).to_be_visible()

    ann.tap(ann.link("New game"), "Invite friends", "Cancel game", "Cancel the game")
    ann.tap(ann.link("New game"))
    expect(badges).to_have_text(["You won"] * 3)
    ann.tap("Show earlier games")
    expect(badges).to_have_text(["You won"] * 5)
    expect(ann.button("Show earlier games")).to_be_hidden()


def test_the_list_shows_a_rematch_that_waits_and_a_seat_that_is_away(api, instance, visit):
    plain, away, over = game(api), game(api), game(api, rounds=1)
    ok(away.post("/seats/1/away", away.tokens[1]))
    play_to_the_end(over)
    over.rematch(0)
    tickets = [{"id": table.id, "token": table.tokens[1]} for table in (plain, away, over)]
    bo = visit(f"{instance.url}/play", tickets=tickets)
    badges = bo.page.locator("#own-games .badge")
    expect(badges).to_have_text(["You are away", "Rematch waiting", "In play"])
    bo.tap(badges.nth(1), "No, thanks")
    expect(badges).to_have_text(["You are away", "In play", "Finished"])


def test_the_game_that_ended_last_is_watched_for_a_rematch(api, instance, visit):
    past = [game(api, rounds=1) for _ in range(4)]
    for table in past:
        play_to_the_end(table)
    past[-1].rematch(0)
    tickets = [
        {"id": one.id, "token": one.tokens[1], "isOver": True, "about": {"endedAt": at}}
        for at, one in enumerate(past)
    ]
    bo = visit(f"{instance.url}/play", tickets=tickets)
    expect(bo.page.locator("#own-games .badge").first).to_have_text("Rematch waiting")


def test_a_table_that_its_host_lists_is_joined_from_the_lobby(instance, visit):
    ann = visit(f"{instance.url}/play")
    ann.enter_name("Lister")
    ann.tap("Invite friends", ann.text("List under"))
    bo = visit(f"{instance.url}/play")
    bo.tap(bo.link(re.compile("Lister.*3 free")))
    bo.join("Bo")
    expect(ann.heading("Waiting for 2 players")).to_be_visible()


def test_without_anonymous_games_the_page_only_joins_by_link(servers, redis, visit):
    service = servers.instance(redis, allow_anonymous="false")
    bo = visit(f"{service.url}/play")
    expect(bo.heading("By invitation only")).to_be_visible()
    expect(bo.button("Play against bots")).to_be_hidden()

    expect(bo.link("Start the lessons")).to_be_hidden()

    options = {"public_join": True, "spectators": True}
    bo.page.goto(address(service.api.create([OPEN, BOT, BOT, BOT], KEY, options)))
    bo.tap("Join")
    expect(bo.hand).to_have_count(13)


def test_old_games_are_not_forgotten_and_opening_one_moves_nothing(api, instance, visit):
    past = [game(api, [PEOPLE[0], {"name": f"Guest {n}"}, BOT, BOT], rounds=1) for n in range(33)]
    for table in past:
        play_to_the_end(table)
    tickets = [{"id": table.id, "token": table.tokens[0], "isOver": True} for table in past]
    ann = visit(f"{instance.url}/play", tickets=tickets)
    titles = ann.page.locator("#own-games b")
    for shown in (13, 23, 33):
        ann.tap("Show earlier games")
        expect(titles).to_have_count(shown)
    order = titles.all_text_contents()

    ann.tap(titles.last)
    expect(ann.heading("You win")).to_be_visible()
    ann.tap(ann.link("New game"))
    expect(titles).to_have_text(order)
