"""Nothing about a game is open by accident, and no player can start it or reset their clock."""

import pytest

from tests.support.client import BOT, HUMAN, OPEN, code, ok, refusal
from tests.support.matches import quick_game
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.onlooker import millis
from tests.support.servers import KEY
from tests.support.stored import shard_of
from tests.support.waiting import wait_until

OPENINGS = ("spectators", "public_join", "rematch")
SEED = "5e" * 32


def options_of(table, *names):
    return [table.view()["options"][name] for name in names]


def test_a_tenants_game_is_closed_even_if_it_is_listed(api):
    table = api.create([{"name": "Ann"}, OPEN, BOT, BOT], KEY, {"listed": True})
    assert options_of(table, *OPENINGS) == [False] * 3
    assert code(table.post("/seats")) == "unauthorized"
    table.manage("/abort")
    for tail in ("", "/events", "/stream", "/presence", "/record"):
        assert code(table.get(tail)) == "unauthorized"
    assert options_of(api.create(), *OPENINGS) == [True] * 3
    opened = api.create(key=KEY, options=dict.fromkeys(OPENINGS, True))
    assert options_of(opened, *OPENINGS) == [True] * 3


@pytest.mark.parametrize("key", [None, KEY], ids=["anonymous", "tenant"])
def test_a_deserted_table_does_not_give_away_a_seed_that_others_share(api, key):
    table = api.create([HUMAN, BOT, BOT, BOT], key, {"spectators": True}, seed=SEED)
    ok(table.leave(0), 204)
    assert code(table.get("/record")) == "game_sealed"
    assert ok(table.get())["fairness"]["seed"] is None
    assert ok(table.get("/record", key or table.host))["game"]["fairness"]["seed"] == SEED
    assert options_of(api.create(key=key), "sealed") == [False]
    assert options_of(api.create(key=key, options={"sealed": False}, seed=SEED), "sealed") == [
        False
    ]


def test_only_the_key_deletes_a_tenants_game(api):
    table = quick_game(api)
    assert code(table.send("DELETE", "", table.host)) == "forbidden"
    ok(table.send("DELETE", "", KEY), 204)
    anonymous = api.create()
    ok(anonymous.send("DELETE", "", anonymous.host), 204)


def test_one_player_cannot_have_two_seats(api):
    seats = [HUMAN, {"external_id": "u1"}, BOT, {"external_id": "u1"}]
    refused = api.post("/v1/games", json={"seats": seats}, auth=KEY)
    assert refusal(refused) == ("already_seated", {"seat": "1"})


def test_under_manual_start_only_a_manager_starts_the_game_and_its_rematch(api):
    options = {"manual_start": True, "players_manage": True, "rounds": 1}
    table = api.create([HUMAN, OPEN, BOT, BOT], options=options, first_deal=QUICK_DEAL)
    table.join()
    for seat in (0, 1):
        assert table.ready(seat, entropy=f"e{seat}")["status"] == "waiting"
    assert code(table.post("/start", table.tokens[0])) == "forbidden"
    assert table.manage("/start")["fairness"]["entropy"] == "e0,e1"

    ok(table.play(0, OUT_IN_ONE))
    rematch, _ = table.rematch(0), table.rematch(1)
    assert code(rematch.post("/start", rematch.tokens[0])) == "forbidden"
    assert (rematch.view()["status"], rematch.manage("/start")["status"]) == ("waiting", "playing")


def test_the_host_seat_is_shown_until_its_player_leaves(api):
    assert api.create().view()["host_seat"] is None
    for wrong in (2, 3, 4):
        body = {"seats": [HUMAN, HUMAN, OPEN, BOT], "host_seat": wrong}
        assert refusal(api.post("/v1/games", json=body)) == ("seat_not_human", {"seat": str(wrong)})

    table = api.create([HUMAN, HUMAN, OPEN, BOT], host_seat=1)
    assert table.view(0)["host_seat"] == 1
    assert code(table.post("/start", table.tokens[1])) == "forbidden"
    ok(table.leave(1), 204)
    assert table.join(seat=1)["game"]["host_seat"] is None


def test_a_player_who_declined_a_rematch_can_take_the_seat_while_it_is_open(api):
    seats = [HUMAN, {"name": "Bo", "external_id": "u1"}, HUMAN, HUMAN]
    table = quick_game(api, seats=seats, options={"rematch": True}, host_seat=1)
    rematch = table.rematch(0)
    assert rematch.view()["host_seat"] == 1
    for seat in (1, 2):
        ok(table.send("DELETE", "/rematch", table.tokens[seat]), 204)
    ok(rematch.leave(3, rematch.host), 204)
    rematch.join(KEY, seat=2)
    assert rematch.view()["host_seat"] is None

    back = table.rematch(1)
    game = ok(rematch.get(auth=KEY))
    assert (game["host_seat"], back.view(1)["you"]["seat"]) == (1, 1)
    assert [game["seats"][1][name] for name in ("name", "external_id")] == ["Bo", "u1"]
    # One seat has been taken by somebody else, and the other two players were removed.
    ok(rematch.leave(1, rematch.host), 204)
    assert {code(table.post("/rematch", table.tokens[seat])) for seat in (1, 2, 3)} == {"game_full"}


def test_a_lone_player_who_is_away_comes_back_by_playing(api):
    table = api.create([HUMAN, BOT, BOT, BOT], first_deal=QUICK_DEAL)
    held = ok(table.post("/seats/0/away", table.tokens[0]))
    game = ok(table.play(0, "AS", end_turn=False, expected_version=held["version"]))
    assert (game["hold"], game["seats"][0]["away"]) == (None, False)
    told = ["seat_back 0", "hold_ended", "turn_started 0", "cards_played 0"]
    assert table.story(held["version"]) == told


def test_a_long_hold_on_a_quiet_service_is_not_taken_for_an_outage(servers, redis, clock):
    """No heartbeat is written while no turn clock runs.

    If that gap counted as an outage, the grace period would give the player extra time.
    """

    def real_time():
        seconds, microseconds = redis.client.time()
        return seconds * 1000 + microseconds // 1000

    def come_back_after_a_hold():
        """Heartbeats use Redis's real time, so the hold is timed to end at the real present."""
        redis.client.flushall()
        clock.now = real_time() - 12_000
        instance = servers.instance(redis)
        clock.run_jobs()
        table = instance.api.create([HUMAN, BOT, BOT, BOT], options={"turn_seconds": 9})
        clock.skip(4)
        ok(table.post("/seats/0/away", table.tokens[0]))
        clock.advance(8)
        redis.client.hincrby(shard_of(table).status, "beat_at", -8000)

        clock.skip((real_time() - clock.now) / 1000)
        back_at = clock.now
        deadline = ok(table.post("/seats/0/back", table.tokens[0]))["round"]["deadline"]
        is_prompt = real_time() - back_at < 250
        clock.skip(0.1)
        clock.advance(4.9)
        timeouts = [one["at"] for one in table.events() if one["type"] == "timed_out"]
        instance.stop()
        # A longer stall of the machine is a real outage, so the attempt is repeated.
        is_prompt &= real_time() - back_at < 2000
        return is_prompt and (millis(deadline) - back_at, deadline, timeouts)

    time_left, deadline, timeouts = wait_until(come_back_after_a_hold, "a try with no stall")
    assert (time_left, timeouts) == (5000, [deadline])
