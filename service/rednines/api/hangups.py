"""Noticing that a client has gone, without waiting for a write to fail."""

import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from wsgiref.types import WSGIEnvironment

import gevent
import gevent.socket

from rednines.application.readers import Reader

_READABLE = 1
# From Linux's `struct tcp_info`: the state, and the milliseconds since data last came.
_TCP_INFO = struct.Struct("=B51xI")
_ESTABLISHED = 1
# A close this soon after the request is ignored: some clients half-close and still read the answer.
_HALF_CLOSE_MILLIS = 500


def has_given_up(environ: WSGIEnvironment) -> bool:
    """Whether the client closed the connection while its request waited. It works only on Linux.

    Reading the socket would not show the close, because an unread request body may come before it.
    """
    if sys.platform != "linux":
        return False
    try:
        connection: socket.socket = environ["gunicorn.socket"]
        info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO.size)
    except (KeyError, OSError):  # The server is not gunicorn, or the socket is not TCP.
        return False
    return info[0] != _ESTABLISHED and _TCP_INFO.unpack(info)[1] >= _HALF_CLOSE_MILLIS


@contextmanager
def send_timeout(environ: WSGIEnvironment, seconds: float) -> Iterator[None]:
    """Drop a client that stops reading."""
    connection = environ.get("gunicorn.socket")
    if connection:
        connection.settimeout(seconds)
    try:
        yield
    finally:
        if connection:
            with suppress(OSError):
                connection.settimeout(None)


@contextmanager
def watch_for_hangup(environ: WSGIEnvironment, reader: Reader) -> Iterator[None]:
    """End the stream or long poll if its socket turns readable, which means the client closed."""
    connection = environ.get("gunicorn.socket")
    if not isinstance(connection, gevent.socket.socket):
        yield
        return
    watcher = gevent.get_hub().loop.io(connection.fileno(), _READABLE)

    def hung_up() -> None:
        watcher.stop()
        reader.end()

    watcher.start(hung_up)
    try:
        yield
    finally:
        watcher.stop()
        watcher.close()


def hang_up(environ: WSGIEnvironment, how: int = socket.SHUT_RDWR) -> None:
    """Close the connection, by default in both directions, so that no answer gets through."""
    with suppress(KeyError, OSError):
        environ["gunicorn.socket"].shutdown(how)
