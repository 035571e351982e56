import resource
import socket
from contextlib import ExitStack

import pytest


@pytest.fixture
def connect():
    """Opens a raw connection and sends some bytes."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))

    def open_connection(instance, text="", receive_buffer=None):
        connection = stack.enter_context(socket.socket())
        connection.settimeout(60)
        if receive_buffer:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        connection.connect(("127.0.0.1", instance.port))
        connection.sendall(text if isinstance(text, bytes) else text.encode())
        return connection

    with ExitStack() as stack:
        yield open_connection
