"""What a client team waits for: the start of `rednines sandbox`, and a named state."""

import asyncio
import statistics
import subprocess
import time

import psutil

from rednines.sandbox.states import STATES
from tests.support.servers import BIN, find_server
from tests.tools.bench import wire
from tests.tools.bench.rows import at_most


async def waits(size, tick):
    find_server()  # This may install Redis, which must not count as start-up time.
    trials = [await _trial() for _ in range(size.trials)]
    tick()
    start, start_cpu, state, state_cpu = map(statistics.median, zip(*trials, strict=True))
    return [
        at_most("Sandbox: seconds to its first answer", start, 3, f"{start_cpu:.2f} s of CPU"),
        at_most("Sandbox: ms for the slowest state", state, 50, f"mean {state_cpu:.1f} ms of CPU"),
    ]


async def _trial():
    """Each state is asked for once, so whatever a first request costs is in the figure."""
    began = time.perf_counter()
    command = [BIN / "rednines", "sandbox"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as sandbox:
        try:
            url = await asyncio.to_thread(sandbox.stdout.readline)
            connection = await wire.connect(int(url.rpartition(b":")[2]))
            await connection.send(wire.request("GET", "/readyz"), 200)
            start, start_cpu, times = time.perf_counter() - began, _cpu_seconds(sandbox), []
            for name in STATES:
                data = wire.request("POST", "/v1/sandbox/states", body={"state": name})
                began = time.perf_counter()
                await connection.send(data, 200)
                times.append(time.perf_counter() - began)
            wire.close([connection])
            state_cpu = (_cpu_seconds(sandbox) - start_cpu) / len(STATES)
            return start, start_cpu, max(times) * 1000, state_cpu * 1000
        finally:
            sandbox.terminate()


def _cpu_seconds(sandbox):
    """Return the CPU time of all the sandbox's processes, including those that have ended."""
    parent = psutil.Process(sandbox.pid)
    return sum(sum(one.cpu_times()[:4]) for one in (parent, *parent.children(recursive=True)))
