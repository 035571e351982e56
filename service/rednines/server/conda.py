"""Installs a conda-forge package: python -m rednines.server.conda SPEC PREFIX CACHE."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def _install(spec: str, prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
    os._exit(0)  # The threads of rattler, the conda installer, can crash a normal Python exit.
