"""Who is connected, once the process that held their connection is dead."""

import time

from tests.support.client import next_view, ok
from tests.support.stored import shard_of


def test_the_connections_of_a_killed_instance_count_for_less_than_a_minute(servers, redis, api):
    doomed, table = servers.instance(redis), api.create()
    with table.through(doomed.api).stream(table.tokens[0]) as messages:
        next_view(messages)
        doomed.kill()
    seats = ok(table.get("/presence"))["seats"]
    assert [seat["connected"] for seat in seats] == [True, False, False, False]
    ((_, until),) = redis.client.zrange(shard_of(table).presence(table.id), -1, -1, withscores=True)
    assert until / 1000 - time.time() < 60
