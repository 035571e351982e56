"""A client's socket, with the limits on reading it that gunicorn lacks."""

import sys

from gevent.socket import socket
from gunicorn.http.errors import LimitRequestHeaders

from rednines import slices

# The most bytes in a request's line and headers together. gunicorn limits each header separately,
# and parses all of them again after every read, so a long head would cost much CPU time.
LONGEST_HEAD = 32 * 1024
ANY_LENGTH = sys.maxsize
_LONGEST_READ = 4096


class Connection(socket):
    """A socket that yields to other greenlets after each full-sized read.

    gevent yields only when no data is ready, so a client that kept sending would block the worker.
    """

    may_read = LONGEST_HEAD  # bytes

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        if not self.may_read:
            raise LimitRequestHeaders("the head is too long")
        data: bytes = super().recv(min(size, self.may_read, _LONGEST_READ), flags)
        self.may_read -= len(data)
        if len(data) == _LONGEST_READ:
            wait_for_a_slice(self)
        return data


def wait_for_a_slice(connection: socket) -> None:
    before = slices.work_in((str(connection.getpeername()[:1]), "sending"))
    slices.give_way()
    slices.work_in(before)
