"""The result of a game, and its replay."""

import re

import pytest
from playwright.sync_api import expect

from tests.slow.browser.tables import (
    PEOPLE,
    address,
    create,
    game,
    let_pass,
    play_to_the_end,
    position,
)
from tests.slow.browser.visitor import PHONE
from tests.support.client import BOT, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import SANDBOX_KEY


def test_a_finished_game_can_be_stepped_through_with_every_hand_shown(api, sit):
    table = game(api, rounds=2)
    ok(table.play(0, OUT_IN_ONE))
    last = play_to_the_end(table)["last_round"]
    bo = sit(table, 1, size=PHONE)
    bo.tap(bo.link("Replay"))
    rows = bo.page.locator("#replay-hands li")
    expect(rows).to_have_count(4)

    def shown():
        return [sorted(bo.cards(row)) for row in rows.all()]

    assert shown() == [sorted(hand) for hand in QUICK_DEAL]
    bo.tap("Next")
    expect(rows.first).to_contain_text("Went out")
    bo.page.get_by_label("Round", exact=True).select_option("2")
    assert shown() == [sorted(hand) for hand in ok(table.get("/record"))["deals"][1]]
    bo.page.get_by_role("slider").press("End")
    bo.tap("Back", "Back")  # past the result and the last round's scores
    assert shown() == [sorted(hand["cards"]) for hand in last["hands"]]
    assert bo.overflow() == 0


def test_the_replay_of_a_game_from_a_position_starts_there(api, sit):
    hands = [["5S"], ["2H", "7D"], ["8C"], ["KD"]]
    seats = [{"hand": hand, "round_scores": [3]} for hand in hands]
    start = {"seats": seats, "pile": [{"card": "4C"}], "turn": 0}
    table = create(api, PEOPLE, {"rounds": 2}, position=start)
    table.finish()
    bo = sit(table, 1)
    bo.tap(bo.link("Replay"))
    rows = bo.page.locator("#replay-hands li")
    expect(rows).to_have_count(4)
    assert [bo.cards(row) for row in rows.all()] == hands
    expect(bo.page.locator("#replay-round option")).to_have_text(["Round 2"])


def test_the_replay_shows_the_scoring_the_totals_and_the_winner_and_keeps_its_place(api, sit):
    table = position(api, "TC", "JS 9H", "AS 9D", "2C", "KD", rounds=2)
    ok(table.play(0, "JS 9H"))
    end = play_to_the_end(table)
    bo = sit(table, 1, size=PHONE)
    bo.tap(bo.link("Replay"), "Next", "Next")
    scores = bo.page.locator("#replay-scores")
    totals = scores.locator(".standings td.total")
    expect(scores.locator(".scoring .own td")).to_have_text(["29\N{MULTIPLICATION SIGN}4", "116"])
    expect(scores).to_contain_text("An ace costs 20")
    expect(totals).to_have_text(["0", "4", "26", "116"])

    bo.page.reload()
    expect(totals).to_have_text(["0", "4", "26", "116"])
    bo.tap(bo.link("Done"), bo.link("Replay"))
    expect(bo.page.get_by_role("slider")).to_have_value("2")

    bo.page.get_by_role("slider").press("End")
    assert end["winners"] == [1]
    expect(bo.page.locator("#replay-line")).to_have_text("You win.")
    expect(totals).to_have_text([str(n) for n in sorted(seat["score"] for seat in end["seats"])])


def test_a_shared_win_names_each_winner_in_the_result_and_in_the_replay(api, sit):
    held = {"2S": 7, "KD": 0, "7H": 0, "8C": 0}
    seats = [{"hand": [card], "round_scores": [score]} for card, score in held.items()]
    table = create(api, PEOPLE, {"rounds": 2}, position={"seats": seats, "turn": 0})
    assert ok(table.play(0, "2S"))["winners"] == [0, 2]
    bo = sit(table, 1)
    shared = re.compile("Ann. and .Cy. share the win")
    expect(bo.heading(shared)).to_be_visible()
    expect(bo.page.locator("#result .place")).to_have_text(["1st", "1st", "3rd", "4th"])
    bo.tap(bo.link("Replay"))
    bo.page.get_by_role("slider").press("End")
    expect(bo.page.locator("#replay-line")).to_contain_text(shared)


def test_the_result_gives_each_place_and_says_why_a_seat_forfeited(api, sit):
    table = position(api, "", "2S KS", "7H", "8H", "JH", rounds=1, turn_seconds=60)
    ok(table.leave(2), 204)
    ok(table.leave(3, table.host), 204)
    let_pass(table, 3600)
    bo = sit(table, 1)
    expect(bo.heading("You win")).to_be_visible()
    rows = bo.page.locator("#result .standings tbody th")
    expect(rows).to_have_text(["1stBo", "2ndAnnforfeited", "2ndCyleft", "2ndDiremoved"])
    note = bo.page.locator("#result-note")
    for why in ("Ann. missed most turns", "Cy. left,", "Di. was removed by the host,"):
        expect(note).to_contain_text(re.compile(f"{why}.* and so forfeited"))


def test_a_finished_game_with_no_places_says_that_nobody_won(api, sit):
    table = position(api, "", "2S KS", "3H", "8H", "JH", rounds=1, turn_seconds=60)
    for seat in (2, 3):
        ok(table.leave(seat), 204)
    let_pass(table, 120)
    assert table.view()["status"] == "finished"
    ann = sit(table)
    expect(ann.heading("Nobody wins")).to_be_visible()
    expect(ann.page.locator("#result-note")).to_have_text("Every player forfeited.")
    expect(ann.page.locator("#result .standings tbody tr")).to_have_count(4)
    expect(ann.page.locator("#result :is(.winner, .place)")).to_have_count(0)


def test_the_last_player_at_a_tenants_table_comes_first(api, sit, visit):
    table = game(api)
    ann, watcher = sit(table), visit(address(table))
    ann.wait_for_turn()
    for seat in (3, 1, 2):
        ok(table.leave(seat), 204)
    expect(ann.heading("You come first")).to_be_visible()
    expect(ann.page.locator("#result-note")).to_contain_text("All the other players have left.")
    expect(ann.page.locator("#result .place")).to_have_text(["1st", "2nd", "2nd", "2nd"])
    expect(watcher.heading(re.compile("Ann. comes first"))).to_be_visible()


def test_a_deserted_game_has_places_before_any_round_has_ended(api, sit):
    table = game(api, [*PEOPLE[:2], BOT, BOT])
    ann = sit(table)
    ann.wait_for_turn()
    ok(table.leave(1), 204)
    ok(table.leave(0, SANDBOX_KEY), 204)
    expect(ann.heading(re.compile("Finch. and .Heron. come first"))).to_be_visible()
    expect(ann.text("The platform removed you.")).to_be_visible()
    expect(ann.page.locator("#result .place")).to_have_text(["1st", "1st", "3rd", "3rd"])


@pytest.mark.parametrize(("key", "name"), [(SANDBOX_KEY, "The platform"), (None, "You")])
def test_an_abort_is_put_down_to_whoever_made_it(api, sit, key, name):
    table = game(api)
    table.manage("/pause")
    ok(table.post("/abort", key or table.host))
    ann = sit(table, is_host=True)
    expect(ann.page.locator("#result-note")).to_have_text(
        f"{name} stopped it early, so nobody wins."
    )
    ann.tap(ann.link("Replay"), "Next")
    expect(ann.page.locator("#replay-line")).to_have_text("The game was paused.")
    ann.tap("Next")
    expect(ann.page.locator("#replay-line")).to_have_text("The game was ended.")
