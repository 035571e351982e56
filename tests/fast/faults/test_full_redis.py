"""Redis has reached its `maxmemory`."""

import re

from tests.support.client import BOT, HUMAN, OPEN, code, new_key, next_view, ok
from tests.support.metrics import metric
from tests.support.notation import QUICK_DEAL
from tests.support.servers import KEY


def test_a_full_redis_refuses_changes_whole_and_goes_on_with_reads_and_deletes(servers, clock):
    redis = servers.redis()
    api = servers.instance(redis).api
    table = api.create(key=KEY, first_deal=QUICK_DEAL)
    waiting = api.create([HUMAN, OPEN, BOT, BOT], KEY)
    metadata = {f"field{number}": "x" * 100 for number in range(8)}
    body, made = {"seats": [HUMAN] * 16, "metadata": metadata}, [table.id, waiting.id]

    redis.client.config_set("maxmemory", redis.client.info("memory")["used_memory"] + 300_000)
    while (answer := api.post("/v1/games", json=body, auth=KEY)).is_success:
        made.append(answer.json()["game"]["id"])
        assert len(made) < 1000
        clock.skip(0.001)  # so that the list has them in this order
    assert code(answer) == "unavailable"
    assert len(made) > 2
    # Memory use varies with client buffers, so lower the limit to keep Redis full.
    redis.client.config_set("maxmemory", 1)

    stored, view, key = _games_in(redis), table.view(0), new_key()
    assert code(table.play(0, "AS", key, end_turn=False)) == "unavailable"
    assert code(waiting.post("/seats", KEY, {})) == "unavailable"
    assert code(waiting.post("/start", KEY)) == "unavailable"
    assert code(api.post("/v1/games", json=body, auth=KEY)) == "unavailable"
    # The instance stays ready, so that deletes can still reach it and free memory. The metric for
    # the alert reports the problem without needing any traffic.
    assert (api.get("/readyz").status_code, metric(api, "redis_writable")) == (200, 0)
    assert redis.client.info("errorstats")["errorstat_OOM"]["count"] >= 6
    assert _games_in(redis) == stored

    assert table.view(0) == view
    assert len(table.events()) == view["version"]
    with table.stream(table.tokens[0]) as messages:
        assert next_view(messages) == view
    assert ok(api.get("/v1/games", auth=KEY))["games"][0]["id"] == made[-1]
    assert metric(api, "stored_games") == len(made)
    for game_id in made[1:]:
        ok(api.delete(f"/v1/games/{game_id}", auth=KEY), 204)

    redis.client.config_set("maxmemory", 0)
    assert metric(api, "redis_writable") == 1
    assert "Idempotency-Replayed" not in table.play(0, "AS", key, end_turn=False).headers
    assert table.view()["version"] > view["version"]
    ok(api.delete(table.path, auth=KEY), 204)
    assert (_games_in(redis), redis.client.keys("*:presence:*")) == ({}, [])


def _games_in(redis):
    """Dump the games' keys, except rate limits and presence, which even a read changes."""
    keys = (key for key in redis.keys_of_games() if not re.search(b":(limit|presence):", key))
    return {key: redis.client.dump(key) for key in keys}
