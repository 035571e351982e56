"""Play games on a Cluster, on loopback, under kills, cut replies, slot moves and failovers.

It fails if a play is lost or doubled, and reports the memory of a worker that is never killed.
"""

import argparse
import asyncio
import random
import time
import uuid
from collections import Counter
from itertools import count, cycle

from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import BIN, KEY, is_running
from tests.support.topologies import SLOTS, Cluster
from tests.support.waiting import wait_until
from tests.tools.bench import games, wire
from tests.tools.bench.rig import Rig

_ANSWER_SECONDS = 15
_PATIENCE_SECONDS = 90
_REDIS_REPLIES_PER_CUT = 300
_ANSWERS_PER_CUT = 300
_MOST_PLAYS_BETWEEN_FAULTS = 3000
_MEMORY_SAMPLES = 20
_SECONDS_TO_NOTICE_A_REPLICA = 2
_SECONDS_CUT_OFF = (0.2, 4)


class Client:
    """Repeats a request until it is answered, and goes to another instance after each failure."""

    def __init__(self, ports, seen):
        self._ports, self._seen, self._connections = ports, seen, {}
        self._port = ports[0]

    async def ask(self, data, *statuses):
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        if random.random() < 0.1:
            self._port = random.choice(self._ports)
        while time.monotonic() < give_up_at:
            answer = await self._try(data)
            if answer is None:
                self._seen["connections lost"] += 1
            elif wire.status_of(answer) == 503:
                self._seen["503s"] += 1
            elif random.randrange(_ANSWERS_PER_CUT) == 0:
                self._seen["answers to clients dropped"] += 1
            else:
                assert wire.status_of(answer) in statuses, answer
                self._seen["repeats recognised"] += b"\r\nIdempotency-Replayed" in answer
                return answer
            self._port = self._ports[self._ports.index(self._port) - 1]
            await asyncio.sleep(0.02)
        raise AssertionError(f"never answered: {data.splitlines()[0]}")

    def close(self):
        wire.close(self._connections.values())

    async def _try(self, data):
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                if self._port not in self._connections:
                    self._connections[self._port] = await wire.connect(self._port)
                return await self._connections[self._port].ask(data)
        except OSError:
            if broken := self._connections.pop(self._port, None):
                broken.transport.abort()
            return None


class Faults:
    """Each fault is over when its method returns."""

    def __init__(self, cluster, victim):
        self._cluster, self._victim = cluster, victim
        self._owners = {slot: slot * 3 // SLOTS for slot in range(512, SLOTS, 1024)}
        self._slots = cycle(self._owners)
        self._replica = cluster.add_replica(cluster.masters[0])
        self.kinds = {
            "workers killed": self._kill_worker,
            "slots moved": self._move_slot,
            "instances killed": self._kill_instance,
            "masters cut off and replaced": self._fail_over,
        }

    def _kill_worker(self):
        (worker,) = self._victim.workers()
        worker.kill()
        wait_until(lambda: not is_running(worker) and self._victim.answers(), "a new worker", 60)

    def _kill_instance(self):
        self._victim.kill()
        self._victim.start()

    def _move_slot(self):
        slot, masters = next(self._slots), self._cluster.masters
        source, self._owners[slot] = self._owners[slot], (self._owners[slot] + 1) % 3
        with self._cluster.moving(slot, masters[source], masters[self._owners[slot]]):
            pass

    def _fail_over(self):
        """The master takes plays that its replica never gets. It comes back as the replica."""
        master, heir = self._cluster.masters[0], self._replica
        time.sleep(_SECONDS_TO_NOTICE_A_REPLICA)
        self._cluster.cut_off(master)
        time.sleep(random.uniform(*_SECONDS_CUT_OFF))
        self._cluster.fail_over(master, heir)
        self._cluster.rejoin(master, heir)
        self._replica = master


class Soak:
    def __init__(self, rig, plays, minutes):
        self._cluster = Cluster(rig, cut=True)
        # A killed instance leaves its temporary files behind.
        command = ["env", f"TMPDIR={rig.folder()}", BIN / "rednines", "serve"]
        self._instances = [rig.instance(self._cluster, command=command) for _ in range(2)]
        self._steady, victim = self._instances
        (self._worker,) = self._steady.workers()
        self._faults = Faults(self._cluster, victim)
        self._goal, self._seconds, self._started = plays, minutes * 60, time.monotonic()
        self._seen, self._memory, self._numbers = Counter(plays=0), [], count()

    async def run(self, tables):
        for cutter in self._cluster.cutters:
            cutter.every = _REDIS_REPLIES_PER_CUT
        async with asyncio.TaskGroup() as group:
            group.create_task(self._make_faults())
            group.create_task(self._watch_memory())
            for _ in range(tables):
                group.create_task(self._play_games())
        self._sample()
        client = self._client()
        page = wire.json_of(await client.ask(wire.request("GET", "/v1/games", KEY), 200))
        client.close()
        assert page["games"] == [], "a game was made twice, or came back after it was deleted"

    def report(self):
        cuts = sum(cutter.cuts for cutter in self._cluster.cutters)
        for name, number in [*self._seen.items(), ("commits whose reply was cut", cuts)]:
            print(f"{number:>12,}  {name}")
        print(f"{self._seen['plays'] / self._elapsed():>12,.0f}  plays a second")
        if memory := self._memory:
            first, middle, last = memory[0], memory[len(memory) // 2], memory[-1]
            print(f"Worker memory, MB: {first:.1f} first, {middle:.1f} halfway, {last:.1f} last")

    def _elapsed(self):
        return time.monotonic() - self._started

    def _progress(self):
        return max(self._seen["plays"] / self._goal, self._elapsed() / self._seconds)

    def _is_ending(self):
        return self._progress() >= 1 and all(self._seen[kind] for kind in self._faults.kinds)

    def _client(self):
        return Client([instance.port for instance in self._instances], self._seen)

    async def _play_games(self):
        client = self._client()
        while not self._is_ending():
            number = next(self._numbers)
            await self._play(client, games.script(4, number % games.SEEDS, number % 3 == 0), number)
        client.close()

    async def _play(self, client, steps, number):
        def post(path, token, body):
            return wire.request("POST", path, token, body, Idempotency_Key=uuid.uuid4())

        game = {"seats": [{}] * 4, "options": LONG_CLOCK, "seed": steps[0].before.seed}
        creation = post("/v1/games", KEY, game)
        created = wire.json_of(await client.ask(creation, 201))
        path = f"/v1/games/{created['game']['id']}"
        tokens = [given["token"] for given in created["seat_tokens"]]
        streams = []
        if number % 4 == 0:  # So that the memory of streams is tried too.
            streams.append(await wire.connect(self._steady.port, wire.Stream))
            streams[0].transport.write(wire.request("GET", f"{path}/stream", tokens[0]))
        for step in steps:
            # No expected_version: only the key keeps a repeat from being a second play.
            body = {"cards": step.body["cards"], "end_turn": step.body["end_turn"]}
            data = post(f"{path}/plays", tokens[step.before.round.turn], body)
            version = wire.json_of(await client.ask(data, 200))["version"]
            assert version == step.change.game.version, f"a play of {path} was lost or doubled"
            self._seen["plays"] += 1
        wire.close(streams)
        page = await client.ask(wire.request("GET", f"{path}/events?limit=1000", KEY), 200)
        check_log(wire.json_of(page)["events"], steps)
        await client.ask(wire.request("DELETE", path, KEY), 204, 404)  # A repeat finds nothing.
        self._seen["games checked"] += 1

    async def _make_faults(self):
        gap = min(self._goal // 10, _MOST_PLAYS_BETWEEN_FAULTS)
        for kind, make in cycle(self._faults.kinds.items()):
            due = self._seen["plays"] + gap
            while self._seen["plays"] < due and self._progress() < 1:
                await asyncio.sleep(0.05)
            if self._is_ending():
                return
            await asyncio.to_thread(make)
            self._seen[kind] += 1

    async def _watch_memory(self):
        for sample in range(1, _MEMORY_SAMPLES):
            while self._progress() < sample / _MEMORY_SAMPLES:
                await asyncio.sleep(0.1)
            self._sample()

    def _sample(self):
        assert is_running(self._worker), "the worker that is never killed has died"
        self._memory.append(self._worker.memory_info().rss / 1e6)
        plays, megabytes = self._seen["plays"], self._memory[-1]
        print(f"{self._elapsed():6.0f} s {plays:>12,} plays {megabytes:7.1f} MB", flush=True)
        for instance in self._instances:
            errors = [line for line in instance.log.splitlines() if '"level":"error"' in line]
            assert all("was sent SIGKILL" in line for line in errors), errors[:5]
            instance.log_path.write_bytes(b"")  # or it would grow to hundreds of megabytes


def check_log(events, steps):
    """The stored events must be those of the plays that were sent: each once, and in order."""
    wanted = [event for step in steps for event in step.change.events]
    stored = events[steps[0].before.version :]
    assert [(event["seq"], event["type"], event.get("seat")) for event in stored] == [
        (event.seq, event.type, event.facts.get("seat")) for event in wanted
    ], "the events are not those of the plays"
    assert [card["card"] for event in stored for card in event.get("cards", ())] == [
        card["card"] for step in steps for card in step.body["cards"]
    ], "the cards are not those of the plays"


def _above_zero(kind):
    def number(text):
        if not kind(text) > 0:
            raise argparse.ArgumentTypeError("must be above 0")
        return kind(text)

    return number


def main():
    parser = argparse.ArgumentParser(prog="make soak ARGS=…", description=__doc__)
    add = parser.add_argument
    add("--plays", type=_above_zero(int), default=1_000_000, help="start no game after so many")
    add("--minutes", type=_above_zero(float), default=60, help="or after so long (60)")
    add("--tables", type=_above_zero(int), default=32, help="games in play at once (32)")
    arguments = parser.parse_args()
    with Rig() as rig:
        soak = Soak(rig, arguments.plays, arguments.minutes)
        try:
            asyncio.run(soak.run(arguments.tables))
        finally:
            soak.report()
    print("No play was lost or doubled.")


if __name__ == "__main__":
    main()
