"""How well a worker keeps time: under load, with a distant Redis, and for delayed bots."""

import asyncio
import re
import statistics
import time
from itertools import pairwise

from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY, METRICS_TOKEN, WITHOUT_JOBS
from tests.tools.bench import wire
from tests.tools.bench.rig import Rig
from tests.tools.bench.rows import at_least, at_most

_TURN_MILLIS = 3000
_BOT_DELAY_MILLIS = 400
_ROUND_TRIP_SECONDS = 0.02


async def create(instance, count, seats, **options):
    """Create games and return their paths."""
    data = wire.request("POST", "/v1/games", KEY, {"seats": seats, "options": LONG_CLOCK | options})
    answers = await wire.flat_out(instance.port, [[data]] * count, 201)
    return [f"/v1/games/{wire.json_of(answer)['game']['id']}" for answer in answers]


async def times_of(instance, paths, *types):
    """For each game, the distinct times of its events of these types."""
    runs = [[wire.request("GET", f"{path}/events?limit=1000", KEY)] for path in paths]
    return [
        sorted({wire.millis(e["at"]) for e in wire.json_of(page)["events"] if e["type"] in types})
        for page in await wire.flat_out(instance.port, runs, 200)
    ]


async def under_load(size, tick):
    with Rig() as rig:
        instance = rig.instance(rig.redis())
        (read,) = await create(instance, 1, [{}] * 4)
        paths = await create(instance, size.crowd, [{}] * 4, turn_seconds=_TURN_MILLIS // 1000)
        data, start = wire.request("GET", read, KEY), time.time() * 1000
        end, reads = start + _TURN_MILLIS + size.seconds * 1000, 0

        async def read_flat_out():
            nonlocal reads
            connection = await wire.connect(instance.port)
            while time.time() * 1000 < end:
                await connection.send(data, 200)
                reads += 1
            wire.close([connection])

        readers = size.crowd * 5 // 3
        await asyncio.gather(*(read_flat_out() for _ in range(readers)))
        found = await times_of(instance, paths, "game_started", "timed_out")
    tick()
    # A timeout that has not fired by the end counts with its lateness at that moment.
    late = [
        (min(fired, end) - began - _TURN_MILLIS) / 1000
        for times in found
        for began, fired in pairwise([*times, end])
        if start <= began + _TURN_MILLIS < end
    ]
    note = f"at worst {max(late):.2f}; {reads / (end - start) * 1000:,.0f} reads a second"
    measure = f"median lateness of clocks, s, {readers} readers"
    return [at_most(measure, statistics.median(late), 1, note)]


class _Relay(asyncio.Protocol):
    """One side of a connection whose data takes half a round trip to reach the other side."""

    def __init__(self, other):
        self._other = other  # a future of the other side's transport

    def data_received(self, data):
        self._later(lambda other: other.result().write(data))

    def connection_lost(self, error):
        self._later(lambda other: other.result().close())

    def _later(self, action):
        loop = asyncio.get_running_loop()
        loop.call_later(_ROUND_TRIP_SECONDS / 2, self._other.add_done_callback, action)


async def _distant(redis):
    """A server that passes its connections on to Redis, with a delay."""
    loop = asyncio.get_running_loop()

    class Near(_Relay):
        def __init__(self):
            self._own = loop.create_future()
            super().__init__(loop.create_task(self._connect()))

        def connection_made(self, transport):
            self._own.set_result(transport)

        async def _connect(self):
            far = await loop.create_connection(lambda: _Relay(self._own), "127.0.0.1", redis.port)
            return far[0]

    return await loop.create_server(Near, "127.0.0.1")


async def with_a_distant_redis(size, tick):
    with Rig() as rig:
        redis, tables = rig.redis(), size.crowd * 10
        await create(rig.instance(redis, command=WITHOUT_JOBS), tables, [{}] * 4, turn_seconds=1)
        async with await _distant(redis) as relay:
            url = f"redis://127.0.0.1:{relay.sockets[0].getsockname()[1]}"
            instance = await asyncio.to_thread(rig.instance, redis, redis_url=url)

            async def timeouts():
                scrape = wire.request("GET", "/metrics", METRICS_TOKEN)
                (text,) = await wire.flat_out(instance.port, [[scrape]], 200)
                return float(re.search(rb"\nrednines_timeouts_total (\S+)", text)[1])

            while not (before := await timeouts()):
                await asyncio.sleep(0.2)
            started = time.perf_counter()
            await asyncio.sleep(size.seconds)
            rate = (await timeouts() - before) / (time.perf_counter() - started)
            await asyncio.to_thread(instance.stop)
    tick()
    note = f"{tables:,} tables with 1 s clocks"
    return [at_least("timeouts a second, Redis 20 ms away", rate, 1000, note)]


async def delayed_bots(size, tick):
    with Rig() as rig:
        instance, bots = rig.instance(rig.redis()), [{"kind": "bot"}] * 4
        paths = await create(instance, size.games, bots, bot_delay_ms=_BOT_DELAY_MILLIS)
        await asyncio.sleep(size.seconds)
        end = time.time() * 1000
        found = await times_of(instance, paths, "game_started", "cards_played", "passed")
    tick()
    late = [
        after - before - _BOT_DELAY_MILLIS for times in found for before, after in pairwise(times)
    ]
    assert all(one >= 0 for one in late), "a bot did not wait"
    overdue = [end - times[-1] - _BOT_DELAY_MILLIS for times in found]
    note = f"median {statistics.median(late or overdue):.0f}, of {len(late)} turns"
    return [at_most("worst lateness of a delayed bot, ms", max(0, *late, *overdue), 250, note)]
