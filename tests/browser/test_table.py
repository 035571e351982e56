"""The reference table at /play."""

import re

from playwright.sync_api import expect

from tests.browser.visitor import PHONE, PLAIN_HOST
from tests.support.client import BOT, HUMAN, OPEN, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, laid
from tests.support.servers import KEY

SEED = "07" * 32
# Seat 0 gets both red nines.
WILD_DEAL = [QUICK_DEAL[1], QUICK_DEAL[0], *QUICK_DEAL[2:]]
NAMES = ["<img src=x onerror=alert(1)>", "שלום مرحبا\u202e", "👩‍👩‍👧 &amp; co", "W" * 64]


def quick_game(api, seats=(HUMAN,) * 4, **options):
    return api.create(seats, key=KEY, first_deal=QUICK_DEAL, options=options)


def id_of(visitor):
    return visitor.page.url.partition("#game=")[2]


def test_two_players_and_two_bots_finish_through_a_reload_and_a_restart(servers, visit):
    service = servers.instance()
    ann = visit(service.url)
    ann.page.get_by_role("link", name="Play a game").click()
    ann.enter_name("Ann")
    ann.choose(rounds=2, bots=2, level="easy")
    ann.button("Invite friends").click()
    expect(ann.heading("Waiting for 1 player")).to_be_visible()
    link = ann.page.get_by_label("Send this link").input_value()
    path = f"/v1/games/{id_of(ann)}"
    assert link == f"{service.url}/play#game={ok(service.api.get(path))['id']}"

    bo = visit(link)
    bo.enter_name("Bo")
    bo.button("Join").click()
    players = [ann, bo]
    for player in players:
        player.set_pace("No pauses")

    def reload():
        expect(bo.page.locator("#prompt")).to_contain_text("Your turn")
        cards = bo.cards()
        bo.page.reload()
        bo.wait_for_turn()
        assert bo.cards() == cards

    def restart():
        service.stop()
        for player in players:
            expect(player.page.get_by_text("Reconnecting")).to_be_visible()
        service.start()
        for player in players:
            expect(player.page.get_by_text("Reconnecting")).to_be_hidden()

    upsets, round_read, plays = [reload, restart], 1, 0
    while (game := ok(service.api.get(path)))["status"] == "playing":
        if game["round"]["number"] > round_read:
            round_read += 1
            for player in players:
                expect(player.heading("Round 1 scores")).to_be_visible()
                player.button("Continue").click()
        player = players[game["round"]["turn"]]
        player.wait_for_turn()
        # One upset in each round. Bo leads round 2, so neither can be missed.
        while player is bo and len(upsets) > 2 - round_read:
            upsets.pop(0)()
        ordinary = player.playable.filter(has_not=player.page.locator("[data-card^='9']"))
        can_tap = plays < 6 and ordinary.count()
        plays += 1
        player.press(ordinary.first if can_tap else player.button("Play for me"))

    assert game["status"] == "finished"
    assert not upsets
    assert re.fullmatch("[0-9a-f]{32}", game["fairness"]["entropy"])
    totals = [str(score) for score in sorted(seat["score"] for seat in game["seats"])]
    for seat, player in enumerate(players):
        expect(player.page.locator("#result .standings td.total")).to_have_text(totals)
        assert ("You" in player.page.locator("#result h1").inner_text()) == (
            seat in game["winners"]
        )


def test_one_click_starts_a_game_against_bots_and_leaving_ends_it(instance, visit):
    ann = visit(f"{instance.url}/play")
    ann.button("Play against bots").click()
    expect(ann.hand).to_have_count(13)
    path = f"/v1/games/{id_of(ann)}"
    kinds = [seat["kind"] for seat in ok(instance.api.get(path))["seats"]]
    assert kinds == ["human", "bot", "bot", "bot"]

    ann.button("Rules").click()
    expect(ann.heading("How to play")).to_be_visible()
    ann.button("Close").click()
    ann.button("Leave").click()
    ann.button("Leave the game").click()
    expect(ann.button("Play against bots")).to_be_visible()
    assert ok(instance.api.get(path))["status"] == "abandoned"


def test_the_host_starts_a_private_game_with_bots(instance, visit):
    ann = visit(f"{instance.url}/play")
    ann.choose(seats=5)
    ann.page.get_by_label("Let anyone with the link watch").uncheck()
    ann.button("Invite friends").click()
    expect(ann.heading("Waiting for 4 players")).to_be_visible()
    bo = visit(ann.page.url)
    expect(bo.page.get_by_text("This table is private")).to_be_visible()
    bo.button("Join").click()
    expect(bo.heading("Waiting for 3 players")).to_be_visible()
    expect(bo.button("Start with bots")).to_be_hidden()

    ann.button("Start with bots").click()
    for player in (ann, bo):
        expect(player.hand).to_have_count(13)
        expect(player.page.locator(".seat .tag", has_text="bot")).to_have_count(3)


def test_a_red_nine_is_laid_as_the_chosen_rank(api, sit):
    table = api.create(first_deal=WILD_DEAL)
    ann = sit(table)
    ann.button("nine of hearts").click()
    expect(ann.page.locator("#ranks button")).to_have_count(13)
    ann.press(ann.button("queen"))
    expect(ann.pile).to_have_accessible_name("nine of hearts as a queen")

    ann.press(ann.button("king of clubs"))
    ann.press(ann.button("three of hearts"))
    expect(ann.playable).to_have_accessible_name("nine of diamonds")
    ann.press(ann.playable)  # It has one possible rank, so nothing is asked.
    assert table.view()["round"]["pile"] == laid("9H=12 KC 3H 9D=4")


def test_against_bots_a_turn_ends_when_nothing_more_can_be_laid(api, sit):
    deal = [QUICK_DEAL[2], QUICK_DEAL[0], QUICK_DEAL[1], QUICK_DEAL[3]]
    table = api.create([HUMAN, BOT, BOT, BOT], first_deal=deal)
    ann = sit(table)
    ann.press(ann.button("nine of clubs"))
    started = [event["seat"] for event in table.events() if event["type"] == "turn_started"]
    assert started[:2] == [0, 1]


def test_a_turn_by_keyboard_keeps_the_focus(api, sit):
    table = api.create(first_deal=WILD_DEAL)
    ann = sit(table)
    keyboard, focused = ann.page.keyboard, ann.page.locator(":focus")
    ann.wait_for_turn()
    for key in ("Tab", "End", *["ArrowLeft"] * 5):
        keyboard.press(key)
    three = table.view(0)["you"]["hand"][7]
    expect(focused.locator("svg")).to_have_attribute("data-card", three)

    ok(table.leave(3), 204)
    expect(ann.log).to_contain_text("left the game")
    expect(focused.locator("svg")).to_have_attribute("data-card", three)

    for cards_left in (12, 11):
        keyboard.press("Enter")
        expect(ann.hand).to_have_count(cards_left)
        ann.wait_for_turn()
    expect(focused).to_have_accessible_name(re.compile("nine of"))
    keyboard.press("Tab")
    expect(focused).to_have_text("End turn")
    keyboard.press("Enter")
    expect(ann.page.locator("#prompt")).to_contain_text("Player 2")
    expect(focused).to_have_id("end-turn")
    expect(ann.log).to_contain_text("You laid the three of hearts.")
    assert [one["as_rank"] for one in table.view()["round"]["pile"]] == [3, 3]


def test_scoring_shows_the_doublings(api, sit):
    deal = [" ".join(hand) for hand in QUICK_DEAL]
    deal[:2] = deal[0].replace("KS", "9H"), deal[1].replace("9H", "KS")
    table = api.create(first_deal=[hand.split() for hand in deal])
    bo = sit(table, 1)
    expect(bo.hand).to_have_count(13)
    result = ok(table.play(0, deal[0]))["last_round"]

    expect(bo.scores).to_contain_text("went out on a red nine")
    assert [hand["multiplier"] for hand in result["hands"][1:]] == [4, 2, 2]
    for hand in result["hands"][1:]:
        row = bo.scores.locator("tbody tr").nth(hand["seat"])
        doubling = f"\N{MULTIPLICATION SIGN}{hand['multiplier']}"
        figures = [hand["points"], doubling, hand["score"], hand["score"]]
        expect(row.locator("td")).to_have_text([str(figure) for figure in figures])
        expect(row.get_by_role("img")).to_have_count(13)
    expect(bo.page.locator("#round")).to_have_text("Round 1 of 4")
    bo.button("Continue").click()
    expect(bo.page.locator("#round")).to_have_text("Round 2 of 4")
    assert bo.cards() == table.view(1)["you"]["hand"]


def test_bot_turns_are_shown_one_at_a_time(api, sit):
    table = api.create([HUMAN, BOT, BOT, BOT], seed=SEED)
    ann = sit(table, motion="no-preference")
    ann.set_pace("Steady pace")
    ann.page.clock.install(time=0)
    ann.page.clock.pause_at(60)
    ann.press(ann.button("Play for me"))
    assert table.view()["round"]["turn"] == 0

    turn, turns = ann.page.locator(".seat[aria-current=true]"), []
    while (seat := turn.get_attribute("data-seat")) != "2":
        turns.append(seat)
        ann.page.clock.run_for(200)
    assert set(turns) == {"1"}
    assert len(turns) >= 3
    expect(ann.page.locator(".seat[data-seat='1'] .act")).not_to_be_empty()
    expect(ann.page.locator(".seat[data-seat='3'] .act")).to_be_empty()
    expect(ann.playable).to_have_count(0)

    ann.button("Skip ahead").click()
    ann.wait_for_turn()
    counts = [str(table.view()["seats"][seat]["card_count"]) for seat in (1, 2, 3, 0)]
    expect(ann.page.locator(".seat .held")).to_have_text(counts)


def test_the_clock_goes_by_the_service_and_not_the_device(api, sit):
    ann = sit(api.create(options={"turn_seconds": 300}))
    ann.page.clock.set_system_time("2001-01-01")
    ann.page.reload()
    expect(ann.page.get_by_role("timer")).to_have_text(re.compile("4:[345]"))


def test_a_spectator_sees_a_timeout_and_no_hand(api, instance, visit):
    table = api.create([HUMAN, OPEN, OPEN, OPEN], options={"turn_seconds": 1})
    cy = visit(f"{instance.url}/play#game={table.id}")
    expect(cy.heading("Take a seat")).to_be_visible()
    ok(table.post("/start", table.host))
    expect(cy.page.get_by_text("You are watching")).to_be_visible()
    expect(cy.log).to_contain_text("ran out of time")
    expect(cy.hand).to_have_count(0)
    ok(api.delete(table.path, auth=table.host), 204)
    expect(cy.heading("This game is gone")).to_be_visible()


def test_a_lost_answer_is_asked_for_again_with_the_same_key(api, instance, sit):
    table = quick_game(api)
    ann = sit(table, url=instance.url.replace("127.0.0.1", PLAIN_HOST))
    assert ann.page.evaluate("typeof crypto.randomUUID") == "undefined"
    keys = []

    def lose_the_first_answer(route):
        keys.append(route.request.headers["idempotency-key"])
        if len(keys) > 1:
            return route.continue_()
        ok(table.post("/plays", table.tokens[0], route.request.post_data_json, once=keys[0]))
        return route.abort()

    ann.page.route("**/plays", lose_the_first_answer)
    ann.press(ann.button("ace of spades"))
    assert keys == [keys[0]] * 2
    expect(ann.pile).to_have_count(1)
    assert table.view()["round"]["pile"] == laid("AS")


def test_a_player_catches_up_after_being_offline(api, sit):
    table = quick_game(api)
    bo = sit(table, 1)
    expect(bo.hand).to_have_count(13)
    bo.page.context.set_offline(True)
    expect(bo.page.get_by_text("Reconnecting")).to_be_visible()
    ok(table.play(0, "QS KS AS", end_turn=False))
    bo.page.context.set_offline(False)
    expect(bo.pile).to_have_count(3)
    expect(bo.log).to_contain_text("laid the queen of spades, king of spades, and ace of spades")
    expect(bo.page.get_by_text("Reconnecting")).to_be_hidden()


def test_a_player_whose_token_dies_is_told_and_goes_on_watching(api, sit):
    table = quick_game(api)
    ann = sit(table)
    ann.wait_for_turn()
    ok(table.post("/seats/0/token", KEY))
    expect(ann.page.get_by_text("You no longer hold a seat")).to_be_visible()
    expect(ann.page.get_by_text("You are watching")).to_be_visible()
    expect(ann.hand).to_have_count(0)


def test_a_rematch_reaches_the_other_player(api, sit):
    table = quick_game(api, [{"name": "Ann"}, {"name": "Bo"}, HUMAN, BOT], rounds=1)
    ann, bo = sit(table, 0), sit(table, 1)
    ann.press(ann.button("Play for me"))
    expect(ann.heading("You win")).to_be_visible()
    expect(bo.heading(re.compile("Ann. wins"))).to_be_visible()

    ann.button("Rematch").click()
    expect(ann.heading("Waiting for 2 players")).to_be_visible()
    bo.button("Join the rematch").click()
    bo.button("Start with bots").click()
    for player in (ann, bo):
        expect(player.hand).to_have_count(13)
        assert id_of(player) == table.view()["rematch_id"]
    assert ann.cards() != bo.cards()


def test_names_are_text(api, sit):
    seats = [{"name": name} for name in NAMES[:3]]
    table = quick_game(api, [*seats, OPEN], rounds=1)
    player = sit(table, 1, viewport=PHONE)

    def check(selector, names):
        expect(player.page.locator(selector)).to_have_count(len(names))
        assert sorted(player.page.locator(selector).all_text_contents()) == sorted(names)
        assert player.page.locator("main img").count() == 0
        assert player.overflow() == 0

    check("#guests bdi", [*NAMES[:3], "Open seat"])
    table.join(KEY, name=NAMES[3])
    check(".seat bdi", NAMES)
    expect(player.page.locator("#prompt")).to_contain_text(NAMES[0])
    ok(table.play(0, OUT_IN_ONE))
    check("#result .standings bdi", NAMES)
    expect(player.page.locator("#result h1")).to_contain_text(NAMES[0])


def test_sixteen_seats_fit_a_phone(api, sit):
    seats = [{"name": f"{number} {'W' * 60}"} for number in range(15)]
    table = api.create([*seats, OPEN], seed=SEED, options={"rounds": 2, "turn_seconds": 600})
    player = sit(table, viewport=PHONE)
    expect(player.page.locator("#guests li")).to_have_count(16)
    assert player.overflow() == 0

    table.join()
    for _ in range(16):
        table.take_turn()
    player.wait_for_turn()
    expect(player.page.locator(".seat")).to_have_count(16)
    assert player.overflow() == 0
    for part in player.page.locator(".seat, #pile, #hand, #end-turn").all():
        expect(part).to_be_in_viewport(ratio=0.99)

    while table.take_turn()["last_round"] is None:
        pass
    expect(player.scores.locator("tbody tr")).to_have_count(16)
    assert player.overflow() == 0


def test_without_anonymous_games_the_page_only_joins_by_link(servers, redis, visit):
    service = servers.instance(redis, allow_anonymous="false")
    bo = visit(f"{service.url}/play")
    expect(bo.heading("By invitation only")).to_be_visible()
    expect(bo.button("Play against bots")).to_be_hidden()

    table = service.api.create([OPEN, BOT, BOT, BOT], key=KEY, options={"public_join": True})
    bo.page.goto(f"{service.url}/play#game={table.id}")
    bo.button("Join").click()
    expect(bo.hand).to_have_count(13)
