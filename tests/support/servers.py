"""Real Redis and real gunicorn, as child processes on loopback."""

import fcntl
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import httpx
import psutil
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from rednines.server.programs import servers
from tests.support.waiting import wait_until

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parents[2]

WITHOUT_JOBS = [sys.executable, "-P", ROOT / "tests/tools/bench/serve_without_jobs.py"]

KEY = "acme-key-0123456789abcdef"
NEXT_KEY = "acme-next-0123456789abcdef"
OTHER_KEY = "zenith-key-0123456789abcdef"
READ_KEY = "acme-read-0123456789abcdef"
MANAGE_KEY = "acme-manage-0123456789abcdef"
NAMED_KEY = "acme-named-0123456789abcdef"
SANDBOX_KEY = "tester-key-0123456789abcdef"
TENANTS = f"""
[tenants.acme]
keys = [
    {{ name = "support", key = "{READ_KEY}", access = "read" }},
    {{ name = "floor", key = "{MANAGE_KEY}", access = "manage" }},
    {{ name = "backend", key = "{NAMED_KEY}" }},
]

[tenants.tester]
keys = ["{SANDBOX_KEY}"]
sandbox = true
"""
SECRET = "secret-0123456789abcdef0123456789"
METRICS_TOKEN = "metrics-0123456789abcdef"
USUAL_SETTINGS = {
    "workers": 1,
    "api_keys": f"acme:{KEY},acme:{NEXT_KEY},zenith:{OTHER_KEY}",
    "allow_anonymous": "true",
    "secret_key": SECRET,
    "metrics_token": METRICS_TOKEN,
    "rate_limits": "off",
}

_ports_given = set()


@cache
def find_server():
    return next(servers())


@cache
def _port_locks():
    """Open a lock file that all test processes share. Locking byte N reserves port N until exit."""
    path = Path(tempfile.gettempdir(), f"rednines-test-ports-{os.getuid()}")
    return os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def free_port():
    """Pick a port below the ephemeral range, so that no client takes it while a server restarts."""
    locks = _port_locks()
    while True:
        port = random.SystemRandom().randrange(10_000, 30_000)
        with socket.socket() as probe, suppress(OSError):
            fcntl.lockf(locks, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            probe.bind(("127.0.0.1", port))
            if port not in _ports_given:
                _ports_given.add(port)
                return port


def environment(**settings):
    """Return this process's environment with only these service settings. None leaves one unset."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("REDNINES_", "REDIS_URL", "PROMETHEUS_"))
        and name not in ("MAKEFLAGS", "ARGS")  # A nested make must not inherit these.
    }
    given = {name: str(value) for name, value in settings.items() if value is not None}
    return kept | {f"REDNINES_{name.upper()}": value for name, value in given.items()}


def rednines(*arguments, stdin=None, **settings):
    """Run a command of the CLI to its end."""
    result = subprocess.run(
        [BIN / "rednines", *map(str, arguments)],
        env=environment(**settings),
        input=stdin,
        capture_output=True,
        timeout=120,
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


class Process:
    """A child process with its own group, whose output goes to a file."""

    def __init__(self, command, folder, env=None):
        self.command, self.folder, self.env = [str(part) for part in command], folder, env
        self.log_path = folder / "output.log"
        self.process = None

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def start(self):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(self._is_up, f"{self.command[0]} to start", seconds=120)
        return self

    def family(self):
        """The process and all that it started."""
        with suppress(psutil.Error):
            if self.process.poll() is None:
                parent = psutil.Process(self.process.pid)
                return [parent, *parent.children(recursive=True)]
        return []

    def kill(self):
        """kill -9, of the process and all that it started."""
        family = self.family()
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        self.process.wait()
        wait_until(lambda: not running(family), "the killed processes to end")

    def stop(self, how=signal.SIGTERM):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
            try:
                self.process.wait(30)
            except subprocess.TimeoutExpired:
                self.kill()
                raise

    def answers(self):
        raise NotImplementedError

    def _is_up(self):
        assert self.process.poll() is None, f"{self.command[0]} stopped:\n{self.log[-3000:]}"
        return self.answers()


class RedisServer(Process):
    def __init__(self, folder, **options):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis(port=self.port, retry=Retry(NoBackoff(), 1), protocol=2)
        usual = {"bind": "127.0.0.1", "port": self.port, "dir": folder, "save": ""}
        options = usual | {"appendonly": "yes", "appendfsync": "always"} | options
        flags = [(f"--{name.replace('_', '-')}", value) for name, value in options.items()]
        super().__init__([find_server(), *(part for flag in flags for part in flag)], folder)

    def answers(self):
        with suppress(redis.RedisError):
            return self.client.ping()

    def keys_of_games(self):
        """Return every key except each shard's own bookkeeping keys, which contain only times."""
        own = (b"}:alarms", b"}:status", b"}:time")
        return [key for key in self.client.keys("*") if not key.endswith(own)]

    def contents(self):
        """Return the keys of `keys_of_games` and their values as one text."""
        readers = {
            b"string": self.client.get,
            b"hash": self.client.hgetall,
            b"list": lambda key: self.client.lrange(key, 0, -1),
            b"zset": lambda key: self.client.zrange(key, 0, -1),
            b"none": lambda key: None,
        }
        keys = self.keys_of_games()
        return "\n".join(f"{key} {readers[self.client.type(key)](key)}" for key in keys)


class Instance(Process):
    """`rednines serve`, or another command that listens on `port`."""

    def __init__(self, folder, command=None, port=None, **settings):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = USUAL_SETTINGS | {"bind": f"127.0.0.1:{self.port}"} | settings
        command = command or [BIN / "rednines", "serve"]
        super().__init__(command, folder, environment(**self.settings))

    def answers(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", verify=False, trust_env=False).is_success

    def workers(self):
        parent, *children = self.family()
        return running(children, lambda child: child.exe() == parent.exe())

    @contextmanager
    def held_up(self):
        """Suspend the workers inside the block, as if a busy machine gave them no CPU."""
        workers = self.workers()
        for worker in workers:
            worker.suspend()
        try:
            yield
        finally:
            for worker in workers:
                worker.resume()


def running(processes, wanted=lambda process: True):
    """Return the live processes that `wanted` accepts. A process may end during the check."""
    found = []
    for process in processes:
        with suppress(psutil.Error):
            alive = process.is_running() and process.status() != psutil.STATUS_ZOMBIE
            if alive and wanted(process):
                found.append(process)
    return found


def is_running(process):
    return bool(running([process]))


def is_redis(process):
    return process.name().endswith("-server")


def redis_among(processes):
    return running(processes, is_redis)[0]
