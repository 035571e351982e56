"""What a front end learns about leaving: from the view beforehand, and from a 401 afterwards."""

import itertools

import pytest

from tests.support.client import BOT, HUMAN, OPEN, ok, refusal
from tests.support.servers import KEY

PLAYERS = [{"external_id": f"u{seat}"} for seat in range(4)]


def why_refused(table, token=None):
    code, params = refusal(table.get(auth=token))
    assert code == "unauthorized"
    return params


def test_a_dead_token_is_told_why_it_died(api):
    table = api.create([HUMAN] * 6, KEY)
    ok(table.leave(0), 204)
    ok(table.leave(1, table.host), 204)
    ok(table.leave(2, KEY), 204)
    second = ok(table.post("/seats/3/token", KEY))["token"]
    ok(table.leave(3, second), 204)
    table.manage("/abort")
    assert [why_refused(table, token) for token in [*list(table.tokens.values())[:4], second]] == [
        {"reason": "left", "by": "player"},
        {"reason": "removed", "by": "host"},
        {"reason": "removed", "by": "platform"},
        {"reason": "reissued", "by": "platform"},
        {"reason": "left", "by": "player"},
    ]


def test_each_player_of_one_seat_gets_their_own_reason(api):
    table = api.create([HUMAN, OPEN, OPEN, OPEN])
    removed = table.join()["token"]
    ok(table.leave(1, table.host), 204)
    left = table.join()["token"]
    ok(table.leave(1), 204)
    table.join()
    assert [why_refused(table, token)["reason"] for token in (removed, left)] == ["removed", "left"]


def test_a_game_remembers_only_its_last_sixteen_dead_tokens_and_no_erased_players(api):
    table = api.create(PLAYERS, KEY)
    dead = []
    for seat in itertools.islice(itertools.cycle(range(4)), 17):
        dead.append(table.tokens[seat])
        table.tokens[seat] = ok(table.post(f"/seats/{seat}/token", KEY))["token"]
    assert [bool(why_refused(table, token)) for token in dead] == [False, *[True] * 16]
    ok(table.leave(1, KEY, erase=True), 204)
    assert why_refused(table, table.tokens[1]) == {}


def test_a_visitor_at_a_private_table_is_told_whether_they_can_join(api):
    table = api.create([HUMAN, OPEN, BOT, BOT], KEY, {"auto_start": False})
    assert why_refused(table) == {}
    ok(table.update(public_join=True))
    assert why_refused(table) == {"can_join": "true"}
    table.join()
    assert why_refused(table) == {}
    ok(table.leave(1), 204)
    assert why_refused(table) == {"can_join": "true"}
    table.manage("/abort")
    assert why_refused(table) == {}


@pytest.mark.parametrize(
    ("seats", "key", "step", "can_leave"),
    [
        (PLAYERS, KEY, None, False),
        (PLAYERS, KEY, "/start", True),
        (PLAYERS, KEY, "/abort", False),
        ([HUMAN] * 4, KEY, None, True),
        ([HUMAN] * 4, None, None, True),
    ],
)
def test_can_leave_says_whether_leaving_will_be_taken(api, seats, key, step, can_leave):
    table = api.create(seats, key, {"manual_start": True})
    if step:
        table.manage(step)
    assert table.view(1)["you"]["can_leave"] == table.leave(1).is_success == can_leave


@pytest.mark.parametrize(
    ("key", "humans", "leavers"),
    [(KEY, 4, 3), (KEY, 3, 3), (KEY, 1, 1), (None, 4, 4), (None, 2, 2)],
)
def test_the_view_warns_of_the_leaving_that_ends_the_game(api, key, humans, leavers):
    table = api.create([HUMAN] * humans + [BOT] * (4 - humans), key, {"manual_start": True})
    assert not table.view()["leaving_ends_game"]
    table.manage("/start")
    warnings = []
    for seat in range(leavers):
        warnings.append(table.view(seat)["leaving_ends_game"])
        ok(table.leave(seat), 204)
    assert warnings == [*[False] * (leavers - 1), True]
    assert (table.view()["end_reason"], table.view()["leaving_ends_game"]) == ("deserted", False)


def test_bots_take_empty_seats_at_the_games_level_and_a_leavers_seat_at_the_standard_one(api):
    seats = [HUMAN, HUMAN, OPEN, {"kind": "bot"}, {"kind": "bot", "level": "standard"}]
    table = api.create(seats, options={"bot_level": "easy", "rounds": 1})
    table.manage("/start")
    ok(table.leave(1), 204)

    def levels(game):
        return [seat["level"] for seat in game["seats"][1:]]

    assert levels(table.finish()) == ["standard", "easy", "easy", "standard"]
    assert levels(table.rematch(0).view()) == ["easy", "easy", "easy", "standard"]
