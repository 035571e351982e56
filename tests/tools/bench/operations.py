"""What each operation costs a worker, on an ordinary input and on about the largest."""

import asyncio
import json
import statistics
import time
import uuid
from functools import partial
from pathlib import Path

from rednines.settings import Settings
from rednines.store.redis_store import Store
from tests.support.contract import OPERATIONS
from tests.support.receiver import new_secret, webhooks
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import METRICS_TOKEN, SANDBOX_KEY, TENANTS, WITHOUT_JOBS, free_port
from tests.tools.bench import wire
from tests.tools.bench.rig import Rig
from tests.tools.bench.rows import Row, at_most

_NOON = "2020-06-01T12:00:00Z"
_OPEN = {"spectators": True, "rematch": True, "hints": True, "sealed": False}
_BOT = {"kind": "bot"}


class Inputs:
    """Prepares a request for each row of the results table. Call `stock` first, and then `cases`.

    A large game has 16 seats and 16 rounds, and names and labels of the greatest allowed length, in
    a mixture of writing systems.
    """

    def __init__(self, connection, redis, is_large):
        self._connection, self._is_large = connection, is_large
        self._archive = Store(Settings(redis_url=redis.url)).archive
        self._seats, self._page = (16, 100) if is_large else (4, 5)
        self._name = "aé" * 32 if is_large else "Ann"
        self._labels = {f"label {n}": "aé" * 128 if is_large else "t7" for n in range(self._seats)}
        self._labels |= {f"more {n}": "a字" * 128 for n in range(16 * is_large)}

    async def stock(self):
        """Create the games that the lists will show, and a player with finished games to export."""
        self._regular = str(uuid.uuid4())
        for _ in range(2):
            self._over = await self._finished(self._regular)
        for _ in range(self._page):
            await self._ask("POST", f"{await self._game()}/abort")

    def _request(self, method, path, body=None, token=SANDBOX_KEY, **headers):
        if method != "GET":
            headers["Idempotency_Key"] = uuid.uuid4()
        return wire.request(method, path, token, body, **headers)

    async def _ask(self, *request):
        answer = await self._connection.ask(self._request(*request))
        assert wire.status_of(answer) < 300, answer
        return wire.json_of(answer) if wire.status_of(answer) != 204 else None

    def _creation(self, first=None, rest=None, player=None, **options):
        def human():
            return {"name": self._name, "external_id": str(uuid.uuid4())}

        seats = [first or human() | ({"external_id": player} if player else {})]
        seats += [rest or human() for _ in range(self._seats - 1)]
        options = LONG_CLOCK | _OPEN | options
        return {"seats": seats, "options": options, "metadata": self._labels, "frozen_time": _NOON}

    async def _game(self, *seats, **options):
        created = await self._ask("POST", "/v1/games", self._creation(*seats, **options))
        return f"/v1/games/{created['game']['id']}"

    async def _with_bots(self, **options):
        return await self._game(None, _BOT if self._is_large else None, **options)

    async def _finished(self, player=None, **options):
        path = await self._game(player=player, **options)
        await self._ask("POST", _in_sandbox(f"{path}/autoplay"), {"until": "game_end"})
        self._archive.pack(path.rpartition("/")[2])
        return path

    async def _after(self, tail, then, game=None):
        path = game or await self._with_bots()
        await self._ask("POST", path + tail)
        return self._request(then[0], path + then[1])

    async def _simple(self, method, tail, body=None):
        return self._request(method, await self._with_bots() + tail, body)

    async def _suggested(self, tail):
        path = await self._with_bots()
        cards = (await self._ask("GET", f"{path}?seat=0"))["you"]["suggested"]
        return self._request("POST", f"{path}/{tail}?seat=0", {"cards": cards})

    async def _rematch(self, method):
        over = await self._finished(rounds=1)
        return await self._after("/rematch?seat=0", (method, "/rematch?seat=1"), over)

    def cases(self):
        """Return, for each row's name, a function that prepares the row's request."""
        simple, large = self._simple, self._is_large

        def fixed(*request, **headers):
            async def prepare():
                return self._request(*request, **headers)

            return prepare

        def on(make_game, method, tail, body=None, sandbox=False):
            async def prepare():
                path = await make_game() + tail
                return self._request(method, _in_sandbox(path) if sandbox else path, body)

            return prepare

        async def erase():
            player = str(uuid.uuid4())
            for _ in range(25 if large else 1):
                await self._game(player=player)
            return self._request("POST", "/v1/erasures", {"external_id": player})

        async def add_fault():
            body = {"fault": "slow", "game_id": (await self._game()).rpartition("/")[2]}
            return self._request("POST", "/v1/sandbox/faults", body)

        bots = _BOT if large else None
        unstarted = partial(self._game, bots, bots, manual_start=True)
        timed = partial(self._game, turn_seconds=60)
        paced = partial(self._with_bots, bot_delay_ms=1000)
        page, unknown = f"?limit={self._page}", range(5000 if large else 1)
        headers = {f"X_{n}": "a" * 8000 for n in range(90 if large else 1)}
        state = {"state": "finished", "params": {"seats": self._seats}}
        return {
            "createGame": fixed("POST", "/v1/games", self._creation(bots, bots)),
            "listGames": fixed("GET", f"/v1/games{page}&status=abandoned"),
            "updateGame": partial(simple, "PATCH", "", {"listed": True}),
            "deleteGame": partial(simple, "DELETE", ""),
            "getGame": partial(simple, "GET", "?seat=0"),
            "listEvents": fixed("GET", f"{self._over}/events?limit={self._page * 10}&view=true"),
            "streamGame": fixed("GET", f"{self._over}/stream?after=0"),
            "getPresence": partial(simple, "GET", "/presence"),
            "getRecord": on(self._finished, "GET", "/record"),
            "submitPlay": partial(self._suggested, "plays"),
            "previewPlay": partial(self._suggested, "preview"),
            "getHint": partial(simple, "GET", "/hint?seat=0"),
            "joinGame": on(partial(self._game, {"kind": "open"}, bots), "POST", "/seats", {}),
            "markReady": on(partial(self._with_bots, auto_start=False), "POST", "/ready?seat=0"),
            "startGame": on(unstarted, "POST", "/start"),
            "leaveGame": on(self._game, "DELETE", "/seats/0"),
            "reissueSeatToken": partial(simple, "POST", "/seats/0/token"),
            "requestRematch": on(partial(self._finished, rounds=1), "POST", "/rematch?seat=0"),
            "getRematch": partial(self._rematch, "GET"),
            "declineRematch": partial(self._rematch, "DELETE"),
            "pauseGame": partial(simple, "POST", "/pause"),
            "resumeGame": partial(self._after, "/pause", ("POST", "/resume")),
            "abortGame": partial(simple, "POST", "/abort"),
            "markAway": on(self._game, "POST", "/seats/0/away"),
            "markBack": partial(self._after, "/seats/0/away", ("POST", "/seats/0/back")),
            "listResults": fixed("GET", f"/v1/results{page}"),
            "exportPlayer": fixed("GET", f"/v1/exports?external_id={self._regular}"),
            "erasePlayer": erase,
            "listDeliveries": fixed("GET", f"/v1/deliveries{page}"),
            "retryDeliveries": fixed("POST", "/v1/deliveries/retry"),
            "advanceClock": on(
                timed, "POST", "/clock", {"seconds": 604_800 if large else 60}, True
            ),
            "autoplay": on(paced, "POST", "/autoplay", {"until": "game_end"}, True),
            "dropStreams": on(self._game, "POST", "/disconnect", None, True),
            "addFault": add_fault,
            "listStates": fixed("GET", "/v1/sandbox/states"),
            "setUpState": fixed("POST", "/v1/sandbox/states", state),
            "getService": fixed("GET", "/v1/service"),
            "getHealth": fixed("GET", "/healthz"),
            "getReadiness": fixed("GET", "/readyz"),
            "getMetrics": fixed("GET", "/metrics", None, METRICS_TOKEN),
            "bad: long headers": fixed("GET", "/v1/nothing", **headers),
            "bad: unknown fields": fixed("POST", "/v1/games", {f"f{n}": 0 for n in unknown}),
            "bad: unknown parameters": fixed(
                "GET", "/v1/games?" + "&".join(f"limb{n:x}" for n in unknown[:480]) + "&limit=0"
            ),
            "page: the contract": fixed("GET", "/openapi.json"),
        }


def _in_sandbox(path):
    return path.replace("/v1/", "/v1/sandbox/")


def _cpu_millis(process):
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e6


async def _answer(port, data):
    """Send a request on a new connection and read to the end, which works for a stream too."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(data.replace(b"\r\n", b"\r\nConnection: close\r\n", 1))
    head = await reader.read(100)
    try:
        while await reader.read(1 << 20):
            pass
    except ConnectionResetError:  # The service may refuse before it has the whole request.
        pass
    writer.close()
    return head


async def _cost(instance, data, is_bad):
    (worker,) = instance.workers()
    before = _cpu_millis(worker)
    head = await _answer(instance.port, data)
    assert wire.status_of(head) // 100 == (4 if is_bad else 2), (data[:80], head)
    await asyncio.sleep(0.005)  # Linux updates the CPU time when the worker next waits.
    return _cpu_millis(worker) - before


async def _longest_hold_up(instance, data):
    """Send health probes back to back during the request. Return the longest wait, in ms."""
    prober, waits = await wire.connect(instance.port), []
    answer = asyncio.create_task(_answer(instance.port, data))
    while not answer.done():
        started = time.perf_counter()
        await prober.send(wire.BARE_REQUEST, 200)
        waits.append(time.perf_counter() - started)
    wire.close([prober])
    return max(waits) * 1000


async def _fail_deliveries(rig, redis, settings, count):
    """Nothing listens at the endpoint, so each game has a delivery that is failing."""
    sender = rig.instance(redis, **settings)
    data = wire.request("POST", "/v1/games", SANDBOX_KEY, {"seats": [{}] * 4})
    await wire.flat_out(sender.port, [[data]] * count, 201)
    while sender.log.count("webhook failed") < count:
        await asyncio.sleep(0.1)
    await asyncio.to_thread(sender.stop)


async def table(size, tick):
    found = {}
    for is_large in (False, True):
        with Rig() as rig:
            redis, url = rig.redis(), f"http://127.0.0.1:{free_port()}"
            endpoint = {"tenant": "tester", "url": url, "secret": new_secret()}
            settings = {"tenants": TENANTS, "webhooks": webhooks(endpoint)}
            await _fail_deliveries(rig, redis, settings, size.crowd * 2 if is_large else 5)
            instance = rig.instance(redis, command=WITHOUT_JOBS, **settings)
            inputs = Inputs(await wire.connect(instance.port), redis, is_large)
            await inputs.stock()
            cases = inputs.cases()
            assert set(OPERATIONS) <= set(cases), json.dumps([*set(OPERATIONS) - set(cases)])
            for name, prepare in cases.items():
                trials, is_bad = range(size.trials), name.startswith("bad")
                costs = [await _cost(instance, await prepare(), is_bad) for _ in trials]
                found.setdefault(name, []).append(statistics.median(costs))
                if is_large:
                    waits = [await _longest_hold_up(instance, await prepare()) for _ in trials]
                    found[name].append(statistics.median(waits))
    tick()
    rows = [
        Row(f"CPU ms, large: {name}", large, note=f"small {small:.1f}; holds others up {wait:.1f}")
        for name, (small, large, wait) in sorted(found.items(), key=lambda one: -one[1][1])
    ]
    worst = max(found, key=lambda name: found[name][2])
    return [
        *rows,
        at_most("longest that a request holds others up, ms", found[worst][2], 20, worst),
    ]
