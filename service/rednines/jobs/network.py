"""Connections to webhook receivers, limited so that a bad receiver cannot block other work."""

import socket
import ssl
from typing import Any

import httpcore
from gevent import monkey
from gevent.threadpool import ThreadPool

_LONGEST_ANSWER = 64 * 1024
# After this long a host's next address is tried, if it has one.
_CONNECT_SECONDS = 2.5
_IDLE_THREAD_SECONDS = 5


class AnswerTooLong(httpcore.ProtocolError):
    """The answer is too long. Reading an endless one never blocks, so no timeout would stop it."""


class Network(httpcore.SyncBackend):
    """Connects to one host, and resolves its name in a thread of its own, one look-up at a time.

    gevent has ten threads for all DNS look-ups, Redis's too, and one slow name would fill them.
    """

    def __init__(self) -> None:
        self._thread = ThreadPool(1, idle_task_timeout=_IDLE_THREAD_SECONDS)
        self._lookup: Any = None

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        if self._lookup is None or self._lookup.ready():
            self._lookup = self._thread.spawn(_addresses_of, host)
        if not (addresses := self._lookup.get()):
            raise socket.gaierror
        for address in addresses[:-1]:
            try:
                return _CappedStream(super().connect_tcp(address, port, _CONNECT_SECONDS))
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return _CappedStream(super().connect_tcp(addresses[-1], port))


def _addresses_of(host: str) -> list[str]:
    look_up = monkey.get_original("socket", "getaddrinfo")
    try:
        return [found[4][0] for found in look_up(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


class _CappedStream(httpcore.NetworkStream):
    """Limits the bytes read in answer to one request, including any 1xx answers before the last."""

    def __init__(self, stream: httpcore.NetworkStream) -> None:
        self._stream = stream
        self._left = _LONGEST_ANSWER

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._left <= 0:
            raise AnswerTooLong
        data = self._stream.read(max_bytes, timeout)
        self._left -= len(data)
        return data

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._left = _LONGEST_ANSWER
        self._stream.write(buffer, timeout)

    def close(self) -> None:
        self._stream.close()

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        return _CappedStream(self._stream.start_tls(ssl_context, server_hostname, timeout))

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
