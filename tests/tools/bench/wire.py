"""A load generator that does as little as it can, since it shares the machine with the service."""

import asyncio
import json
import time
from collections import deque
from datetime import datetime
from itertools import cycle

import orjson

CONNECTIONS = 16


def request(method, path, token=None, body=None, **headers):
    content = b"" if body is None else json.dumps(body, ensure_ascii=False).encode()
    if token:
        headers["Authorization"] = f"Bearer {token}"
    if content:
        headers |= {"Content-Type": "application/json", "Content-Length": len(content)}
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"{method} {path} HTTP/1.1\r\nHost: bench\r\n{lines}\r\n".encode() + content


BARE_REQUEST = request("GET", "/healthz")


def status_of(answer):
    return int(answer[9:12])


def json_of(answer):
    return orjson.loads(answer.partition(b"\r\n\r\n")[2])


def millis(timestamp):
    return round(datetime.fromisoformat(timestamp).timestamp() * 1000)


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self._received, self._answer = transport, b"", None

    def ask(self, data):
        """Writes at once, and returns a future of the answer."""
        if self.transport.is_closing():
            raise ConnectionResetError
        self._answer = asyncio.get_running_loop().create_future()
        self.transport.write(data)
        return self._answer

    def send(self, data, status):
        """Like `ask`, but assert that the answer has this status."""
        return _checked(self.ask(data), status)

    def data_received(self, data):
        self._received += data
        head, end, body = self._received.partition(b"\r\n\r\n")
        length = head.partition(b"Content-Length: ")[2].partition(b"\r")[0]
        if end and len(body) >= int(length or 0) and not self._answer.done():
            answer, self._received = self._received, b""
            self._answer.set_result(answer)

    def connection_lost(self, error):
        if self._answer and not self._answer.done():
            self._answer.set_exception(ConnectionResetError())


async def _checked(future, status):
    answer = await future
    assert status_of(answer) == status, answer
    return answer


class Stream(asyncio.Protocol):
    """Reads an event stream, and reports when each event arrives."""

    def connection_made(self, transport):
        self.transport, self._tail, self._waiting, self.seq = transport, b"", deque(), -1

    def arrival_of(self, seq):
        """A future of the time at which this event, or a later one, came."""
        arrived = asyncio.get_running_loop().create_future()
        self._waiting.append((seq, arrived))
        self._tell()
        return arrived

    def data_received(self, data):
        text, end, self._tail = (self._tail + data).rpartition(b"\n\n")
        if (at := text.rfind(b"\nid: ")) >= 0:
            self.seq = int(text[at + 5 : at + 16].partition(b"\n")[0])
        self._tail = end + self._tail
        self._tell()

    def _tell(self):
        while self._waiting and self._waiting[0][0] <= self.seq:
            self._waiting.popleft()[1].set_result(time.perf_counter())


async def connect(port, kind=Connection, address=None):
    loop, source = asyncio.get_running_loop(), address and (address, 0)
    return (await loop.create_connection(kind, "127.0.0.1", port, local_addr=source))[1]


async def open_streams(port, requests):
    streams = []

    async def open_one(data):
        stream = await connect(port, Stream)
        stream.transport.write(data)
        await stream.arrival_of(0)
        return stream

    for start in range(0, len(requests), CONNECTIONS):
        streams += await asyncio.gather(*map(open_one, requests[start : start + CONNECTIONS]))
    return streams


def close(connections):
    for connection in connections:
        connection.transport.close()


async def flat_out(port, runs, status, other_port=None):
    """Send each run of requests in order, several runs at once. Returns the last answers.

    With `other_port`, every second request goes there.
    """
    left, answers = iter(enumerate(runs)), [None] * len(runs)

    async def work():
        connections = [await connect(one) for one in ports]
        for number, run in left:
            for data, connection in zip(run, cycle(connections)):
                answers[number] = await connection.send(data, status)
        close(connections)

    ports = [port, other_port] if other_port else [port]
    await asyncio.gather(*(work() for _ in range(CONNECTIONS * len(ports))))
    return answers


async def at_a_fixed_rate(port, runs, rate):
    """Send requests at a fixed rate, and return their latencies.

    Each latency counts from when its request was due, so a stall shows in every request that it
    delays. A run is a list of (request, done), where `done` is None or a function that returns a
    future of the end time.
    """
    connections = [await connect(port) for _ in runs]
    start, latencies = time.perf_counter() + 0.05, []

    async def work(number, run):
        for step, (data, done) in enumerate(run):
            due = start + (step * len(runs) + number) / rate
            await asyncio.sleep(due - time.perf_counter())
            arrival = done and done()
            await connections[number].send(data, 200)
            latencies.append((await arrival if arrival else time.perf_counter()) - due)

    await asyncio.gather(*(work(number, run) for number, run in enumerate(runs)))
    close(connections)
    return latencies
