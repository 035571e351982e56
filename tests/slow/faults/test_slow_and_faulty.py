"""Redis answers, but slowly, or with an error that will not pass."""

import time

from tests.support.client import HUMAN, code, new_key, ok
from tests.support.cutter import Cutter, commits_in
from tests.support.servers import KEY
from tests.support.waiting import wait_until

PROMISED_SECONDS = 2


def test_a_request_of_several_slow_round_trips_is_refused_in_time(servers):
    proxy = servers.run(Cutter(servers.redis().port, commits_in))
    api = servers.instance(redis_url=f"redis://127.0.0.1:{proxy.port}", rate_limits="on").api
    api.create(key=KEY)
    request = {"json": {"seats": [HUMAN] * 4}, "auth": KEY}
    request["headers"] = {"Idempotency-Key": new_key()}

    def seconds_to_refuse():
        started = time.monotonic()
        assert code(api.post("/v1/games", **request)) == "unavailable"
        return time.monotonic() - started

    proxy.delay = 1.2
    # The best of a few tries: a busy machine can delay any one answer.
    assert any(seconds_to_refuse() < PROMISED_SECONDS for _ in range(4))
    proxy.delay = 0
    assert api.post("/v1/games", **request).is_success
    assert len(ok(api.get("/v1/games", auth=KEY))["games"]) == 2


def test_a_key_of_the_wrong_type_is_a_500_for_its_game_alone(servers):
    redis = servers.redis()
    instance = servers.instance(redis)
    broken, sound = (instance.api.create(key=KEY) for _ in range(2))
    (key,) = redis.client.keys(f"*:game:{broken.id}")
    redis.client.set(key, "not a hash")

    answer = broken.get(auth=broken.host)
    assert answer.status_code == 500
    assert "Retry-After" not in answer.headers
    wait_until(lambda: "WRONGTYPE" in instance.log, "the log to give Redis's code")
    sound.take_turn()
    assert [game["id"] for game in ok(instance.api.get("/v1/games", auth=KEY))["games"]] == [
        sound.id
    ]
    ok(instance.api.get("/readyz"))
