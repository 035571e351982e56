"""The processes under test, and the CPU time that they use."""

import re
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.servers import ROOT, Instance, RedisServer, free_port
from tests.support.waiting import wait_until


class Cost(NamedTuple):
    requests: int
    cpu_seconds: float
    redis_cpu_seconds: float
    seconds: float

    @property
    def per_cpu_second(self):
        return self.requests / self.cpu_seconds

    @property
    def per_second(self):
        return self.requests / self.seconds


class Rig(ExitStack):
    """Starts servers, and stops them at its end."""

    def redis(self, appendfsync="everysec"):
        # Turn off AOF rewrites, whose CPU time would count in whichever trial was running.
        options = {"appendfsync": appendfsync, "auto_aof_rewrite_percentage": 0}
        return self.run(RedisServer(self.folder(), **options))

    def replica_of(self, master):
        master.client.config_set("repl-diskless-sync-delay", 0)
        self.redis().client.replicaof("127.0.0.1", master.port)
        wait_until(lambda: "online" in str(master.client.info("replication")), "the replica", 60)

    def instance(self, redis, **settings):
        """One worker with the production defaults: limits, request log and metrics are all on."""
        usual = {"redis_url": redis.url, "rate_limits": None}
        return self.run(Instance(self.folder(), **usual | settings))

    def bare(self, prefix=()):
        port = free_port()
        command = [*prefix, sys.executable, "-m", "gunicorn", "-b", f"127.0.0.1:{port}"]
        command += ["-k", "rednines.server.worker.Worker", "--keep-alive", 20, "--timeout", 0]
        command += ["--no-control-socket", "--pythonpath", ROOT, "tests.tools.bench.bare:app"]
        return self.run(Instance(self.folder(), command, port))

    def folder(self, name="server"):
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix=f"rednines-{name}-")))

    def run(self, process):
        if isinstance(process, Instance):
            self.callback(process.stop, signal.SIGINT)  # Quicker than an orderly end.
        else:
            self.callback(process.stop)
        return process.start()


async def cost_of(work, requests, *servers):
    def cpu():
        return [sum(map(_cpu_seconds, server.family())) for server in servers]

    before, started = cpu(), time.perf_counter()
    await work
    seconds = time.perf_counter() - started
    used = [after - earlier for after, earlier in zip(cpu(), before, strict=True)]
    in_redis = sum(
        part for part, one in zip(used, servers, strict=True) if isinstance(one, RedisServer)
    )
    return Cost(requests, max(sum(used), 0.001), in_redis, seconds)


def peak_megabytes(instance):
    status = Path(f"/proc/{instance.workers()[0].pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def _cpu_seconds(process: psutil.Process):
    times = process.cpu_times()
    return times.user + times.system
