"""How one worker behaves with more work than it can do."""

import asyncio
import statistics
import time
from collections import Counter
from itertools import cycle

from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY
from tests.tools.bench import games, wire
from tests.tools.bench.rig import Rig, peak_megabytes
from tests.tools.bench.rows import Row, at_least, at_most

PATIENCE_SECONDS = 3
_NORMAL_SECONDS = 0.1
_CREATE = wire.request("POST", "/v1/games", KEY, {"seats": [{}] * 4, "options": LONG_CLOCK})


class ImpatientClients:
    """Sends each request on an idle or new connection, and closes that if the answer is late."""

    def __init__(self, port):
        self._port, self._free = port, []

    async def at_a_fixed_rate(self, data, rate, seconds):
        """For each request: when it was due, how long it took, and its status or None."""
        start, asked = time.perf_counter(), []
        for number in range(int(rate * seconds)):
            if (early := start + number / rate - time.perf_counter()) > 0:
                await asyncio.sleep(early)
            asked.append(asyncio.create_task(self._ask(data, start, number / rate)))
        return await asyncio.gather(*asked)

    def close(self):
        wire.close(self._free)

    async def _ask(self, data, start, due):
        connection = status = None
        try:
            async with asyncio.timeout(start + due + PATIENCE_SECONDS - time.perf_counter()):
                connection = self._free.pop() if self._free else await wire.connect(self._port)
                status = wire.status_of(await connection.ask(data))
            self._free.append(connection)
        except TimeoutError:
            wire.close([connection] if connection else [])
        return due, time.perf_counter() - start - due, status


async def surge(size, tick):
    with Rig() as rig:
        instance = rig.instance(rig.redis(), rate_limits="tenant_games=1000000")
        await wire.flat_out(instance.port, [[_CREATE] * size.games] * wire.CONNECTIONS, 201)
        trials = [await _one_surge(instance.port, size) for _ in range(min(size.trials, 3))]
    tick()
    served, recoveries, probes, notes = zip(*sorted(trials), strict=True)
    middle = len(trials) // 2
    note = f"{served[0]:.2f} to {served[-1]:.2f}; {notes[middle]}"
    return [
        at_least("served in 3 s at twice capacity / capacity", served[middle], 0.5, note),
        at_most("seconds to normal latency after the surge", max(recoveries), 2),
        Row("slowest /healthz in the surge, seconds", max(probes)),
    ]


async def _one_surge(port, size):
    runs, started = [[_CREATE] * (size.requests // 100)] * wire.CONNECTIONS, time.perf_counter()
    await wire.flat_out(port, runs, 201)
    capacity, seconds = sum(map(len, runs)) / (time.perf_counter() - started), size.seconds * 0.7

    crowd, regular, prober = (ImpatientClients(port) for _ in range(3))
    surged, ordinary, probes = await asyncio.gather(
        crowd.at_a_fixed_rate(_CREATE, 2 * capacity, seconds),
        regular.at_a_fixed_rate(_CREATE, 10, seconds * 1.5),
        prober.at_a_fixed_rate(wire.BARE_REQUEST, 10, seconds),
    )
    for clients in (crowd, regular, prober):
        clients.close()
    # The first half is left out, because the queue was empty when it began.
    statuses = Counter(status for due, _, status in surged if due >= seconds / 2)
    assert set(statuses) <= {201, 503, None}, statuses
    slow = [due + took for due, took, status in ordinary if status != 201 or took > _NORMAL_SECONDS]
    return (
        statuses[201] / (seconds / 2) / capacity,
        max([seconds, *slow]) - seconds,
        max(took for _, took, _ in probes),
        f"capacity {capacity:,.0f} a second; {statuses[201]:,} served, "
        f"{statuses[503]:,} refused, {statuses[None]:,} unanswered",
    )


async def records(size, tick):
    """Measure many readers of the largest record, which has 16 seats and 16 rounds."""
    with Rig() as rig:
        redis, steps = rig.redis(), games.script(16, 0)
        planter, finisher = games.Planter(redis), rig.instance(redis)
        tables = [planter.plant(n, steps, len(steps) - 1, 1) for n in range(size.games * 4)]
        await wire.flat_out(finisher.port, [table.plays() for table in tables], 200)
        rows = []
        for name, read in (("one game", tables[:1]), (f"{len(tables)} games", tables)):
            wait, megabytes, note = await _read_records(rig.instance(redis), read, size.crowd)
            rows += [
                at_most(f"others' wait, s, beside records of {name}", wait, 1, note),
                at_most("the worker's peak memory then, MB", megabytes, 150),
            ]
    tick()
    return rows


async def _read_records(instance, tables, readers):
    requests = [wire.request("GET", f"/v1/games/{t.id}/record", t.tokens[0]) for t in tables]
    plays = [data for table in await games.create(instance.port, 8) for data in table.plays()]
    player, *connections = [await wire.connect(instance.port) for _ in range(readers + 1)]

    async def read(connection, data):
        answer = await connection.ask(data)
        return wire.status_of(answer), len(answer)

    reading, waits = asyncio.gather(*map(read, connections, cycle(requests))), []
    for data in plays:
        started = time.perf_counter()
        await player.send(data, 200)
        waits.append(time.perf_counter() - started)
        if (await asyncio.wait([reading], timeout=0.02))[0]:
            break
    answers = await reading
    wire.close([player, *connections])
    sizes = [length for status, length in answers if status == 200]
    assert {status for status, _ in answers} <= {200, 503}
    note = f"{len(sizes)} of {readers} readers got {statistics.mean(sizes) / 1000:.0f} KB"
    return max(waits), peak_megabytes(instance), note + ", the rest a 503" * (len(sizes) < readers)
