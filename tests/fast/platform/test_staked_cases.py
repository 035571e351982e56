"""Ways in which a player might win a stake without playing for it. None of them pays."""

from contextlib import closing

import pytest

from rednines.table.verify import verify_record
from tests.support.client import code, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.onlooker import millis
from tests.support.servers import KEY
from tests.support.settling import Ledger

NAMES = ("ann", "bo", "cy", "di")


def staked(api, options=None, **fields):
    seats = [{"external_id": name} for name in NAMES]
    metadata = {"match": "m", "stake": "6"}
    return api.create(seats, KEY, options, metadata=metadata, seed=f"{3:064x}", **fields)


def play_on(table, clock, idle=(), until=lambda game: False):
    """The idle seats let their clocks run out, and the others play."""
    while not (game := table.view())["end_reason"] and not until(game):
        if game["round"]["turn"] in idle:
            clock.advance((millis(game["round"]["deadline"]) - clock.now) / 1000)
        else:
            table.take_turn()
    return game


def outcome(table):
    """Return the end reason, the places (such as "1 1 3 4*", where * is a forfeit) and payouts."""
    (game,) = ok(table.api.get("/v1/results", auth=KEY))["games"]
    verify_record(ok(table.get("/record", KEY)))
    with closing(Ledger()) as ledger:
        ledger.settle(game)
        balances = ledger.balances("m")
    assert balances.keys() == {*NAMES}
    places = " ".join(f"{one['place'] or '-'}{'*' * one['forfeited']}" for one in game["seats"])
    return game["end_reason"], places, [balances[name] for name in NAMES]


def totals(table):
    return [seat["score"] for seat in table.view()["seats"]]


def rounds_played(game):
    return len(game["seats"][0]["round_scores"])


def test_the_loser_who_stops_playing_holds_nobody_up(api, clock):
    table = staked(api, {"rounds": 3}, first_deal=QUICK_DEAL)
    ok(table.play(0, OUT_IN_ONE))
    assert max(table.view()["seats"], key=lambda seat: seat["score"])["seat"] == 1
    assert millis(table.view()["round"]["deadline"]) == clock.now + 60_000
    game = play_on(table, clock, idle=[1])
    assert rounds_played(game) == 3
    assert totals(table) == [324, 647, 93, 226]
    assert outcome(table) == ("completed", "3 4* 1 2", [-6, -6, 18, -6])


def test_the_loser_who_stops_playing_wins_nothing_when_the_others_give_up(api, clock):
    table = staked(api, first_deal=QUICK_DEAL)
    ok(table.play(0, OUT_IN_ONE))
    clock.advance(60)
    assert table.view()["seats"][1]["timeouts"] == 1
    for seat in (0, 2, 3):
        ok(table.leave(seat), 204)
    assert outcome(table) == ("deserted", "- - - -", [0, 0, 0, 0])


def test_the_leaders_friend_cannot_end_the_game_after_one_round(api, clock):
    table = staked(api, first_deal=QUICK_DEAL)
    ok(table.play(0, OUT_IN_ONE))
    game = play_on(table, clock, idle=[2])
    assert rounds_played(game) == 4
    assert totals(table) == [512, 709, 197, 226]
    assert outcome(table) == ("completed", "2 3 4* 1", [-6, -6, -6, 18])


def test_a_quitter_does_not_beat_those_who_lose_their_connections(api, clock):
    table = staked(api)
    ok(table.leave(0), 204)
    play_on(table, clock, until=lambda game: rounds_played(game) == 3)
    for seat in (1, 2, 3):
        ok(table.post(f"/seats/{seat}/away", KEY))
    clock.advance(300)
    assert rounds_played(table.view()) == 4
    assert totals(table) == [87, 245, 195, 166]
    assert outcome(table) == ("completed", "4* 3 2 1", [-6, -6, -6, 18])


@pytest.mark.parametrize("options", [{}, {"max_timeouts": 1}])
def test_four_players_who_never_show_up_are_refunded(api, clock, options):
    table = staked(api, options)
    clock.advance_until(lambda: table.view()["end_reason"], "the end")
    assert (rounds_played(table.view()), table.view()["winners"]) == (4, [])
    assert outcome(table) == ("completed", "- - - -", [0, 0, 0, 0])


def test_back_and_then_away_neither_puts_off_the_end_nor_gains_a_place(api, clock):
    table = staked(api)
    for seat in range(4):
        ok(table.post(f"/seats/{seat}/away", table.tokens[seat]))
    start = clock.now
    for _ in range(2):
        clock.advance(149)
        ok(table.post("/seats/2/back", table.tokens[2]))
        ok(table.post("/seats/2/away", table.tokens[2]))
    clock.advance(2)
    assert millis(table.view()["ended_at"]) == start + 300_000
    assert outcome(table) == ("completed", "- - - -", [0, 0, 0, 0])


def test_a_player_cannot_leave_the_stake_to_the_house_before_a_manual_start(api):
    table = staked(api, {"rounds": 1, "manual_start": True}, first_deal=QUICK_DEAL)
    assert code(table.leave(2)) == "forbidden"
    ok(table.post("/start", KEY))
    ok(table.leave(2), 204)
    ok(table.play(0, OUT_IN_ONE))
    assert outcome(table) == ("completed", "1 3 4* 2", [18, -6, -6, -6])
