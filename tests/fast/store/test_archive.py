"""A game that is over is compressed ("packed"), and everything about it works as before."""

from rednines.store.keys import Keys
from tests.support.client import OPEN, code, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.receiver import ALL_TYPES, owed, webhooks
from tests.support.servers import KEY
from tests.support.topologies import documented_user
from tests.tools.freeze import as_shown, repeat
from tests.tools.frozen_games import PLAYERS, recording

KEYS = Keys("rednines")


def finished_game(api):
    """A game with idempotency receipts of seats, the host, the tenant and an anonymous caller."""
    options = {"rounds": 1, "public_join": True, "spectators": True, "rematch": True}
    table = api.create([PLAYERS[0], OPEN, OPEN, OPEN], KEY, options, first_deal=QUICK_DEAL)
    table.join(KEY, **PLAYERS[1])
    ok(table.leave(table.join(name="Ana")["seat"]), 204)
    del table.tokens[2]
    ok(table.post("/start", table.host))
    table.tokens[1] = ok(table.post("/seats/1/token", KEY))["token"]
    ok(table.post("/resume", KEY))  # It changes nothing.
    ok(table.play(0, OUT_IN_ONE))
    return table


def stored(redis, table):
    return redis.client.hgetall(KEYS.of_game(table.id).game(table.id))


def wait_for_packing(redis, clock, table):
    clock.advance_until(lambda: b"archive" in stored(redis, table), "the game to be packed")
    assert not redis.client.exists(KEYS.of_game(table.id).events(table.id))


def check_every_read(table, log):
    for after in range(len(log) + 1):
        for limit in (1, 3, 1000):
            page = ok(table.get("/events", KEY, after=after, limit=limit))
            assert page["events"] == log[after : after + limit]
            assert page["has_more"] == (after + limit < len(log))
    for after in range(len(log)):
        with table.stream(KEY, after, view="false") as messages:
            assert [one.data for one in messages if one.is_event] == log[after:]


def test_reads_repeats_rematch_erasure_and_webhooks_outlast_packing(servers, clock):
    redis, requests = servers.redis(), []
    rules = documented_user().split()[2:]
    redis.client.execute_command("ACL", "SETUSER", "rednines", *rules, ">sesame")
    receiver = servers.receiver(lambda handler: 500)
    instance = servers.instance(
        redis,
        redis_url=redis.url.replace("//", "//rednines:sesame@"),
        webhooks=webhooks(receiver.endpoint(types=ALL_TYPES)),
    )
    api = instance.api
    with recording(api, requests):
        table = finished_game(api)
    fields = len(stored(redis, table))
    before, answers = as_shown(table), [repeat(api, one) for one in requests]
    assert sum(answer["replayed"] == "true" for answer in answers) >= 6

    wait_for_packing(redis, clock, table)
    assert len(stored(redis, table)) < fields
    assert as_shown(table) == before
    assert [repeat(api, one) for one in requests] == answers
    other = repeat(api, requests[-1] | {"json": {"cards": []}})
    assert other["body"]["code"] == "idempotency_key_reused"
    check_every_read(table, before["events"])

    # The event log is now partly compressed and partly a Redis list.
    asked = ok(table.post("/rematch", table.tokens[0], once="again"))
    assert ok(table.post("/rematch", table.tokens[0], once="again"))["token"] == asked["token"]
    *log, last = table.events()
    assert (log, last["type"]) == (before["events"], "rematch_created")
    check_every_read(table, [*log, last])
    assert repeat(api, requests[-1])["replayed"] == "true"

    assert ok(api.post("/v1/erasures", json={"external_id": "u2"}, auth=KEY))["erased"] == 2
    assert code(table.get(auth=table.tokens[1])) == "unauthorized"
    assert ok(table.get(auth=KEY))["seats"][1]["name"] is None

    receiver.answer = lambda handler: 204
    receiver.wait_for(table, owed([*log, last], ALL_TYPES))
    ok(api.delete(table.path, auth=KEY), 204)
    ok(api.delete(f"/v1/games/{asked['game']['id']}", auth=KEY), 204)
    assert table.id not in redis.contents()
    assert "task failed" not in instance.log
