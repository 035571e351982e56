"""Taking a turn at /play."""

import re

from playwright.sync_api import expect

from tests.slow.browser.tables import (
    PEOPLE,
    RUN_DEAL,
    address,
    game,
    hosted_game,
    let_pass,
    play_to_the_end,
    position,
    sandbox,
    turns_of,
)
from tests.slow.browser.visitor import PHONE, PLAIN_HOST
from tests.support.client import BOT, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, laid


def test_a_turn_is_private_until_it_is_sent_and_a_double_tap_chooses_one_card(api, sit):
    table = game(api, deal=RUN_DEAL)
    version = table.view()["version"]
    ann = sit(table, size=PHONE)
    ann.tap(ann.card("7S"))
    ann.double_tap(ann.card("8S"))
    expect(ann.pile).to_have_count(2)
    assert ann.cards(ann.chosen) == ["7S", "8S"]

    ann.tap(ann.card("9H"))
    expect(ann.pile).to_have_count(3)
    ann.tap("Take back")
    expect(ann.pile).to_have_count(2)
    ann.tap(ann.card("7S"))  # The eight goes back with it.
    expect(ann.chosen).to_have_count(0)
    assert table.view()["version"] == version

    ann.tap(ann.card("7S"), ann.card("8S"))
    expect(ann.pile).to_have_count(2)
    ann.double_tap(ann.play_button)
    expect(ann.status).to_contain_text("Bo")
    assert table.view()["round"]["pile"] == laid("7S 8S")
    assert "9H" in ann.cards()


def test_a_second_tap_does_not_land_on_what_the_first_brought_up(instance, visit):
    ann = visit(f"{instance.url}/play", size=PHONE)
    ann.double_tap("Invite friends", then="Start with bots")
    assert ann.page.evaluate("tapWasRefused")
    assert ok(instance.api.get(f"/v1/games/{ann.game_id}"))["status"] == "waiting"

    ann.tap(ann.link("Red Nines: start screen"))
    ann.double_tap("Play against bots", then=ann.hand.first)
    expect(ann.hand).to_have_count(13)
    expect(ann.chosen).to_have_count(0)


def test_a_red_nine_asks_for_its_rank_and_can_be_kept(api, sit):
    table = game(api, deal=RUN_DEAL)
    ann = sit(table, size=PHONE)
    ann.double_tap(ann.card("9H"), then="ace")
    expect(ann.dialog.locator("#ranks button")).to_have_count(13)
    ann.double_tap("Keep it", then=ann.hand.first)
    expect(ann.chosen).to_have_count(0)

    ann.tap(ann.card("9H"), "queen", ann.card("KS"))
    expect(ann.prompt).to_have_text("Now lead again, with any card.")
    expect(ann.play_button).to_be_disabled()
    ann.tap(ann.card("AS"))
    ann.send()
    assert table.view()["round"]["pile"] == laid("9H=12 KS AS")
    expect(ann.pile.first).to_have_accessible_name("nine of hearts as a queen")


def test_a_held_key_chooses_one_card_and_the_keyboard_finishes_the_turn(api, sit):
    table = game(api, deal=RUN_DEAL)
    ann = sit(table)
    keyboard, focused = ann.page.keyboard, ann.page.locator(":focus")
    ann.wait_for_turn()
    keyboard.press("Tab")
    expect(focused).to_have_accessible_name("ace of spades")
    for _ in range(8):  # Every keydown after the first is an auto-repeat.
        keyboard.down("Enter")
    keyboard.up("Enter")
    expect(ann.pile).to_have_count(1)
    assert ann.cards(ann.chosen) == ["AS"]

    ok(table.leave(3), 204)  # The version moves, and the turn is still Ann's.
    expect(ann.notice).to_contain_text("left. A bot plays on.")
    expect(focused).to_have_accessible_name("ace of spades")
    for _ in range(4):
        keyboard.press("Tab")
    expect(focused).to_have_text("Play 1 card")
    for _ in range(8):
        keyboard.down("Enter")
    expect(ann.status).to_contain_text("Bo")
    expect(ann.page.locator("#log")).to_contain_text("You laid the ace of spades.")
    assert table.view()["round"]["pile"] == laid("AS")


def test_the_prompt_names_only_what_the_player_can_do(api, sit):
    ann = sit(game(api, deal=RUN_DEAL))
    expect(ann.prompt).to_have_text("Tap any card to lead.")
    ann.tap(ann.card("3S"))
    expect(ann.prompt).to_have_text(
        "You may add a three to the set, use a red nine as a three or a four, or press Play."
    )
    ann.tap(ann.card("JS"))
    expect(ann.prompt).to_have_text("That card does not fit: the pile needs a four. Take it back.")
    ann.tap("Take back", "Take back", ann.card("7S"))
    expect(ann.prompt).to_have_text("Lay an eight or use a red nine as a seven or an eight.")


def test_a_hint_is_chosen_but_not_sent(api, sit):
    table = game(api, [PEOPLE[0], BOT, BOT, BOT], RUN_DEAL, hints=True)
    hint = ok(table.get("/hint", table.tokens[0]))["cards"]
    ann = sit(table)
    ann.tap("Hint")
    expect(ann.chosen).to_have_count(len(hint))
    assert table.view()["round"]["pile"] == []
    ann.send()
    assert next(event["cards"] for event in table.events() if "cards" in event) == hint


def test_a_timeout_says_what_was_played_and_stays_in_the_history(api, sit):
    seats = [PEOPLE[0], BOT, BOT, PEOPLE[3]]
    table = game(api, seats, RUN_DEAL, turn_seconds=60, bot_delay_ms=10_000)
    ann = sit(table, 0)
    ann.wait_for_turn()
    let_pass(table, 60)
    expect(ann.notice).to_have_text("You ran out of time. Played for you: A")
    expect(ann.notice.get_by_role("img")).to_have_accessible_name("ace of spades")
    line = sit(table, 3).history.locator("[data-type=timed_out]").last
    expect(line).to_have_text(re.compile("Ann. ran out of time. Played for them: A"))


def test_a_break_holds_the_clock_until_the_scores_are_read(api, sit):
    deal = [" ".join(hand) for hand in QUICK_DEAL]
    deal[:2] = deal[0].replace("KS", "9H"), deal[1].replace("9H", "KS")
    seats = [*PEOPLE[:2], BOT, BOT]
    table = game(api, seats, [hand.split() for hand in deal], break_seconds=600, turn_seconds=60)
    bo = sit(table, 1)
    expect(bo.hand).to_have_count(13)
    result = ok(table.play(0, deal[0]))["last_round"]

    expect(bo.dialog).to_contain_text("A red nine as the last card doubles")
    assert [hand["multiplier"] for hand in result["hands"][1:]] == [4, 2, 2]
    for hand in result["hands"][1:]:
        row = bo.dialog.locator("tbody tr").nth(hand["seat"])
        points = f"{hand['points']}\N{MULTIPLICATION SIGN}{hand['multiplier']}"
        expect(row.locator("td")).to_have_text([points, str(hand["score"])])
        expect(row.get_by_role("img")).to_have_count(13)
    assert table.view()["round"]["deadline"] is None

    bo.tap("Ready")
    expect(bo.prompt).to_have_text(re.compile("Waiting for .Ann"))
    expect(bo.page.locator("#hand :focus")).to_have_count(1)
    ok(table.post("/ready", table.tokens[0]))
    bo.wait_for_turn()
    expect(bo.page.locator("#round")).to_have_text("Round 2 of 4")
    assert bo.cards() == table.view(1)["you"]["hand"]


def test_the_turn_and_the_services_clock_show_over_a_dialog_and_in_the_title(api, sit):
    table = api.create(PEOPLE, first_deal=RUN_DEAL, options={"turn_seconds": 300})
    bo = sit(table, 1, size=PHONE)
    bo.page.clock.set_system_time("2001-01-01")
    bo.page.reload()
    expect(bo.hand).to_have_count(13)
    bo.tap("Rules")
    ok(table.play(0, "AS"))
    turn = bo.dialog.locator(".turn")
    expect(turn).to_have_text(re.compile("Your turn4:[345]"))
    expect(turn).to_be_in_viewport(ratio=1)
    expect(bo.page).to_have_title(re.compile("Your turn 4:[345]"))


def test_paced_bots_are_drawn_one_turn_at_a_time(api, sit):
    table = game(api, [PEOPLE[0], BOT, BOT, BOT], RUN_DEAL, bot_delay_ms=10_000, turn_seconds=60)
    ann = sit(table)
    ann.tap(ann.card("AS"))
    ann.send()
    expect(ann.status).to_have_text(re.compile("Wren. to play"))
    expect(ann.seat(1)).to_have_attribute("aria-current", "true")
    expect(ann.page.get_by_role("timer")).to_be_hidden()


def test_taps_made_offline_are_marked_and_all_arrive(api, sit):
    table = game(api, deal=RUN_DEAL)
    ann = sit(table)
    ann.wait_for_turn()
    ann.context.set_offline(True)
    ann.tap(ann.card("7S"), ann.card("8S"))
    expect(ann.chosen).to_have_count(2)
    ann.tap("Play 2 cards")
    expect(ann.prompt).to_have_text("Sending…")
    expect(ann.notice).to_contain_text("Reconnecting")
    ok(table.leave(3), 204)  # Her play is now for an old version, but still for this turn.

    ann.context.set_offline(False)
    expect(ann.status).to_contain_text("Bo")
    assert table.view()["round"]["pile"] == laid("7S 8S")
    expect(ann.history).to_contain_text("left")
    expect(ann.text("Reconnecting")).to_be_hidden()


def test_a_lost_answer_is_asked_for_again_with_the_same_key(api, instance, sit):
    table = game(api, deal=RUN_DEAL)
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
    ann.tap(ann.card("AS"))
    ann.send()
    assert keys == [keys[0]] * 2
    assert table.view()["round"]["pile"] == laid("AS")


def test_offline_the_page_does_not_guess_what_may_follow_a_card(api, sit):
    ann = sit(game(api, deal=RUN_DEAL))
    ann.wait_for_turn()
    ann.context.set_offline(True)
    ann.tap(ann.card("JS"))
    expect(ann.prompt).to_have_text("Checking your cards…")
    expect(ann.playable).to_have_count(0)
    expect(ann.page.locator("#need")).not_to_contain_text("Any")
    ann.context.set_offline(False)
    expect(ann.prompt).to_contain_text("use a red nine as a jack or a queen")


def test_the_chosen_cards_outlast_a_pause_and_a_reload_but_not_their_turn(api, sit):
    table = hosted_game(api, deal=RUN_DEAL)
    ann = sit(table, size=PHONE)
    latest = ann.page.locator("#latest")
    ann.tap(ann.card("9H"), "queen", ann.card("KS"))
    expect(ann.pile).to_have_count(2)
    table.manage("/pause")
    expect(latest).to_have_text("The game was paused.")
    expect(ann.chosen).to_have_count(2)
    ann.page.reload()
    expect(ann.status).to_have_text("Paused")
    table.manage("/resume")
    expect(latest).to_have_text("The game was resumed.")
    expect(ann.pile.first).to_have_accessible_name("nine of hearts as a queen")
    expect(ann.prompt).to_have_text("Now lead again, with any card.")

    with ann.locked():
        for _ in PEOPLE:
            table.take_turn()
    ann.page.reload()
    ann.wait_for_turn()
    expect(ann.chosen).to_have_count(0)


def test_taps_made_offline_outlast_a_reload(api, sit):
    table = game(api, deal=RUN_DEAL)
    ann = sit(table)
    ann.wait_for_turn()
    ann.page.route("**/preview", lambda route: route.abort())
    ann.tap(ann.card("7S"), ann.card("8S"))
    expect(ann.notice).to_contain_text("Reconnecting")
    ann.page.goto("about:blank")
    ann.page.unroute("**/preview")
    ann.page.goto(address(table))
    expect(ann.pile).to_have_count(2)
    ann.send()
    assert turns_of(table) == ["7S 8S"]


def test_the_winning_cards_come_before_the_scores_and_the_break_counts_down(api, sit):
    table = position(api, "TC", "JS 9H", "AS 9D", "2C", "KD", rounds=2, break_seconds=45)
    bo = sit(table, 1, size=PHONE)
    expect(bo.hand).to_have_count(2)
    bo.page.evaluate("haste.lingers = true")
    ok(table.play(0, "JS 9H"))
    expect(bo.dialog.get_by_role("heading")).to_have_text(re.compile("Ann. went out"))
    assert bo.cards(bo.dialog) == ["JS", "9H"]
    bo.page.evaluate("haste.endFinale()")
    expect(bo.heading("Round 1 scores")).to_be_visible()
    expect(bo.dialog.locator(".turn")).to_have_text("Next round0:45")

    bo.page.evaluate("haste.lingers = true")
    play_to_the_end(table)
    expect(bo.dialog.get_by_role("heading")).to_contain_text("went out")
    bo.tap("See the scores")
    expect(bo.page.locator("#result .standings")).to_be_visible()
    expect(bo.dialog).to_have_count(0)


def test_a_remark_goes_when_it_stops_being_true(api, sit):
    table = game(api, deal=RUN_DEAL)
    bo = sit(table, 1)
    bo.tap(bo.card("AH"))
    expect(bo.notice).to_have_text("Wait for your turn.")
    ok(table.play(0, "AS"))
    bo.wait_for_turn()
    assert bo.text("Wait for your turn.").count() == 0


def test_a_timeout_is_told_beside_the_history_until_its_round_ends(api, sit):
    table = position(api, "", "2S KS", "3H", "8H", "JH", turn_seconds=60)
    ann = sit(table, size=PHONE)
    ann.wait_for_turn()
    let_pass(table, 60)
    expect(ann.notice).to_contain_text("You ran out of time")
    ann.tap("History")
    expect(ann.dialog.locator(".history")).to_contain_text("You ran out of time")
    ann.tap("Close")
    ok(table.play(1, "3H"))
    ann.tap("Close")  # the score sheet
    expect(ann.page.locator("#round")).to_have_text("Round 2 of 4")
    assert ann.notice.count() == 0


def test_a_phone_that_was_locked_for_minutes_catches_up_and_plays_on(api, sit):
    table = position(api, "", "2S 5S 7S KS", "QH", "8H JD", "JH", turn_seconds=60)
    ann = sit(table, size=PHONE)
    ann.tap(ann.card("7S"))
    expect(ann.pile).to_have_count(1)
    with ann.locked():
        let_pass(table, 4 * 60)
        sandbox(table, "disconnect")
    expect(ann.notice).to_have_text("You ran out of time. Played for you: 2")
    ann.wait_for_turn()
    assert (ann.cards(), ann.chosen.count()) == (["5S", "7S", "KS"], 0)
    expect(ann.page.get_by_role("timer")).to_have_text("1:00")
    ann.tap(ann.card("5S"))
    ann.send()
    assert turns_of(table) == ["2S", "5S"]


def test_a_game_shows_its_house_rules_and_what_a_card_costs(api, sit):
    table = game(api, auto_pass=True, sets_on_restart=True)
    bo = sit(table, 1)
    for sheet in ("Rules", "Menu"):
        bo.tap(sheet)
        expect(bo.dialog).to_contain_text("automatic passes · sets on every lead")
        bo.tap("Close")
    ok(table.play(0, OUT_IN_ONE))
    expect(bo.dialog).to_contain_text("An ace costs 20")
