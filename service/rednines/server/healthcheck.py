"""The container image's health check. Run as a module, it exits with 0 if the service is ready."""

import os
import sys
from http.client import HTTPConnection, HTTPException

from rednines.settings import SettingError, read_settings

_ADDRESS_VARIABLES = ("REDNINES_BIND", "REDNINES_BIND_FILE", "PORT")
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_TIMEOUT_SECONDS = 4


def check() -> str | None:
    """Why the service on this machine is not ready, or None."""
    # Only the address settings are read. A running service survives a bad edit of its tenants file,
    # so such an edit must not fail this check.
    variables = {name: os.environ.get(name, "") for name in _ADDRESS_VARIABLES}
    try:
        host, port = read_settings(variables).bind
        connection = HTTPConnection(_LOOPBACK.get(host, host), port, _TIMEOUT_SECONDS)
        connection.request("GET", "/readyz")
        status = connection.getresponse().status
    except (SettingError, OSError, HTTPException) as error:
        return f"Cannot ask /readyz: {error}"
    return None if status == 200 else f"/readyz answered {status}."


if __name__ == "__main__":
    sys.exit(check())
