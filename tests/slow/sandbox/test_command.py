"""`rednines sandbox` is throwaway: it touches nothing real, and leaves nothing behind."""

import os
import pty
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.client import Api, ok
from tests.support.servers import (
    BIN,
    KEY,
    environment,
    find_server,
    free_port,
    redis_among,
    running,
)
from tests.support.waiting import wait_until

# A command that prints what the sandbox prints when given no command, and then waits for input.
REPORT = 'echo "REDNINES_URL=$REDNINES_URL"; echo "REDNINES_KEY=$REDNINES_KEY"; '
WAITS = ("--", "sh", "-c", REPORT + "exec cat")


class Sandbox(subprocess.Popen):
    def __init__(self, temp, *arguments, before=(), stdin=subprocess.PIPE, **variables):
        self.temp, self.family = temp, []
        super().__init__(
            [*before, BIN / "rednines", "sandbox", *arguments],
            env=environment() | {"TMPDIR": str(temp)} | variables,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def ready(self):
        lines = [self.stdout.readline().strip() for _ in range(2)]
        assert all(lines), self.stderr.read()
        told = dict(line.split("=") for line in lines)
        self.url, self.key = told["REDNINES_URL"], told["REDNINES_KEY"]
        self.note_family()
        return self

    def note_family(self):
        self.family = psutil.Process(self.pid).children(recursive=True)
        return self.family

    def redis(self):
        return redis_among(self.family)

    def ends_cleanly(self):
        """Wait for the sandbox to exit, check that it left nothing, and return its status."""
        status = self.wait(60)
        assert self.leftovers() == []
        return status

    def leftovers(self):
        return [*running(self.family), *self.temp.iterdir()]


def wait_until_it_waits(sandbox):
    """The command can print before the sandbox has finished starting it."""
    wait_until(lambda: sandbox.status() == psutil.STATUS_SLEEPING, "the sandbox to wait")


@pytest.fixture
def temp():
    """A temporary folder whose path, unlike pytest's, is short enough for the sandbox to use."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture
def start(temp):
    started = []

    def start(*arguments, **options):
        started.append(Sandbox(temp, *arguments, **options))
        return started[-1]

    yield start
    for sandbox in started:
        with sandbox:
            sandbox.kill()
            for process in sandbox.family:
                with suppress(psutil.Error):
                    process.kill()


def test_with_no_command_it_prints_a_url_and_a_fresh_key_and_serves_until_a_signal(start):
    port = free_port()
    one, other = start(), start("--bind", f"127.0.0.1:{port}", "--workers", "2")
    one.ready(), other.ready()
    assert one.url.startswith("http://127.0.0.1:")
    assert other.url == f"http://127.0.0.1:{port}"
    wait_until(lambda: len(other.note_family()) == len(one.family) + 1, "a second worker")
    with Api(one.url) as api:
        assert api.create().view()["sandbox"] is True
        assert api.create(key=one.key, metadata={"a": "b"}).view()["sandbox"] is True
        assert api.get("/v1/games", auth=other.key).status_code == 401
        for _ in range(301):  # past the usual limit
            api.create()
    one.send_signal(signal.SIGINT)
    other.send_signal(signal.SIGTERM)
    other.wait(60)  # They share the temporary folder.
    assert (one.ends_cleanly(), other.ends_cleanly()) == (0, 0)


def test_the_command_has_its_arguments_input_output_and_status(start):
    script = REPORT + 'cat; echo "$@"; exit 7'
    sandbox = start("--", "sh", "-c", script, "sh", "--", "--workers", "a b").ready()
    with Api(sandbox.url) as api:
        ok(api.post("/v1/sandbox/states", json={"state": "paused"}, auth=sandbox.key))
    output, errors = sandbox.communicate("typed\n")
    assert output == "typed\n-- --workers a b\n"
    assert errors == f"A Red Nines sandbox is listening on {sandbox.url}\n"
    assert sandbox.ends_cleanly() == 7


def test_the_settings_of_a_real_service_are_neither_used_nor_hidden(start, servers, tmp_path):
    redis = servers.redis()
    real = {
        "REDIS_URL": redis.url,
        "REDNINES_REDIS_URL": redis.url,
        "REDNINES_DATA_DIR": str(tmp_path / "data"),
        "XDG_DATA_HOME": str(tmp_path),
        "PROMETHEUS_MULTIPROC_DIR": str(tmp_path),
        "REDNINES_API_KEYS": f"acme:{KEY}",
        "REDNINES_KEY": KEY,
        "REDNINES_ALLOW_ANONYMOUS": "false",
        # If the sandbox read any of these, it would refuse to start or log a warning.
        "REDNINES_TENANTS_FILE": str(tmp_path / "tenants.toml"),
        "REDNINES_WEBHOOKS": "[",
        "REDNINES_SECRET_KEY": "short",
        "REDNINES_BIND": f"127.0.0.1:{redis.port}",
        "PORT": str(redis.port),
        "REDNINES_WORKER": "2",
    }
    connections = redis.client.info("stats")["total_connections_received"]
    sandbox = start("sh", "-c", REPORT + 'cat; echo "$REDIS_URL"', **real).ready()
    with Api(sandbox.url) as api:
        api.create()
        assert api.get("/v1/games", auth=KEY).status_code == 401
    output, errors = sandbox.communicate()
    assert (output, len(errors.splitlines()), sandbox.ends_cleanly()) == (redis.url + "\n", 1, 0)
    assert redis.client.info("stats")["total_connections_received"] == connections
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_command_and_then_the_service(start, number):
    sandbox = start(*WAITS, before=("env", "--default-signal")).ready()
    sandbox.send_signal(number)
    assert sandbox.ends_cleanly() == 128 + number


def start_with_child(start, script):
    """Return a sandbox and its command's `sleep` process, which outlasts any test."""
    shell = ("sh", "-c", f"{REPORT}{script}".replace("SLEEP", "sh -c 'echo $$; exec sleep 600'"))
    sandbox = start("--", *shell, before=("env", "--default-signal")).ready()
    child = psutil.Process(int(sandbox.stdout.readline()))
    sandbox.family.append(child)
    return sandbox, child


@pytest.mark.parametrize(
    ("number", "script"),
    [
        (signal.SIGTERM, "SLEEP; true"),
        (signal.SIGINT, "SLEEP; true"),
        (signal.SIGHUP, "SLEEP; true"),
        (signal.SIGINT, "SLEEP & wait"),  # A shell has its background jobs ignore SIGINT.
        (signal.SIGTERM, "trap 'exit 143' TERM; SLEEP"),  # The trap waits for the child's end.
        (signal.SIGTERM, "(setsid env -i SLEEP &); cat"),
    ],
)
def test_a_signal_ends_all_that_the_command_started(start, number, script):
    sandbox, _ = start_with_child(start, script)
    sandbox.send_signal(number)
    assert sandbox.ends_cleanly() == 128 + number


@pytest.mark.parametrize("script", ["SLEEP &", "(setsid SLEEP &);", "trap '' TERM; SLEEP &"])
def test_what_a_command_leaves_running_is_ended(start, script):
    sandbox, _ = start_with_child(start, f"{script} cat; exit 7")
    sandbox.stdin.close()
    assert sandbox.ends_cleanly() == 7


def test_a_child_that_outlives_the_command_gets_one_sigterm_and_can_still_use_the_service(start):
    script = """
import os, signal, urllib.request
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print(os.getpid(), flush=True)
signal.sigwait([signal.SIGTERM])
again = signal.sigtimedwait([signal.SIGTERM], 0.5)
print(again, urllib.request.urlopen(os.environ["REDNINES_URL"] + "/readyz").status)
"""
    sandbox, _ = start_with_child(start, f"no_proxy='*' {sys.executable} -c '{script}'; true")
    sandbox.terminate()
    assert (sandbox.stdout.read(), sandbox.ends_cleanly()) == ("None 200\n", 143)


def test_a_daemon_that_ends_while_the_command_runs_does_not_stay_a_zombie(start):
    _, daemon = start_with_child(start, "(SLEEP &); cat")
    daemon.kill()
    wait_until(lambda: not daemon.is_running(), "the daemon to be gone")


def test_many_daemons_that_end_in_quick_succession_do_not_disturb_it(start):
    script = "for _ in $(seq 3000); do (true &); done; exit 7"
    sandbox = start("--", "sh", "-c", REPORT + script).ready()
    assert "Traceback" not in sandbox.stderr.read()
    assert sandbox.ends_cleanly() == 7


def test_a_process_that_the_command_did_not_start_is_left_alone(start):
    # As with bash's `> >(tee log)`, the sandbox has this child from the start.
    sandbox = start(*WAITS, before=("sh", "-c", 'sleep 600 & exec "$@"', "sh")).ready()
    bystander = min(sandbox.family, key=lambda one: (one.create_time(), one.name() != "sleep"))
    sandbox.terminate()
    assert (sandbox.wait(60), sandbox.leftovers()) == (143, [bystander])


def test_the_command_can_read_the_terminal(start):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", 0) as keys, open(terminal, "rb") as stdin:  # noqa: PTH123
        options = {"before": ("setsid", "--ctty", "--wait"), "stdin": stdin}
        sandbox = start("sh", "-c", REPORT + "head -n 1 /dev/tty; true", **options).ready()
        keys.write(b"typed\n")
        assert (sandbox.stdout.read(), sandbox.ends_cleanly()) == ("typed\n", 0)


def test_ctrl_c_reaches_the_command_once_and_the_service_outlasts_it(start):
    script = """
import os, signal, urllib.request
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
for name in ("REDNINES_URL", "REDNINES_KEY"):
    print(f"{name}={os.environ[name]}", flush=True)
for _ in range(2):
    print(signal.sigwait([signal.SIGINT, signal.SIGTERM]).name, flush=True)
print(urllib.request.urlopen(os.environ["REDNINES_URL"] + "/readyz").status)
"""
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", 0) as keys, open(terminal, "rb") as stdin:  # noqa: PTH123
        options = {"before": ("setsid", "--ctty", "--wait"), "stdin": stdin, "no_proxy": "*"}
        sandbox = start(sys.executable, "-c", script, **options).ready()
        # Suspend the sandbox, so that a SIGINT that it forwarded could not merge with the
        # terminal's.
        parent = sandbox.family[0]
        wait_until_it_waits(parent)
        parent.suspend()
        keys.write(b"\x03")
        assert sandbox.stdout.readline() == "SIGINT\n"
        parent.terminate()
        parent.resume()
        assert sandbox.stdout.read() == "SIGTERM\n200\n"
        assert sandbox.ends_cleanly() == 0


def test_a_signal_during_the_start_leaves_nothing_and_runs_nothing(start, tmp_path):
    # This server listens where the sandbox does not look, so the start never ends by itself.
    astray = tmp_path / "valkey-server"
    astray.write_text(f'#!/bin/sh\nexec "{find_server()}" "$@" --unixsocket astray.sock\n')
    astray.chmod(0o700)
    sandbox = start(*WAITS, PATH=f"{tmp_path}:{os.environ['PATH']}")
    wait_until(lambda: list(sandbox.temp.glob("*/astray.sock")), "Redis to start")
    sandbox.note_family()
    sandbox.terminate()
    assert (sandbox.wait(60), sandbox.stdout.read(), list(sandbox.temp.iterdir())) == (143, "", [])
    wait_until(lambda: not sandbox.leftovers(), "the killed processes to end")


def test_after_its_own_sigkill_the_service_cleans_up_and_ends_the_command(start):
    sandbox, _ = start_with_child(start, "SLEEP; true")
    wait_until_it_waits(psutil.Process(sandbox.pid))
    sandbox.kill()
    wait_until(lambda: not sandbox.leftovers(), "the clean-up")


def test_a_killed_service_is_reported_and_its_redis_is_ended(start):
    sandbox = start().ready()
    # A stopped server outlives its parent, as any does on a system without Linux's prctl.
    sandbox.redis().suspend()
    sandbox.redis().parent().kill()
    assert sandbox.wait(60) == 2
    assert "service has stopped" in sandbox.stderr.read()
    wait_until(lambda: not sandbox.leftovers(), "the killed processes to end")


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        (["no-such-program"], 127, "Cannot run 'no-such-program': No such file"),
        ([os.devnull], 126, "Permission denied"),
    ],
)
def test_a_command_that_cannot_run_has_the_status_that_a_shell_gives(start, command, status, said):
    sandbox = start("--", *command)
    assert said in sandbox.stderr.read()
    assert sandbox.ends_cleanly() == status


def test_a_service_that_cannot_start_says_why_and_runs_nothing(start):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flags = {
            "already in use": ("--bind", f"127.0.0.1:{taken.getsockname()[1]}"),
            "from 1 to 256": ("--workers", "0"),
        }
        for cause, flag in flags.items():
            sandbox = start(*flag, *WAITS)
            output, errors = sandbox.communicate()
            assert (sandbox.ends_cleanly(), output, len(errors.splitlines())) == (2, "", 1)
            assert cause in errors


def test_a_temporary_path_may_be_too_long_for_a_socket(start, temp):
    (long := temp / ("x" * 110)).mkdir()
    sandbox = start(*WAITS, TMPDIR=str(long)).ready()
    folder = Path(sandbox.redis().cwd())
    sandbox.communicate()
    long.rmdir()
    assert (sandbox.ends_cleanly(), folder.exists()) == (0, False)
