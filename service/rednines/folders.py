"""Folders of the user who runs the service."""

import os
import shutil
import stat
import sys
import tempfile
from pathlib import Path

METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_MEMORY = Path("/dev/shm")
_OURS = f"rednines-{os.getuid()}-"


def user_folder(variable: str, default: str) -> Path:
    """The service's folder under one of the XDG base directories."""
    return Path(os.environ.get(variable) or default).expanduser() / "rednines"


def private_temp_folder(name: str) -> Path:
    """A temporary folder that other processes of this user, and nobody else, can find by name."""
    return _made_private(Path(tempfile.gettempdir(), _OURS + name))


def choose_metrics_folder(master: int) -> Path | None:
    """None if the operator chose one, or if prometheus_client has already started without one."""
    if metrics_folder() or "prometheus_client" in sys.modules:
        return None
    # In memory if possible: the files are mapped, so a full disk would kill the workers.
    place = _MEMORY if os.access(_MEMORY, os.W_OK) else Path(tempfile.gettempdir())
    for left in place.glob(f"{_OURS}metrics-*"):
        if (pid := left.name.rpartition("-")[2]).isdecimal() and has_ended(int(pid)):
            shutil.rmtree(left, ignore_errors=True)
    os.environ[METRICS_VARIABLE] = str(place / f"{_OURS}metrics-{master}")
    return metrics_folder()


def metrics_folder() -> Path | None:
    """Where the workers of this instance keep their counts. It is made again if it has gone."""
    if not (given := os.environ.get(METRICS_VARIABLE)):
        return None
    folder = Path(given)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return _made_private(folder) if folder.name.startswith(_OURS) else folder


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


def _made_private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private. Remove it.")
    return folder
