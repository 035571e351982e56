"""Measures two times that the manual promises: to a 503 while Redis hangs, and to shut down."""

import asyncio
import time

from tests.support.client import HUMAN
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY
from tests.support.topologies import Cluster, SentinelGroup, frozen
from tests.tools.bench import wire
from tests.tools.bench.rig import Rig
from tests.tools.bench.rows import at_most

_CREATE = wire.request("POST", "/v1/games", KEY, {"seats": [HUMAN] * 4, "options": LONG_CLOCK})
_STREAMS = 200


async def waits(size, tick):
    with Rig() as rig:
        redis, cluster, group = rig.redis(), Cluster(rig), SentinelGroup(rig)
        slowest = max(
            await _slowest_refusal(rig, redis, [redis]),
            await _slowest_refusal(rig, cluster, cluster.nodes),
            await _slowest_refusal(rig, group, [*group.nodes, *group.sentinels]),
        )
        stop = await _time_to_stop(rig.instance(redis))
    tick()
    return [
        at_most("Seconds to a 503 while Redis hangs", slowest, 2),
        at_most(f"Seconds to stop with {_STREAMS} streams open", stop, 5),
    ]


async def _slowest_refusal(rig, redis, nodes):
    port = rig.instance(redis).port
    game = await _new_game(port)
    paths = (game, f"{game}/events", "/v1/games", "/v1/results", "/readyz")
    requests = [_CREATE, *(wire.request("GET", path, KEY) for path in paths)]
    connections = [await wire.connect(port) for _ in requests]
    with frozen(*nodes):
        began = time.perf_counter()
        await asyncio.gather(*map(lambda one, data: one.send(data, 503), connections, requests))
        seconds = time.perf_counter() - began
    wire.close(connections)
    return seconds


async def _time_to_stop(instance):
    request = wire.request("GET", f"{await _new_game(instance.port)}/stream", KEY)
    streams = await wire.open_streams(instance.port, [request] * _STREAMS)
    began = time.perf_counter()
    await asyncio.to_thread(instance.stop)
    seconds = time.perf_counter() - began
    wire.close(streams)
    return seconds


async def _new_game(port):
    connection = await wire.connect(port)
    created = wire.json_of(await connection.send(_CREATE, 201))
    wire.close([connection])
    return f"/v1/games/{created['game']['id']}"
