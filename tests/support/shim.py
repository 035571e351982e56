"""Builds shim.c, and controls it through shared variables, the `dials`.

libfaketime cannot be used, because it clashes with Redis's jemalloc.
"""

import ctypes
import mmap
import subprocess
import sys
from pathlib import Path

from tests.support.programs import not_run, require


class _Dials(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in ("seconds_ahead", "is_dns_slow", "slow_lookups")]


class Shim:
    """Makes two host names resolve.

    `slow.test` is 127.0.0.1, but its lookup blocks while `dials.is_dns_slow` is set. `two.test` is
    127.0.0.2 and 127.0.0.1.
    """

    def __init__(self, folder):
        if sys.platform != "linux":
            not_run("LD_PRELOAD needs Linux")
        library, file = folder / "shim.so", folder / "dials"
        source = Path(__file__).with_suffix(".c")
        subprocess.run([require("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
        file.write_bytes(bytes(ctypes.sizeof(_Dials)))
        with file.open("r+b") as opened:
            self.dials = _Dials.from_buffer(mmap.mmap(opened.fileno(), 0))
        self._prefix = ["env", f"LD_PRELOAD={library}", f"SHIM_DIALS={file}"]

    def around(self, command):
        return [*self._prefix, *map(str, command)]
