"""`rednines sandbox`: a throwaway service that runs until the user's command ends, or a signal."""

import ctypes
import multiprocessing
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from http.client import HTTPConnection, HTTPException
from multiprocessing.connection import Connection
from pathlib import Path
from types import FrameType
from typing import Any

import psutil

from rednines.folders import METRICS_VARIABLE
from rednines.server.embedded import new_temp_folder, remove_temp_folder
from rednines.server.serve import local_address, serve
from rednines.settings import PREFIX, SettingError, Settings, read_settings

_DEFAULTS = {
    "PORT": "0",
    f"{PREFIX}BIND": "127.0.0.1",
    f"{PREFIX}WORKERS": "1",
    f"{PREFIX}LOG_LEVEL": "warning",
    f"{PREFIX}ALLOW_ANONYMOUS": "true",
    f"{PREFIX}RATE_LIMITS": "off",
}
_ENDING = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
_STOP_SECONDS = 5
_REAP_SECONDS = 0.5
_PR_SET_CHILD_SUBREAPER = 36


def sandbox(flags: Mapping[str, str], command: Sequence[str]) -> int:
    """Run the sandbox. `flags` are the command line's settings, keyed by variable name.

    The environment's REDNINES_* variables are ignored, since they may belong to a real service.
    """
    key = secrets.token_hex(32)
    settings = read_settings({**_DEFAULTS, **flags, f"{PREFIX}API_KEYS": f"sandbox:{key}"})
    # Signals are blocked during start-up and clean-up, so that neither is left half done.
    signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING)
    with closing(_Service(settings)) as service:
        _on_signals(lambda number, _: sys.exit(128 + number))
        try:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDING)
            url = service.url()
            print(f"A Red Nines sandbox is listening on {url}", file=sys.stderr)
            variables = {f"{PREFIX}URL": url, f"{PREFIX}KEY": key}
            return _run(command, variables, service) if command else _wait(variables, service)
        finally:
            signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING)


def _wait(variables: Mapping[str, str], service: "_Service") -> int:
    _on_signals(lambda *_: sys.exit(0))
    print("\n".join(f"{name}={value}" for name, value in variables.items()), flush=True)
    service.process.join()
    raise SettingError("The sandbox's service has stopped.")


def _run(command: Sequence[str], variables: Mapping[str, str], service: "_Service") -> int:
    """Run the command, stop what it leaves running, and return its exit status as a shell would."""
    received: list[int] = []
    _on_signals(lambda number, _: received.append(number))
    family = _Family()
    try:
        process = subprocess.Popen(command, env={**os.environ, **variables}, close_fds=False)
    except OSError as error:
        print(f"rednines: Cannot run {command[0]!r}: {error.strerror}.", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126

    def pass_on(number: int, _: FrameType | None) -> None:
        received.append(number)
        # The terminal sends Ctrl-C to the command too, and a second one would cut its clean-up
        # short.
        if number not in (signal.SIGINT, signal.SIGQUIT) or not _has_the_terminal():
            _send(number, family.members())

    _on_signals(pass_on)
    for number in set(received):
        _send(number, family.members())
    with suppress(OSError):
        service.line.send(process.pid)
    status = family.wait_for(process)
    if signal.SIGTERM not in received:
        _send(signal.SIGTERM, family.members())
    psutil.wait_procs(family.members(), _STOP_SECONDS)
    _send(signal.SIGKILL, left := family.members())
    psutil.wait_procs(left, _STOP_SECONDS)
    return status if status >= 0 else 128 - status


class _Family:
    """The processes that this process starts from now on, and all their descendants.

    A process group would be simpler, but only one group can be in the terminal's foreground, so
    either the command or this process would lose the terminal.
    """

    def __init__(self) -> None:
        self._earlier = psutil.Process().children()
        if sys.platform == "linux":  # A process whose parent has ended becomes our child.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)

    def members(self) -> list[psutil.Process]:
        return [one for child in self._children() for one in _tree_of(child.pid)]

    def wait_for(self, command: subprocess.Popen[bytes]) -> int:
        """Wait for the command's exit status, and meanwhile reap other children that have ended.

        This polls, because a SIGCHLD handler would recurse without limit if many ended in a row.
        """
        while True:
            with suppress(subprocess.TimeoutExpired):
                return command.wait(_REAP_SECONDS)
            others = [child for child in self._children() if child.pid != command.pid]
            psutil.wait_procs(others, timeout=0)

    def _children(self) -> list[psutil.Process]:
        return [child for child in psutil.Process().children() if child not in self._earlier]


def _tree_of(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    return []


def _send(number: int, processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


def _on_signals(handler: Any) -> None:
    for number in _ENDING:
        # SIGHUP stays ignored under nohup.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def _has_the_terminal() -> bool:
    with suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


class _Service:
    """Runs `serve` in a child process. Whichever of parent and child lives longer cleans up."""

    def __init__(self, settings: Settings) -> None:
        self._folder, self._is_up = new_temp_folder("rednines-sandbox-"), False
        settings = replace(settings, data_dir=self._folder, is_sandbox=True)
        self.line, theirs = multiprocessing.Pipe()
        fork = multiprocessing.get_context("fork")
        self.process = fork.Process(target=self._serve, args=(settings, theirs, os.getpid()))
        self.process.start()
        theirs.close()

    def url(self) -> str:
        """The service's URL. Waits for a worker to answer, so the first test is not slowed."""
        try:
            if isinstance(address := self.line.recv(), SettingError):
                raise address
            with closing(HTTPConnection(address)) as connection:
                connection.request("GET", "/healthz")
                connection.getresponse().read()
        except (EOFError, OSError, HTTPException):
            raise SettingError("The sandbox's service stopped as it started.") from None
        self._is_up = True
        return f"http://{address}"

    def close(self) -> None:
        """Stop the service and remove its folder. If it is still starting, it is killed at once."""
        assert self.process.pid
        if self._is_up and self.process.is_alive():
            os.kill(self.process.pid, signal.SIGINT)
            self.process.join(_STOP_SECONDS)
        self.process.kill()
        with suppress(OSError):
            os.killpg(self.process.pid, signal.SIGKILL)  # Kills the service's workers too.
        self.process.join()
        remove_temp_folder(self._folder)

    def _serve(self, settings: Settings, line: Connection, parent: int) -> None:
        os.setsid()  # Ctrl-C must not stop the service, which the command's clean-up may use.
        nothing, master = os.open(os.devnull, os.O_RDWR), os.getpid()
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)
        for name in [name for name in os.environ if name.startswith(PREFIX)]:
            del os.environ[name]
        os.environ[METRICS_VARIABLE] = str(self._folder / "metrics")
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDING)
        try:
            serve(
                settings,
                on_listening=lambda host, port: line.send(local_address(host, port)),
                is_wanted=lambda: os.getppid() == parent,
            )
        except SettingError as error:
            line.send(error)
        finally:
            if os.getpid() == master:  # Forked workers also run this `finally`.
                remove_temp_folder(self._folder)
                with suppress(OSError):
                    if os.getppid() != parent and line.poll():
                        # The parent has died, so end the user's command, whose pid the parent sent.
                        _send(signal.SIGTERM, _tree_of(line.recv()))
