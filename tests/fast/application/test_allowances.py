"""Nothing can grow a game, or multiply games, without a limit."""

import pytest

from tests.support.client import BOT, HUMAN, OPEN, code, is_repeat, new_key, ok, refusal
from tests.support.contract import OPERATIONS
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import KEY, OTHER_KEY
from tests.support.stored import edit_game, shard_of

PAIR = [HUMAN, HUMAN, BOT, BOT]


def skip_ahead(redis, table, count):
    """Set each of the game's request counters that is in use to `count`."""
    edit_game(
        redis, table, lambda game: {"allowances_used": dict.fromkeys(game.allowances_used, count)}
    )


def use_up(redis, table, limit, request):
    """Check that `request` succeeds up to the limit, and is then refused.

    `request` must undo its own effect when it succeeds.
    """
    assert request().is_success
    skip_ahead(redis, table, limit - 1)
    assert request().is_success
    before = table.view()
    assert refusal(request()) == ("limit_reached", {"limit": str(limit)})
    assert table.view() == before


def there_and_back(table, auth, there, back):
    def request():
        response = table.post(there, auth)
        ok(table.post(back, auth))
        return response

    return request


def finished(api, key=None, seats=(HUMAN, BOT, BOT, BOT)):
    table = api.create(seats, key, {"rounds": 1, "rematch": True}, first_deal=QUICK_DEAL)
    ok(table.play(0, OUT_IN_ONE))
    return table


def test_each_change_to_a_game_is_known_to_be_limited():
    """A new route must get a per-game limit (an allowance), or a reason here why it needs none."""
    limited_otherwise = {
        "submitPlay": "the cards run out",
        "markReady": "once for each join and each break",
        "startGame": "once",
        "abortGame": "once",
        "deleteGame": "once",
        "leaveGame": "once for each join",
        "declineRematch": "once for each rematch",
        "resumeGame": "once for each pause and each break",
        "markBack": "once for each absence",
        "previewPlay": "it stores nothing",
        "autoplay": "the cards run out",
        "advanceClock": "the cards run out, and a step with no event keeps only a receipt",
        "dropStreams": "it adds no event",
    }
    with_no_allowance = {
        name
        for name, (method, path, operation) in OPERATIONS.items()
        if method != "GET" and "{game_id}" in path
        if "limit_reached" not in operation["responses"].get("409", {}).get("x-problem-codes", ())
    }
    assert with_no_allowance == limited_otherwise.keys()


def test_one_address_joins_100_times_and_others_still_can(servers, redis):
    api = servers.instance(redis, trusted_proxies="127.0.0.1").api
    table = api.create([HUMAN, OPEN, OPEN, BOT])
    for _ in range(100):
        ok(table.leave(table.join()["seat"]), 204)
    assert refusal(table.post("/seats")) == ("limit_reached", {"limit": "100"})
    assert code(table.post("/seats", table.tokens[0])) == "limit_reached"
    elsewhere = {"X-Forwarded-For": "203.0.113.1"}
    assert ok(table.send("POST", "/seats", body={}, headers=elsewhere), 201)["seat"] == 1
    assert table.manage("/start")["status"] == "playing"


def test_a_game_takes_1000_joins_from_the_public_and_as_many_from_its_tenant(api, redis):
    table = api.create([OPEN] * 4, KEY, {"public_join": True})

    def join_and_leave(auth, **body):
        response = table.post("/seats", auth, body)
        if response.is_success:
            ok(table.leave(response.json()["seat"], KEY), 204)
        return response

    use_up(redis, table, 100, lambda: join_and_leave(KEY, external_id="restless"))
    use_up(redis, table, 1000, lambda: join_and_leave(KEY, external_id=new_key()))
    ok(join_and_leave(None), 201)
    edit_game(redis, table, lambda game: {"allowances_used": {"joins:public": 1000}})
    assert refusal(join_and_leave(None)) == ("limit_reached", {"limit": "1000"})
    ok(join_and_leave(KEY), 201)


@pytest.mark.parametrize("caller", ["the player", "the platform"])
def test_one_players_absences_leave_the_others_theirs(api, redis, caller):
    table = api.create(key=KEY)
    own, other = (table.tokens[1], table.tokens[2]) if caller == "the player" else (KEY, KEY)
    use_up(redis, table, 200, there_and_back(table, own, "/seats/1/away", "/seats/1/back"))
    ok(table.post("/seats/2/away", other))
    table.manage("/seats/1/away")
    ok(table.post("/seats/1/away", own))
    assert ok(table.post("/seats/1/back", own))["seats"][1]["away"] is False


def test_a_hosts_pauses_and_updates_leave_the_platform_its_own(api, redis):
    table = api.create(key=KEY)
    use_up(redis, table, 200, lambda: table.update(listed=not table.view()["options"]["listed"]))
    ok(table.update(KEY, sealed=True))
    use_up(redis, table, 500, there_and_back(table, table.host, "/pause", "/resume"))
    ok(table.post("/pause", KEY))
    assert table.manage("/resume")["hold"] is None


def test_each_seat_has_its_own_new_tokens(api, redis):
    table = api.create(key=KEY)
    use_up(redis, table, 500, lambda: table.post("/seats/0/token", KEY))
    ok(table.post("/seats/1/token", KEY))


def test_each_seat_can_replace_a_rematch_20_times(api, redis):
    table = finished(api, seats=PAIR)

    def ask_and_delete():
        response = table.post("/rematch", table.tokens[0])
        if response.is_success:
            ok(api.delete(f"/v1/games/{response.json()['game']['id']}", auth=table.host), 204)
        return response

    use_up(redis, table, 20, ask_and_delete)
    assert table.rematch(1).id == table.rematch(0).id


@pytest.mark.parametrize("ending", ["played out", "aborted"])
def test_a_game_at_every_limit_can_be_ended_and_deleted(api, redis, ending):
    options = {"rounds": 2, "break_seconds": 600}
    table = api.create(PAIR, KEY, options, first_deal=QUICK_DEAL)
    table.tokens[0] = ok(table.post("/seats/0/token", KEY))["token"]
    ok(table.update(listed=True))
    ok(table.play(0, OUT_IN_ONE))
    for tail in ("/seats/0/away", "/seats/1/away", "/pause"):
        table.manage(tail)
    skip_ahead(redis, table, 10_000)

    for tail in ("/resume", "/seats/0/back"):
        table.manage(tail)
    assert code(table.post("/pause", table.host)) == "limit_reached"
    ok(table.leave(1, table.host), 204)
    game = table.finish() if ending == "played out" else table.manage("/abort")
    assert game["end_reason"] == ("completed" if ending == "played out" else "aborted")
    ok(table.send("DELETE", "", KEY), 204)


@pytest.mark.parametrize("caller", ["a token", "the key"])
def test_requests_with_no_effect_stop_growing_a_game_and_spare_the_others(api, redis, caller):
    table = api.create([HUMAN, HUMAN, OPEN, BOT], KEY)
    table.ready(0), table.ready(1)

    def ready(seat, once, body=None):
        if caller == "the key":
            return table.post("/ready", KEY, body, once, seat=seat)
        return table.post("/ready", table.tokens[seat], body, once)

    def fields_after(requests):
        for number in range(requests):
            # With new entropy, the request commits but adds no event. Without, it changes nothing.
            ok(ready(1, new_key(), {"entropy": f"e{number}"} if number % 2 else None))
        return redis.client.hlen(shard_of(table).game(table.id))

    assert fields_after(250) == fields_after(4)
    assert [is_repeat(ready(0, "k")) for _ in range(2)] == [False, True]


def test_a_rematch_counts_as_a_new_game(servers, redis):
    limits = "address_games=3, token_games=2, tenant_games=5"
    api, other_api = (servers.instance(redis, rate_limits=limits).api for _ in range(2))

    def next_game(table):
        """The rematch, played to its end on the other instance."""
        rematch = table.through(other_api).rematch(0)
        assert table.rematch(0).id == rematch.id  # Asking again makes no game and is not counted.
        rematch.finish()
        return rematch

    def limit_met(table, auth=None, **query):
        problem, params = refusal(table.post("/rematch", auth or table.tokens[0], **query))
        assert (problem, table.view()["rematch_id"]) == ("rate_limited", None)
        return int(params["limit"])

    assert limit_met(next_game(next_game(finished(api)))) == 3
    assert code(api.post("/v1/games", json={"seats": PAIR})) == "rate_limited"

    # Each rematch has new tokens, which must not bring a new allowance.
    third = next_game(next_game(finished(api, KEY)))
    assert limit_met(third) == 2
    ok(third.post("/rematch", KEY, seat=0))
    fifth = finished(api, KEY)
    assert limit_met(fifth) == limit_met(fifth, KEY, seat=0) == 5
    finished(api, OTHER_KEY).rematch(0)
