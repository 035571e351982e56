"""A TCP proxy that loses replies: the server has done the work, and the client never hears."""

import socket
import socketserver
import threading
import time
from contextlib import suppress
from select import select

from tests.support.servers import free_port


def commits_in(request, reply):
    """Count the commits in an exchange with Redis, where they are batched with other commands.

    An error reply, such as NOSCRIPT or MOVED, means that nothing was committed.
    """
    return 0 if reply.startswith(b"-") else request.count(b'"games":[')


def is_accepted_post(request, reply):
    return request.startswith(b"POST ") and reply.startswith(b"HTTP/1.1 2")


class Cutter(socketserver.ThreadingTCPServer):
    """Closes the connection in place of every `every`-th matching reply, or of none if that is 0.

    `matches(request, reply)` returns the number of changes in an exchange, and `cuts` counts the
    changes whose reply was lost. Replies are delayed by `delay` seconds. A replica that connects
    through the proxy exchanges data with its master only while `replicates` is set.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target_port, matches, every=0):
        self.port, self.target_port = free_port(), target_port
        self.every, self.cuts, self.delay = every, 0, 0
        self.replicates = threading.Event()
        self.replicates.set()
        self._matches, self._seen, self._lock = matches, 0, threading.Lock()
        super().__init__(("127.0.0.1", self.port), None)

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def stop(self):
        self.replicates.set()
        self.shutdown()
        self.server_close()

    def finish_request(self, client, address):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.target_port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            request, is_replica = b"", False
            while True:
                source = select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if is_replica := is_replica or (source is client and b"\r\nPSYNC\r\n" in data):
                    self.replicates.wait()
                    (server if source is client else client).sendall(data)
                elif source is client:
                    request += data
                    server.sendall(data)
                elif self._is_cut(request, data):
                    return
                else:
                    request = b""
                    time.sleep(self.delay)
                    client.sendall(data)

    def _is_cut(self, request, reply):
        with self._lock:
            changes = self._matches(request, reply)
            if not self.every or not changes:
                return False
            self._seen += 1
            is_cut = self._seen % self.every == 0
            self.cuts += changes if is_cut else 0
            return is_cut
