"""The socket that the service listens on."""

import errno
import os
import socket
import time

from rednines.settings import SettingError

_BACKLOG = 4096
_PORT_WAIT_SECONDS = 2.5
# A peer that takes none of our data for this long is gone or stalling on purpose, and is dropped.
_UNACKNOWLEDGED_MILLIS = 30_000


def listen(host: str, port: int) -> socket.socket:
    """Listen, retrying briefly on a taken port: a killed service's workers may still have it."""
    give_up_at = time.monotonic() + _PORT_WAIT_SECONDS
    while True:
        try:
            return _open(host, port)
        except (OSError, UnicodeError, TypeError) as error:
            number = getattr(error, "errno", None) or 0
            if number != errno.EADDRINUSE or time.monotonic() > give_up_at:
                reason = os.strerror(number).lower() if number > 0 else "unknown host"
                raise SettingError(
                    f"Cannot listen on {in_url(host)}:{port}: {reason}. "
                    "Choose another address with --bind HOST:PORT."
                ) from None
            time.sleep(0.1)


def in_url(host: str) -> str:
    """The host as a URL writes it."""
    return f"[{host}]" if ":" in host else host


def _open(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if listener.family == socket.AF_INET6 and socket.has_dualstack_ipv6():
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)  # [::] takes IPv4 too.
        # A connection copies these options when the kernel completes it, which can be long
        # before a worker accepts it. So they must be set before listening.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNACKNOWLEDGED_MILLIS)
        listener.bind((host, port))
        listener.listen(_BACKLOG)
    except BaseException:
        listener.close()
        raise
    return listener
