"""A game that is damaged, or in a newer format, harms no other."""

import json

from rednines.store.format import FORMAT
from rednines.store.keys import Keys, Queue
from tests.support.client import BOT, HUMAN, OPEN, code, ok
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.receiver import webhooks
from tests.support.servers import KEY

KEYS = Keys("rednines")
PLAYER = {"external_id": "u1"}


def with_fields(**fields):
    def damage(client, key):
        client.hset(key, "state", json.dumps(json.loads(client.hget(key, "state")) | fields))

    return damage


NEWER = {"newer format": with_fields(format=FORMAT + 1), "unknown field": with_fields(stakes=5)}
DAMAGE = NEWER | {
    "not JSON": lambda client, key: client.hset(key, "state", b'{"format":2,\xff'),
    "wrong type of field": with_fields(seats=7),
    "no state": lambda client, key: client.hdel(key, "state"),
    "wrong type of key": lambda client, key: client.set(key, "text"),
}


def spoil(redis, table, damage):
    """Damage the game, and change its commit id so that workers drop their cached copy."""
    key = KEYS.of_game(table.id).game(table.id)
    redis.client.hset(key, "commit", "0" * 16)
    damage(redis.client, key)
    return table


def make_due(redis, table, queue):
    shard = KEYS.of_game(table.id)
    redis.client.zadd(shard.queues[queue], {table.id: 1})
    redis.client.zadd(shard.alarms, {queue.value: 1})


def due_at(redis, table, queue):
    return redis.client.zscore(KEYS.of_game(table.id).queues[queue], table.id)


def named_in_log(instance, job):
    lines = [json.loads(line) for line in instance.log.splitlines() if line.endswith("}")]
    return {one.get("game_id") for one in lines if (one.get("job"), one["level"]) == (job, "error")}


def listed(api, query, auth=None):
    """The ids in a list, read one to a page so that the cursor has to pass each bad game."""
    ids, cursor = [], ""
    while True:
        page = ok(api.get(f"/v1/games?limit=1&{query}{cursor}", auth=auth))
        ids += [game["id"] for game in page["games"]]
        if not page["next_cursor"]:
            return ids
        cursor = f"&cursor={page['next_cursor']}"


def reported(rednines):
    result = rednines("games", "unreadable")
    assert result.returncode == 0, result.stderr
    return dict(line.split("  ") for line in result.stdout.splitlines())


def delete_all(rednines, redis, api, tables):
    result = rednines("games", "delete", *(one.id for one in tables))
    assert (result.returncode, result.stdout.count("  deleted")) == (0, len(tables)), result.stderr
    assert metric(api, "redis_up") == 1
    assert metric(api, "unreadable_games") == 0
    left = redis.contents()
    assert [table.id for table in tables if table.id in left] == []
    assert {code(table.get(auth=KEY)) for table in tables} == {"not_found"}


def test_lists_leave_them_out_and_the_operator_can_find_and_delete_them(
    api, redis, clock, rednines
):
    def waiting():
        clock.skip(0.001)
        return api.create([PLAYER, OPEN, BOT, BOT], KEY, {"rounds": 1, "listed": True})

    first = waiting()
    bad = {kind: spoil(redis, waiting(), damage) for kind, damage in DAMAGE.items()}
    last = waiting()

    for query, auth in (("tenant=acme", None), ("", KEY), ("external_id=u1", KEY)):
        assert listed(api, query, auth) == [last.id, first.id]
    assert {kind: code(table.get(auth=KEY)) for kind, table in bad.items()} == {
        kind: "unavailable" if kind in NEWER else "internal_error" for kind in bad
    }
    assert metric(api, "unreadable_games") == len(bad)
    assert reported(rednines) == {
        table.id: "the game is in a newer format" if kind in NEWER else "the game is damaged"
        for kind, table in bad.items()
    }

    first.join(KEY)
    assert first.finish()["status"] == "finished"
    assert [game["id"] for game in ok(api.get("/v1/results", auth=KEY))["games"]] == [first.id]
    # A game in a newer format still has the player's name, so the erasure is not complete until an
    # instance can read that game.
    assert code(api.post("/v1/erasures", json=PLAYER, auth=KEY)) == "unavailable"
    assert [ok(one.get(auth=KEY))["seats"][0]["external_id"] for one in (first, last)] == [None] * 2
    assert api.get("/readyz").is_success

    delete_all(rednines, redis, api, bad.values())
    assert ok(api.post("/v1/erasures", json=PLAYER, auth=KEY)) == {"erased": 0, "has_more": False}
    assert rednines("games", "unreadable").stdout.startswith("No game")
    again = rednines("games", "delete", bad["no state"].id)
    assert (again.returncode, again.stdout.split("  ")[1]) == (1, "no such game\n")


def test_jobs_name_them_back_off_and_go_on_with_the_others(instance, redis, clock, rednines):
    api, bad = instance.api, {}
    for queue in (Queue.CLOCKS, Queue.BOTS):
        for kind, damage in DAMAGE.items():
            table = bad[queue, kind] = spoil(redis, api.create(key=KEY), damage)
            make_due(redis, table, queue)

    clock.run_jobs()  # No request has read these games yet.
    for (queue, kind), table in bad.items():
        # The work is postponed by 6 s, which is more than the 3 s of a claim's lease.
        assert due_at(redis, table, queue) == clock.now + 6000, kind
        assert table.id in named_in_log(instance, queue), kind
    timed = api.create(options={"turn_seconds": 1})
    bots = api.create([BOT] * 4, options={"rounds": 1})
    clock.advance(1)
    assert timed.view()["seats"][0]["timeouts"] == 1
    assert bots.finish()["status"] == "finished"
    assert metric(api, "job_lag_seconds", queue="bots") < 3600

    found = reported(rednines)
    assert [case for case, table in bad.items() if table.id not in found] == []
    assert metric(api, "unreadable_games") == len(bad)
    delete_all(rednines, redis, api, bad.values())


def test_a_game_that_is_repaired_goes_on_and_is_no_longer_counted(api, redis):
    table = api.create(options={"rounds": 1})
    key = KEYS.of_game(table.id).game(table.id)
    state = redis.client.hget(key, "state")
    spoil(redis, table, DAMAGE["not JSON"])
    assert code(table.get()) == "internal_error"
    assert metric(api, "unreadable_games") == 1
    redis.client.hset(key, "state", state)
    assert metric(api, "unreadable_games") == 0
    assert table.finish()["status"] == "finished"


def test_a_damaged_log_is_found_and_holds_up_no_other_webhook(servers, redis, clock, rednines):
    receiver = servers.receiver(lambda handler: 500)
    instance = servers.instance(redis, webhooks=webhooks(receiver.endpoint()))
    api, client = instance.api, redis.client

    def keys_of(table):
        return KEYS.of_game(table.id).game(table.id), KEYS.of_game(table.id).events(table.id)

    event, log, archive, good = (
        api.create([HUMAN, BOT, BOT, BOT], KEY, {"rounds": 1}, first_deal=QUICK_DEAL)
        for _ in range(4)
    )
    client.lset(keys_of(event)[1], 2, "[")
    client.set(keys_of(log)[1], "text")
    ok(archive.play(0, OUT_IN_ONE))
    clock.advance_until(
        lambda: client.hexists(keys_of(archive)[0], "archive"), "the game to be packed"
    )
    client.hset(keys_of(archive)[0], "archive", "not packed")
    bad = {"an event": event, "the list": log, "the archive": archive}

    receiver.answer = lambda handler: 204
    ok(good.play(0, OUT_IN_ONE))
    clock.advance_until(lambda: len(receiver.events_of(good)) == 3, "the other game's webhooks")
    clock.advance_until(
        lambda: named_in_log(instance, "outbox") >= {table.id for table in bad.values()},
        "the job to name each game",
    )
    assert {code(table.get("/events", KEY)) for table in bad.values()} == {"internal_error"}
    assert set(listed(api, "", KEY)) == {event.id, archive.id, good.id}
    found = reported(rednines)
    assert [kind for kind, table in bad.items() if table.id not in found] == []
    assert metric(api, "unreadable_games") == len(bad)
    delete_all(rednines, redis, api, bad.values())
    clock.advance_until(lambda: metric(api, "webhook_backlog") == 0, "the outbox to empty")
