"""The disk of a Redis that the operator runs is full."""

import errno

import pytest

from tests.support.client import HUMAN, code, next_view, ok
from tests.support.isolation import small_disk
from tests.support.servers import KEY
from tests.support.waiting import wait_until


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path) as path:
        yield path


def fill(disk, api):
    """Fill the disk, and write until a commit fails.

    The last block of Redis's file has room for a few more commits.
    """
    with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
        (disk / "filler").write_bytes(bytes(2**20))
    body = {"seats": [HUMAN] * 4}
    wait_until(lambda: api.post("/v1/games", json=body, auth=KEY).status_code == 503, "a refusal")


def test_a_server_that_stays_up_is_not_ready_and_the_log_says_why(disk, servers):
    instance = servers.instance(servers.redis(dir=disk, appendfsync="everysec"), rate_limits=None)
    table = instance.api.create()
    fill(disk, instance.api)

    assert code(instance.api.get("/readyz")) == "unavailable"
    wait_until(lambda: "MISCONF: Redis cannot write to its disk" in instance.log, "the reason")
    with table.stream(table.tokens[0]) as messages:
        assert next_view(messages) == table.view(0)

    (disk / "filler").unlink()
    wait_until(lambda: instance.api.get("/readyz").is_success, "Redis to write again")
    table.take_turn()


def test_a_server_that_exits_and_is_started_again_is_not_taken_for_ready(disk, servers):
    redis = servers.redis(dir=disk, appendfsync="always")
    api = servers.instance(redis).api
    table = api.create()
    ok(api.get("/readyz"))
    fill(disk, api)

    for _ in range(2):
        redis.process.wait(30)
        redis.start()
        wait_until(lambda: table.get(auth=table.host).is_success, "the worker to connect")
        assert code(api.get("/readyz")) == "unavailable"

    redis.process.wait(30)
    (disk / "filler").unlink()
    redis.start()
    wait_until(lambda: api.get("/readyz").is_success, "Redis to write again")
    table.take_turn()
