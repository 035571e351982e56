"""What a worker does for a request, counted, so that the figures repeat on a busy machine."""

import asyncio
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from tests.load.bench import games, wire
from tests.load.bench.rig import Rig
from tests.load.bench.rows import Row
from tests.support.servers import WITHOUT_JOBS
from tests.support.waiting import wait_until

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
    def counting(self, worker):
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
        self.total = int(re.search(rb"^totals: (\d+)", dump.read_bytes(), re.MULTILINE)[1])
        self.detail = {}
        dump.unlink()


def _build_plain_parser(folder):
    """A copy of gunicorn's C parser without SSE4.2, one of whose instructions valgrind lacks."""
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
        self._summary, self._log = folder / "summary", folder / "log"

    @contextmanager
    def counting(self, worker):
        command = ["strace", "-c", "-U", "calls,name", "-o", self._summary, "-p", str(worker.pid)]
        with self._log.open("w") as log, subprocess.Popen(command, stderr=log) as strace:
            try:
                wait_until(lambda: "attached" in self._log.read_text(), "strace to attach")
                yield
            finally:
                strace.send_signal(signal.SIGINT)
        lines = re.findall(r"^ *(\d+) (\w+)$", self._summary.read_text(), re.MULTILINE)
        self.detail = {name: int(calls) for calls, name in lines if name != "restart_syscall"}
        del self.detail["total"]
        self.total = sum(self.detail.values())


async def in_waves(server, connections, runs, streams=()):
    """One request of each run at a time. The worker is stopped until it has the whole wave.

    So it always finds the same work ready, however the machine shares out its cores.
    """
    (worker,) = server.workers()
    for number in range(max(map(len, runs))):
        wave = [(at, run[number]) for at, run in enumerate(runs) if number < len(run)]
        worker.suspend()
        try:
            answers = [connections[at].send(data, 200) for at, (data, _) in wave]
        finally:
            worker.resume()
        await asyncio.gather(*answers)
        for at, (_, version) in wave:
            for stream in streams[at * 4 : at * 4 + 4]:
                await stream.arrival_of(version)


async def count(counter, server, runs, streams=()):
    """The count for one request and its parts. A run is a list of (request, version after it)."""
    connections = [await wire.connect(server.port) for _ in runs]
    await in_waves(server, connections, [run[:_WARM_UP_PLAYS] for run in runs], streams)
    runs = [run[_WARM_UP_PLAYS:] for run in runs]
    with counter.counting(server.workers()[0]):
        await in_waves(server, connections, runs, streams)
    wire.close([*connections, *streams])
    requests = sum(map(len, runs))
    parts = [(name, calls / requests) for name, calls in counter.detail.items()]
    detail = ", ".join(f"{name} {calls:.2f}" for name, calls in parts if calls >= 0.05)
    return counter.total / requests / counter.scale, detail


async def staggered_plays(instance, size):
    """Tables with one seed, each played up to a part of its own. The parts make up one game."""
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
        bare, counted, other = await asyncio.gather(
            asyncio.to_thread(rig.bare, prefix),
            asyncio.to_thread(rig.instance, redis, command=[*prefix, *WITHOUT_JOBS]),
            asyncio.to_thread(rig.instance, redis),
        )

        async def plays(with_streams):
            tables, runs = await staggered_plays(other, size)
            wanted = [data for table in tables for data in table.streams()] if with_streams else []
            return await count(
                counter, counted, runs, await wire.open_streams(counted.port, wanted)
            )

        # Python specialises code, and the service fills its caches, during a first game.
        (table,) = await games.create(other.port, 1)
        streams = await wire.open_streams(counted.port, table.streams())
        await wire.flat_out(counted.port, [table.plays()[: size.games * 16]], 200)
        wire.close(streams)
        await wire.flat_out(bare.port, [[wire.BARE_REQUEST] * size.games * 4], 200)

        floor, detail = await count(counter, bare, [[(wire.BARE_REQUEST, 0)] * 10] * size.games)
        rows = [Row(f"{kind.unit}, bare route", floor, note=detail)]
        for name, with_streams in (("submitPlay", False), ("with four streams", True)):
            value, detail = await plays(with_streams)
            note = detail or f"bare / this = {floor / value:.3f}"
            rows.append(Row(f"{kind.unit}, {name}", value, note=note))
    tick()
    return rows
