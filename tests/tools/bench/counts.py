"""Counts a worker's instructions and system calls, which stay the same on a busy machine."""

import asyncio
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections import Counter
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from itertools import chain, cycle
from pathlib import Path

from tests.support.servers import WITHOUT_JOBS
from tests.support.waiting import wait_until
from tests.tools.bench import games, wire
from tests.tools.bench.rig import Rig
from tests.tools.bench.rows import Row

_WARM_UP_PLAYS = 2


class Instructions:
    """Counted by valgrind's callgrind, in user space only."""

    program, unit, scale = "valgrind", "thousand instructions", 1000

    def __init__(self, folder):
        self._folder, self._pipes = folder, f"--vgdb-prefix={folder}/vgdb"
        _build_plain_parser(folder)
        self.prefix = [
            f"PYTHONPATH={folder}",
            *("valgrind", "--quiet", "--tool=callgrind", "--instr-atstart=no", self._pipes),
            "--trace-children=yes",  # or vgdb could not reach the worker
            f"--callgrind-out-file={folder}/callgrind.%p",
        ]

    @contextmanager
    def counting(self, worker, counts):
        def tell(*command):
            vgdb = ["vgdb", self._pipes, f"--pid={worker.pid}", *command]
            told = subprocess.run(vgdb, capture_output=True, text=True, timeout=60)
            assert told.returncode == 0, told.stderr

        tell("instrumentation", "on")
        tell("zero")
        yield
        tell("dump")
        tell("instrumentation", "off")
        (dump,) = self._folder.glob(f"callgrind.{worker.pid}.*")
        counts["total"] += int(re.search(rb"^totals: (\d+)", dump.read_bytes(), re.MULTILINE)[1])
        dump.unlink()


def _build_plain_parser(folder):
    """Build gunicorn's C parser without SSE4.2, since valgrind lacks one of those instructions."""
    if installed := find_spec("gunicorn_h1c"):
        copy = shutil.copytree(Path(installed.origin).parent, folder / "gunicorn_h1c")
        (module,) = copy.glob("_parser.*.so")
        headers = [f"-I{sysconfig.get_path('include')}", "-Ipicohttpparser"]
        sources = ["pico_parser_module.c", "picohttpparser/picohttpparser.c"]
        command = ["cc", "-O2", "-shared", "-fPIC", *headers, *sources, "-o", module]
        subprocess.run(command, cwd=copy, check=True)


class SystemCalls:
    program, unit, scale, prefix = "strace", "system calls", 1, ()

    def __init__(self, folder):
        self._folder = folder

    @contextmanager
    def counting(self, worker, counts):
        summary, log = (self._folder / f"{name}.{worker.pid}" for name in ("summary", "log"))
        command = ["strace", "-c", "-U", "calls,name", "-o", summary, "-p", str(worker.pid)]
        with log.open("w") as errors, subprocess.Popen(command, stderr=errors) as strace:
            try:
                wait_until(lambda: "attached" in log.read_text(), "strace to attach")
                yield
            finally:
                strace.send_signal(signal.SIGINT)
        for calls, name in re.findall(r"^ *(\d+) (\w+)$", summary.read_text(), re.MULTILINE):
            if name not in ("restart_syscall", "total"):
                counts.update({name: int(calls), "total": int(calls)})


async def in_waves(connections, runs, streams):
    """Send the requests in waves: one request of each run per wave, to each server in turn.

    Each worker is suspended until it has received the whole wave, or all the notifications that
    another worker's wave caused. So it always finds the same work ready, whatever the scheduler
    does.
    """
    servers = list(connections)
    for number in range(max(map(len, runs))):
        wave = [(at, run[number]) for at, run in enumerate(runs) if number < len(run)]
        server = servers[number % len(servers)]
        with ExitStack() as others:
            for other in set(servers) - {server}:
                others.enter_context(other.held_up())
            with server.held_up():
                answers = [connections[server][at].send(data, 200) for at, (data, _) in wave]
            await asyncio.gather(*answers)
        for at, (_, version) in wave:
            for stream in streams[at * 4 : at * 4 + 4]:
                await stream.arrival_of(version)


async def count(counter, servers, runs, streams=()):
    """Return the count per request and a breakdown. A run is a list of (request, next version)."""
    connections = {one: [await wire.connect(one.port) for _ in runs] for one in servers}
    await in_waves(connections, [run[:_WARM_UP_PLAYS] for run in runs], streams)
    runs, counts = [run[_WARM_UP_PLAYS:] for run in runs], Counter()
    with ExitStack() as counting:
        for server in servers:
            counting.enter_context(counter.counting(server.workers()[0], counts))
        await in_waves(connections, runs, streams)
    wire.close(chain(streams, *connections.values()))
    requests = sum(map(len, runs))
    total = counts.pop("total") / requests / counter.scale
    parts = [(name, calls / requests) for name, calls in counts.items()]
    return total, ", ".join(f"{name} {calls:.2f}" for name, calls in parts if calls >= 0.05)


async def open_streams(servers, tables):
    """Each table's four streams, shared evenly between the servers."""
    wanted = zip((data for table in tables for data in table.streams()), cycle(servers))
    return [(await wire.open_streams(server.port, [data]))[0] for data, server in wanted]


async def staggered_plays(instance, size):
    """Create games from one seed, and play each up to a different point.

    Return the games, and for each the plays to measure. Together those plays cover one game.
    """
    tables = [(await games.create(instance.port, 1))[0] for _ in range(size.games)]
    length = len(tables[0].steps) - _WARM_UP_PLAYS
    before, runs = [], []
    for number, table in enumerate(tables):
        first, end = (part * length // wire.CONNECTIONS for part in (number, number + 1))
        plays, versions = table.plays(), [step.change.game.version for step in table.steps]
        before.append(plays[:first])
        runs.append(list(zip(plays, versions, strict=True))[first : end + _WARM_UP_PLAYS])
    await wire.flat_out(instance.port, before, 200)
    return tables, runs


async def measure(kind, size, tick):
    if not shutil.which(kind.program):
        sys.exit(f"NOT RUN: {kind.program} is not installed. Install it, or choose with --only.")
    with Rig() as rig:
        counter, redis = kind(rig.folder()), rig.redis()
        prefix = ["env", "PYTHONHASHSEED=0", *counter.prefix]
        command = [*prefix, *WITHOUT_JOBS]
        bare, first, second, uncounted = await asyncio.gather(
            asyncio.to_thread(rig.bare, prefix),
            asyncio.to_thread(rig.instance, redis, command=command),
            asyncio.to_thread(rig.instance, redis, command=command),
            asyncio.to_thread(rig.instance, redis),
        )

        # Python specialises code, and the service fills its caches, during a first game.
        for server in (first, second):
            (table,) = await games.create(uncounted.port, 1)
            streams = await open_streams([first, second], [table])
            await wire.flat_out(server.port, [table.plays()[: size.games * 16]], 200)
            wire.close(streams)
        await wire.flat_out(bare.port, [[wire.BARE_REQUEST] * size.games * 4], 200)

        floor, detail = await count(counter, [bare], [[(wire.BARE_REQUEST, 0)] * 10] * size.games)
        rows = [Row(f"{kind.unit}, bare route", floor, note=detail)]
        for name, servers, with_streams in (
            ("submitPlay", [first], False),
            ("with four streams", [first], True),
            ("on two instances", [first, second], False),
            ("on two, with four streams", [first, second], True),
        ):
            tables, runs = await staggered_plays(uncounted, size)
            streams = await open_streams(servers, tables) if with_streams else []
            value, detail = await count(counter, servers, runs, streams)
            note = detail or f"bare / this = {floor / value:.3f}"
            rows.append(Row(f"{kind.unit}, {name}", value, note=note))
    tick()
    return rows
