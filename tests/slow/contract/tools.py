"""Runs the programs that read the contract."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.support.servers import BIN, ROOT

OPENAPI = ROOT / "openapi"
CONTRACT_PATH = OPENAPI / "openapi.json"
_OFFLINE = {
    "REDOCLY_TELEMETRY": "off",
    "REDOCLY_SUPPRESS_UPDATE_NOTICE": "true",
    "DART_SUPPRESS_ANALYTICS": "true",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "NO_PROXY": "127.0.0.1",
    "NO_COLOR": "1",
}


def run(*command, cwd=None, status=0, input=None, **variables):
    """The output of a command, which must end with this status."""
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | _OFFLINE | path | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        input=input,
        encoding="utf-8",
    )
    assert result.returncode == status, result.stdout[-8000:]
    return result.stdout


class Node(NamedTuple):
    folder: Path

    def run(self, tool, *arguments, status=0, cwd=None):
        program = self.folder / "node_modules/.bin" / tool
        return run(program, *arguments, cwd=cwd or self.folder, status=status)
