"""Finds a Redis or Valkey program, or installs conda-forge's Valkey in the user's cache."""

import fcntl
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from rednines.folders import user_folder
from rednines.settings import SettingError

_INSTALL_SECONDS = 600
# The versions that are tested. A new major version may write files that these cannot read.
_VERSIONS = {"valkey-server": ">=9.0,<10"}
_OLDEST_MAJOR_VERSION = 7


class InstallFailed(SettingError):
    """conda-forge's Valkey was needed, and could not be installed."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"No Redis or Valkey 7.0 or later is on PATH, and installing one failed ({reason}). "
            "Run `apt install redis-server` or `brew install valkey`, or give --redis-url."
        )
        self.reason = reason


def servers() -> Iterator[str]:
    """Yield the servers on PATH. If the caller asks for more, install and yield conda-forge's."""
    for name in ("valkey-server", "redis-server"):
        if (found := shutil.which(name)) and _is_recent(found):
            yield found
    try:
        yield str(install("valkey-server") / "valkey-server")
    except (OSError, subprocess.SubprocessError) as error:
        said = getattr(error, "stderr", None) or str(error)
        reason = str(said).strip().rpartition("\n")[2][:200]
        raise InstallFailed(reason) from None


def _is_recent(program: str) -> bool:
    """Whether it is version 7 or later. Older servers ignore newer data files and start empty."""
    try:
        said = subprocess.run([program, "--version"], capture_output=True, timeout=30).stdout
    except (OSError, subprocess.SubprocessError):
        return False
    version = re.search(rb"v=(\d+)", said)
    return version is not None and int(version[1]) >= _OLDEST_MAJOR_VERSION


def install(package: str) -> Path:
    """The `bin` folder of a conda-forge package, which is fetched the first time."""
    cache = user_folder("XDG_CACHE_HOME", "~/.cache")
    prefix = cache / package
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".installed").exists():
            print(f"{package} is needed: installing conda-forge's in {prefix}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            # Use a subprocess: the installer's threads would make gunicorn's later forks unsafe.
            subprocess.run(
                [
                    sys.executable,
                    "-m",
                    "rednines.server.conda",
                    f"{package} {_VERSIONS.get(package, '')}".strip(),
                    prefix,
                    cache / "downloads",
                ],
                check=True,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_INSTALL_SECONDS,
            )
            (prefix / ".installed").touch()
    return prefix / "bin"
