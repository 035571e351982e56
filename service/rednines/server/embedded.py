"""The embedded server: a real Redis or Valkey, run as a child of `rednines serve`."""

import ctypes
import errno
import fcntl
import hashlib
import logging
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from rednines import logs
from rednines.folders import printable, private_temp_folder, user_folder
from rednines.server.programs import InstallFailed, servers
from rednines.settings import SettingError

_LONGEST_SOCKET_PATH = 100
_STOP_SECONDS = 10
_PR_SET_PDEATHSIG = 1
_LEAST_FREE_BYTES = 1 << 20
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class EmbeddedServer:
    """Keeps one server running on a data folder, reached through a private Unix socket."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder or user_folder("XDG_DATA_HOME", "~/.local/share")
        self._process: subprocess.Popen[bytes] | None = None
        self._had_socket = False
        self._trouble: str | None = None

    @property
    def url(self) -> str:
        return f"unix://{quote(bytes(self._socket))}"

    @property
    def _socket(self) -> Path:
        """The socket's path: in the data folder, or a temporary one if that path is unusable."""
        path = self.folder.resolve() / "redis.sock"
        if _suits_a_socket(path):
            return path
        return private_temp_folder(hashlib.sha256(bytes(path)).hexdigest()[:12]) / "redis.sock"

    def has_data(self) -> bool:
        return (self.folder / "appendonlydir").is_dir()

    def claim_folder(self) -> None:
        """Lock the folder until this process ends. Forked workers do not inherit such a lock."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = os.open(self.folder / "service.lock", os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise SettingError(self._explain(error)) from None
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise SettingError(
                f"Another `rednines serve` is using {printable(self.folder)}. "
                "Stop it, or choose another --data-dir."
            ) from None

    def start(self) -> None:
        """Start the first server program that can read the folder. Failed tries change no game."""
        failures = []
        try:
            for self._program in servers():
                process = self._spawn()
                while process.poll() is None:
                    if self.answers():
                        self._had_socket = True
                        return
                    time.sleep(0.02)
                failures.append(f"{self._program}: {self._last_words()}")
        except OSError as error:
            raise SettingError(self._explain(error)) from None
        except InstallFailed as error:
            if not failures:
                raise
            failures.append(f"installing Valkey: {error.reason}")
        raise SettingError(
            f"No server could open {printable(self.folder)} ({'; '.join(failures)}). "
            f"{self._cure()}, or choose another --data-dir."
        )

    def revive(self) -> None:
        """Restart the server if it has stopped. gunicorn's master calls this once a second."""
        if not self._process:
            return
        try:
            if self._process.poll() is None and not self._lost_socket():
                return
            self.stop()
            # The server's exit wakes the master at once, so without a pause a server that keeps
            # failing would be restarted in a tight loop.
            time.sleep(0.2)
            self._spawn()
        except (OSError, SettingError) as error:
            trouble = self._explain(error) if isinstance(error, OSError) else str(error)
            if trouble != self._trouble:
                logs.event(logging.ERROR, f"The embedded server cannot run. {trouble}")
            self._trouble = trouble
        else:
            logs.event(logging.WARNING, "the embedded server stopped, so it is started again")
            self._trouble = None

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            try:
                self._process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()  # Every commit is on the disk already.

    def _spawn(self) -> subprocess.Popen[bytes]:
        # Test for free space. On a full disk the server would start, then stop at the first commit.
        with tempfile.TemporaryFile(dir=self.folder) as probe:
            probe.write(os.urandom(_LEAST_FREE_BYTES))  # Random, since a disk may compress.
        self._had_socket = False
        options = {
            "port": 0,
            "unixsocket": self._socket,
            "unixsocketperm": 600,
            "dir": self.folder,
            "appendonly": "yes",
            "appendfsync": "always",
            "save": "",
            "maxmemory-policy": "noeviction",
        }
        flags = [str(part) for name, value in options.items() for part in (f"--{name}", value)]
        # The server inherits this lock, so it is free exactly when no server has the files open.
        lock = os.open(self.folder / "redis.lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            _evict_holder(lock)
            self._socket.unlink(missing_ok=True)
            with (self.folder / "redis.log").open("wb") as log:
                self._process = subprocess.Popen(
                    [self._program, *flags],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[lock],
                    umask=0o077,
                    # Newer servers stop if the user's locale is not installed.
                    env=os.environ | {"LC_ALL": "C"},
                    start_new_session=True,  # Ctrl-C must not stop the server before the workers.
                    preexec_fn=lambda: _before_exec(lock),
                )
        finally:
            os.close(lock)
        return self._process

    def answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
            probe.settimeout(1)
            probe.connect(str(self._socket))
            probe.sendall(b"PING\r\n")
            return probe.recv(16).startswith(b"+PONG")
        return False

    def _lost_socket(self) -> bool:
        """Whether a cleaner of temporary files has removed the socket, so nobody can connect."""
        exists = self._socket.exists()
        self._had_socket |= exists
        return self._had_socket and not exists

    def _explain(self, error: OSError) -> str:
        folder = printable(self.folder)
        if error.errno in _NO_ROOM:
            return f"The disk that holds {folder} is full. Free some space on it."
        reason = error.strerror or str(error).rstrip(".")
        return f"Cannot keep games in {folder}: {reason}. Choose another --data-dir."

    def _last_words(self) -> str:
        """The first sentence of the server's last log line.

        The rest of the line advises running a tool to "fix" the file. That cannot help when the
        cause is that a different server program wrote the file.
        """
        line = (self.folder / "redis.log").read_text(errors="replace").strip().rpartition("\n")[2]
        return re.split(r"[.:] ", line.rpartition(" # ")[2])[0].rstrip(".") or "it stopped"

    def _cure(self) -> str:
        for snapshot in self.folder.glob("appendonlydir/*.base.rdb"):
            with suppress(OSError), snapshot.open("rb") as file:
                if writer := re.search(rb"(redis|valkey)-ver.(\d+\.\d+)", file.read(64), re.S):
                    name, version = writer[1].decode().title(), writer[2].decode()
                    return (
                        f"{name} {version} wrote it: put that or a later version on PATH. "
                        "If it is damaged, restore a backup"
                    )
        return "Read redis.log there"


def new_temp_folder(prefix: str) -> Path:
    """Make a private data folder with a path short enough for a socket, in /tmp if need be."""
    try:
        usual = Path(tempfile.gettempdir()).resolve()
        suits = _suits_a_socket(usual / f"{prefix}12345678/redis.sock")
        return Path(tempfile.mkdtemp(prefix=prefix, dir=usual if suits else "/tmp"))
    except OSError as error:
        raise SettingError(f"Cannot make a temporary folder: {error}. Set TMPDIR.") from None


def remove_temp_folder(folder: Path) -> None:
    """Remove the folder, first killing its Redis, which outside Linux can outlive its parent."""
    with suppress(OSError, SettingError), (folder / "redis.lock").open("rb") as lock:
        _evict_holder(lock.fileno(), grace_seconds=0)
    shutil.rmtree(folder, ignore_errors=True)


def _suits_a_socket(path: Path) -> bool:
    return len(bytes(path)) <= _LONGEST_SOCKET_PATH and printable(path) == str(path)


def _evict_holder(lock: int, grace_seconds: float = 1) -> None:
    """Take the lock, first ending the server that a killed service left behind."""
    started = time.monotonic()
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        waited = time.monotonic() - started
        if waited > _STOP_SECONDS:
            raise SettingError("An old embedded server still holds the data folder. Stop it.")
        if waited > grace_seconds:
            # Kill the server's whole process group, including any child that is rewriting its file.
            with suppress(ValueError, OSError):
                os.killpg(int(os.pread(lock, 12, 0)), signal.SIGKILL)
        time.sleep(0.05)


def _before_exec(lock: int) -> None:
    """In the forked child: write its pid in the lock file and, on Linux, end with the parent.

    The child writes the pid itself because the parent may be killed at any moment.
    """
    os.pwrite(lock, f"{os.getpid():<12}".encode(), 0)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
