"""How well a quiet tenant is served on a worker that another caller is overloading."""

import asyncio
import itertools
import multiprocessing
import re
import socket
import statistics
import time
from contextlib import suppress

from tests.support.proxy import Proxy
from tests.support.receiver import Receiver, webhooks
from tests.support.servers import KEY, SANDBOX_KEY, TENANTS
from tests.support.topologies import Certificates
from tests.tools.bench import clocks, games, wire
from tests.tools.bench.rig import Rig, peak_megabytes
from tests.tools.bench.rows import at_least, at_most

_PLAYS_A_SECOND = 50
_TABLES = 10
_MEGABYTES_OF_A_STREAM = 0.03
_VERSION = re.compile(rb'"version":(\d+)')
_WARNING = re.compile(r'"level":"(?:warning|error)".*?"message":"(.*?)"')
_BOTS = {"seats": [{"kind": "bot"}] * 16}


class Noise:
    """Each method in NOISES is one way for a caller to overload a worker, until it is cancelled."""

    def __init__(self, port, large_game, size):
        self.open_streams = 0
        self._port, self._large, self._size, self._connections = port, large_game, size, []

    def close(self):
        wire.close(self._connections)

    async def _connect(self, kind=wire.Connection, address=None):
        self._connections.append(await wire.connect(self._port, kind, address))
        return self._connections[-1]

    async def _repeat(self, connections, step):
        async def work():
            connection = await self._connect()
            while True:
                await step(connection)

        await asyncio.gather(*(work() for _ in range(connections)))

    async def _flood(self, connections, data):
        await self._repeat(connections, lambda connection: connection.ask(data))

    async def autoplay(self):
        async def step(connection):
            create = wire.request("POST", "/v1/games", SANDBOX_KEY, {"seats": [{}] * 16})
            path = f"/games/{wire.json_of(await connection.send(create, 201))['game']['id']}"
            body = {"until": "game_end"}
            await connection.ask(
                wire.request("POST", f"/v1/sandbox{path}/autoplay", SANDBOX_KEY, body)
            )
            await connection.send(wire.request("DELETE", f"/v1{path}", SANDBOX_KEY), 204)

        await self._repeat(8, step)

    async def streams(self):
        """Open more streams than the worker has slots for."""
        body = {"seats": [{}] * 16, "options": {"rounds": 1}}
        creates = [[wire.request("POST", "/v1/games", None, body)]] * (
            self._size.idle_streams // 125
        )
        for created in map(wire.json_of, await wire.flat_out(self._port, creates, 201)):
            path = f"/v1/games/{created['game']['id']}/stream"
            for seat in created["seat_tokens"]:
                streams = [await self._connect(_Sink) for _ in range(16)]
                asked = [one.ask(wire.request("GET", path, seat["token"])) for one in streams]
                self.open_streams += sum(
                    b"event: view" in one for one in await asyncio.gather(*asked)
                )
        await asyncio.Future()

    async def replays(self):
        data = wire.request("GET", f"/v1/games/{self._large.id}/stream?after=0&view=false")

        async def work():
            stream = await self._connect(_Sink)
            while True:
                await stream.ask(data)

        await asyncio.gather(*(work() for _ in range(self._size.crowd * 5 // 6)))

    async def bots_of_an_address(self):
        data = wire.request("POST", "/v1/games", None, _BOTS)
        connection = await self._connect()
        while True:
            for _ in range(self._size.crowd):
                await connection.ask(data)
            await asyncio.sleep(60)

    async def bots_of_a_tenant(self):
        await self._flood(16, wire.request("POST", "/v1/games", SANDBOX_KEY, _BOTS))

    async def paced_bots_of_a_tenant(self):
        body = _BOTS | {"options": {"bot_delay_ms": 1}}
        await self._flood(16, wire.request("POST", "/v1/games", SANDBOX_KEY, body))

    async def unread_records(self):
        """Ask for records and never read them.

        Each socket asks several times, because the kernel's buffers absorb the first megabytes.
        """
        data = wire.request("GET", f"/v1/games/{self._large.id}/record")
        for _ in range(self._size.games * 4):
            transport = (await self._connect(_Sink)).transport
            transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            transport.pause_reading()
            transport.write(data * 10)
        await asyncio.Future()

    async def bad_certificate(self):
        """Create games whose first webhook fails its TLS handshake inside the proxy's tunnel."""
        data = wire.request("POST", "/v1/games", SANDBOX_KEY, {"seats": [{}] * 4})
        connection = await self._connect()
        while True:
            await asyncio.gather(connection.send(data, 201), asyncio.sleep(0.005))

    async def small_requests(self):
        await self._flood(
            self._size.crowd * 2, wire.request("GET", "/v1/sandbox/states", SANDBOX_KEY)
        )

    async def changes_to_many_games(self):
        """Pause and resume many games, each with as many open streams as its host is allowed."""
        creates = [
            [wire.request("POST", "/v1/games", None, {"seats": [{}] * 4})]
        ] * self._size.crowd

        async def pause_and_resume(created):
            path, host = f"/v1/games/{created['game']['id']}", created["host_token"]
            for _ in range(16):
                async with opening:
                    await (await self._connect(_Sink)).ask(
                        wire.request("GET", f"{path}/stream", host)
                    )
                self.open_streams += 1
            # Until its game is loaded, a request with a token is identified only by its address.
            connection = await self._connect(address="127.0.0.2")
            for tail in itertools.cycle(("pause", "resume")):
                await connection.ask(wire.request("POST", f"{path}/{tail}", host))

        made, opening = await wire.flat_out(self._port, creates, 201), asyncio.Semaphore(16)
        await asyncio.gather(*(pause_and_resume(wire.json_of(one)) for one in made))

    async def refused_bodies(self):
        body = {"seats": [{}] * 4, "options": {f"{number:x}": 0 for number in range(5000)}}
        await self._flood(8, wire.request("POST", "/v1/games", None, body))

    async def pipelined_probes(self):
        stream = await self._connect(_Sink)
        while True:
            if not stream.transport.get_write_buffer_size():
                stream.transport.write(wire.BARE_REQUEST * 2000)
            await asyncio.sleep(0.1)


NOISES = [name for name in vars(Noise) if not name.startswith("_") and name != "close"]


class _Sink(asyncio.Protocol):
    """Discards a stream. `ask` resolves to the data that has the first view or the stream's end."""

    def connection_made(self, transport):
        self.transport, self._answer = transport, None

    def ask(self, data):
        self._answer = asyncio.get_running_loop().create_future()
        self.transport.write(data)
        return self._answer

    def data_received(self, data):
        is_answer = data.endswith(b"0\r\n\r\n") or b"event: view" in data[:1000]
        if is_answer and self._answer and not self._answer.done():
            self._answer.set_result(data)


async def _large_game(redis, port):
    """Return a finished anonymous game of 16 seats."""
    steps = games.script(16, 0)
    table = games.Planter(redis).plant(0, steps, len(steps) - 1, 1)
    await wire.flat_out(port, [table.plays()], 200)
    return table


def _untrusted_receiver(rig):
    """Fork an untrusted HTTPS receiver and a proxy. Return the settings that use them."""
    receiver, proxy = Receiver(certificate=Certificates(rig.folder("tls")).issued), Proxy()

    def serve():
        receiver.start()
        proxy.start()
        receiver.stopped.wait()

    process = multiprocessing.get_context("fork").Process(target=serve, daemon=True)
    process.start()
    rig.callback(process.kill)
    return {"webhooks": webhooks(receiver.endpoint("tester")), "webhook_proxy": proxy.url}


async def _reads(port, waiting, over):
    """Whether a stream, a long poll and a record are all served."""
    stream, reader = await wire.connect(port, _Sink), await wire.connect(port)
    first = await stream.ask(waiting.streams()[0])
    poll = f"/v1/games/{waiting.id}?after_version={waiting.steps[0].before.version}&wait=0.05"
    answers = [
        await reader.ask(wire.request("GET", path, KEY))
        for path in (poll, f"/v1/games/{over.id}/record")
    ]
    wire.close([stream, reader])
    return b"event: view" in first and {*map(wire.status_of, answers)} == {200}


async def _beside(name, size):
    with Rig() as rig:
        redis, settings = rig.redis(), _untrusted_receiver(rig) if "certificate" in name else {}
        instance = rig.instance(redis, tenants=TENANTS, **settings)
        port, seconds = instance.port, size.seconds * 2
        noise = Noise(port, await _large_game(redis, port), size)
        waiting, *tables = await games.create(port, _TABLES + 1)
        (over,) = await games.create(port, 1, seats=16 if size.games > 1 else 4)
        await wire.flat_out(port, [over.plays()], 200)
        count = _PLAYS_A_SECOND * seconds // _TABLES
        runs = [[(data, None) for data in table.plays()[:count]] for table in tables]
        timed = await clocks.create(instance, _TABLES, [{}] * 4, turn_seconds=1)
        paced = await clocks.create(instance, _TABLES, [{"kind": "bot"}] * 4, bot_delay_ms=400)

        making_noise, served = asyncio.create_task(getattr(noise, name)()), []
        playing = asyncio.create_task(wire.at_a_fixed_rate(port, runs, _PLAYS_A_SECOND))
        while not playing.done():
            served.append(await _reads(port, waiting, over))
            await asyncio.wait([playing], timeout=0.5)
        end, peak = time.time() * 1000, peak_megabytes(instance)
        making_noise.cancel()
        with suppress(asyncio.CancelledError):
            await making_noise
        timeouts = await clocks.times_of(instance, timed, "game_started", "timed_out")
        turns = await clocks.times_of(instance, paced, "game_started", "cards_played", "passed")
        noise.close()
        # A warning can explain lateness: a step of the machine's clock is added to every deadline.
        warnings = set(_WARNING.findall(instance.log)) - {"webhook failed"}
    late = max(_worst_lateness(timeouts, 1000, end), _worst_lateness(turns, 400, end))
    p99 = statistics.quantiles(playing.result(), n=100)[-1] * 1000
    megabytes = peak - noise.open_streams * _MEGABYTES_OF_A_STREAM
    streams = f"{peak:.0f} with {noise.open_streams:,} streams" if noise.open_streams else ""
    return [
        at_most(f"beside {name.replace('_', ' ')}: p99 of a play, ms", p99, 100),
        at_most("  latest clock or paced bot, ms", late, 250, ", ".join(warnings)),
        at_least("  streams and records served, %", statistics.mean(served) * 100, 100),
        at_most("  peak memory, MB", megabytes, 200, streams),
    ]


def _worst_lateness(games_times, interval, end):
    """An event that has not come by `end` counts with its lateness at that moment."""
    return max(
        after - before - interval
        for times in games_times
        for before, after in itertools.pairwise([*(at for at in times if at < end), end])
    )


async def quiet_tenant(size, tick):
    rows = [row for name in NOISES for row in await _beside(name, size)]
    tick()
    return rows


async def spectators(size, tick):
    rows = [await _watched(size, how) for how in ("streams", "long polls")]
    tick()
    return rows


async def _watched(size, how):
    """A play is made every second. Between plays, a player reads the game again and again."""
    count = size.idle_streams * 2 // 5
    with Rig() as rig:
        instance = rig.instance(rig.redis(), trusted_proxies="127.0.0.1")
        options = {"spectators": True, "turn_seconds": 3600}
        (table,) = await games.create(instance.port, 1, options=options)
        path, statuses = f"/v1/games/{table.id}", []

        async def watch(number):
            address = {"X_Forwarded_For": f"10.0.{number // 250}.{number % 250}"}
            connections.append(one := await wire.connect(instance.port, kind))
            version = table.steps[0].before.version
            if how == "streams":
                one.transport.write(wire.request("GET", f"{path}/stream", **address))
                await one.arrival_of(table.steps[size.seconds - 1].change.game.version)
            while how == "long polls" and version < last:
                poll = wire.request("GET", f"{path}?after_version={version}&wait=30", **address)
                answer = await one.ask(poll)
                statuses.append(wire.status_of(answer))
                version = int(found[1]) if (found := _VERSION.search(answer)) else version

        kind = wire.Stream if how == "streams" else wire.Connection
        last, connections, watching = table.steps[size.seconds - 1].change.game.version, [], []
        for number in range(count):
            watching.append(asyncio.create_task(watch(number)))
            await asyncio.sleep(0.001)
        await asyncio.sleep(1)
        player, waits, (worker,) = await wire.connect(instance.port), [], instance.workers()
        read, before = wire.request("GET", path, table.tokens[0]), sum(worker.cpu_times()[:2])
        for play in table.plays()[: size.seconds]:
            next_play_at, data = time.perf_counter() + 1, play
            while (started := time.perf_counter()) < next_play_at:
                await player.send(data, 200)
                waits.append(time.perf_counter() - started)
                data = read
                await asyncio.sleep(0.04)
        await asyncio.gather(*watching)
        cpu = (sum(worker.cpu_times()[:2]) - before) / size.seconds * 1000
        wire.close([player, *connections])
    refused = sum(status != 200 for status in statuses)
    note = (
        f"median {statistics.median(waits) * 1000:.0f}; {cpu:.0f} of CPU a play; {refused} refused"
    )
    return at_most(f"a player's longest wait, ms, {count:,} {how}", max(waits) * 1000, 50, note)
