"""Where the service keeps its files: the user's data and cache folders, and temporary ones."""

import os
import shutil
import stat
import sys
import tempfile
from pathlib import Path

from rednines.settings import SettingError

METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_MEMORY = Path("/dev/shm")


def user_folder(variable: str, default: str) -> Path:
    """The service's folder under one of the XDG base directories."""
    return Path(os.environ.get(variable) or default).expanduser() / "rednines"


def private_temp_folder(name: str) -> Path:
    """A temporary folder that other processes of this user, and nobody else, can find by name."""
    return _made_private(Path(tempfile.gettempdir(), _our_prefix() + name))


def scratch_folder() -> Path:
    """A folder for the workers' small files, in memory if possible so a full disk does no harm."""
    try:
        return _MEMORY if os.access(_MEMORY, os.W_OK) else Path(tempfile.gettempdir())
    except FileNotFoundError:
        raise SettingError(
            "Neither /dev/shm nor /tmp can be written to. Mount one of them as a tmpfs, "
            "or set TMPDIR to a folder that can."
        ) from None


def choose_metrics_folder(master: int) -> Path | None:
    """Make a folder for the workers' metrics, and remove those that ended services left behind.

    Returns None if the operator has already chosen a folder, or if it is too late to choose because
    prometheus_client has been imported. `master` is the pid of gunicorn's master process.
    """
    if metrics_folder() or "prometheus_client" in sys.modules:
        return None
    place = scratch_folder()
    for left in place.glob(f"{_our_prefix()}metrics-*"):
        if (pid := left.name.rpartition("-")[2]).isdecimal() and has_ended(int(pid)):
            shutil.rmtree(left, ignore_errors=True)
    os.environ[METRICS_VARIABLE] = str(place / f"{_our_prefix()}metrics-{master}")
    return metrics_folder()


def metrics_folder() -> Path | None:
    """Where the workers of this instance keep their counts. It is made again if it has gone."""
    if not (given := os.environ.get(METRICS_VARIABLE)):
        return None
    folder = Path(given)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return _made_private(folder) if folder.name.startswith(_our_prefix()) else folder


def has_ended(pid: int) -> bool:
    """Whether this user has no such process."""
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return True
    return False


def printable(path: Path) -> str:
    r"""The path, with bytes that are not text shown as \xe9."""
    return bytes(path).decode(sys.getfilesystemencoding(), "backslashreplace")


def _our_prefix() -> str:
    return f"rednines-{os.getuid()}-"


def _made_private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private. Remove it.")
    return folder
