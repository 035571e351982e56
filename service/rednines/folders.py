"""Folders of the user who runs the service."""

import os
import stat
import tempfile
from pathlib import Path


def user_folder(variable: str, default: str) -> Path:
    """The service's folder under one of the XDG base directories."""
    return Path(os.environ.get(variable) or default).expanduser() / "rednines"


def private_temp_folder(name: str) -> Path:
    """A temporary folder that other processes of this user, and nobody else, can find by name."""
    folder = Path(tempfile.gettempdir()) / f"rednines-{os.getuid()}-{name}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private. Remove it, or set TMPDIR.")
    return folder
