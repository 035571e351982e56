"""A TCP proxy in front of Redis that delays one commit, so that a test decides who wins a race."""

import socket
import threading
from contextlib import suppress
from select import select

from tests.support.cutter import Cutter


class Gate(Cutter):
    def __init__(self, target_port):
        super().__init__(target_port, matches=None)
        self.url = f"redis://127.0.0.1:{self.port}"
        self._marker = None
        self._arrived, self._opened, self._answered = (threading.Event() for _ in range(3))

    def hold(self, event_type):
        """Block the next commit that adds an event of this type, until `open` is called."""
        self.hold_text(rf"[\"{event_type}\",".encode())

    def hold_text(self, marker):
        for signal in (self._arrived, self._opened, self._answered):
            signal.clear()
        self._marker = marker

    def wait_for_commit(self):
        assert self._arrived.wait(30), "no such commit came"

    def open(self):
        """Let the commit through, and wait until Redis has run it."""
        self._opened.set()
        assert self._answered.wait(30), "Redis did not answer"

    def finish_request(self, client, address):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.target_port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select([client, server], [], [])[0][0]).recv(65536):
                if source is client and self._marker and self._marker in data:
                    self._marker = None
                    self._arrived.set()
                    self._opened.wait(30)
                    server.sendall(data)
                    select([server], [], [])
                    self._answered.set()
                else:
                    (server if source is client else client).sendall(data)
