"""What a compressed stream saves on the wire, and what it costs a worker."""

import asyncio
import statistics
import time
import zlib

from rednines.api.compression import gzipped
from rednines.api.replies import to_json
from rednines.table.view import Viewer, event_view, view
from tests.tools.bench import games, wire
from tests.tools.bench.rig import Rig
from tests.tools.bench.rows import Row, at_least, at_most

_GZIP = {"Accept_Encoding": "gzip"}


def messages_of_a_game(seats):
    """What seat 0's stream is sent for each turn."""
    return [
        b"".join(b"id: %d\ndata: %b\n\n" % (e.seq, to_json(event_view(e))) for e in change.events)
        + b"event: view\ndata: %b\n\n" % to_json(view(change.game, Viewer(0)))
        for *_, change in games.script(seats, 0)
    ]


async def compressed(size, tick):
    rows = []
    with Rig() as rig:
        redis = rig.redis()
        instance = rig.instance(redis)
        for seats, target in ((4, 20), (16, 40)):
            plain, sent = await _bytes_of_a_game(instance.port, seats, size.requests)
            note = f"{plain / 1000:,.0f} KB against {sent / 1000:,.0f}, with HTTP's framing"
            rows += [
                at_least(f"stream, plain / compressed, {seats} seats", plain / sent, target, note),
                Row(f"µs to compress a message, {seats} seats", _micros(seats, size.trials)),
            ]
        for seats in (4, 16):
            each = await _kilobytes_when_idle(rig.instance(redis), seats, size.idle_streams)
            rows.append(at_most(f"KB for each idle compressed stream, {seats} seats", each, 45))
    tick()
    return rows


async def _open(port, table, token, **headers):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(
        wire.request("GET", f"/v1/games/{table.id}/stream?compress=true", token, **headers)
    )
    await reader.readuntil(b"\r\n\r\n")
    return reader, writer


async def _chunk(reader):
    """The next chunk's data, and its size on the wire."""
    line = await reader.readline()
    data = await reader.readexactly(int(line, 16) + 2)
    return data[:-2], len(line) + len(data)


async def _bytes_of_a_game(port, seats, most_plays):
    """Return the bytes of a plain and of a compressed stream.

    Each play waits for both streams, so that no message covers two turns.
    """
    (table,) = await games.create(port, 1, seats=seats)
    (plain, one), (packed, other) = [
        await _open(port, table, table.tokens[0], **h) for h in ({}, _GZIP)
    ]
    player, sizes, unpacker = await wire.connect(port), [0, 0], zlib.decompressobj(31)
    for play in [None, *table.plays()[:most_plays]]:
        if play:
            await player.send(play, 200)
        for which, (reader, decode) in enumerate(((plain, bytes), (packed, unpacker.decompress))):
            text = b""
            while b"event: view" not in text:
                data, size = await _chunk(reader)
                text, sizes[which] = decode(data), sizes[which] + size
    wire.close([player, one, other])
    return sizes


def _micros(seats, trials):
    messages, times = messages_of_a_game(seats), []
    for _ in range(trials):
        started = time.process_time()
        list(gzipped(message for message in messages))
        times.append(time.process_time() - started)
    return statistics.median(times) / len(messages) * 1e6


async def _kilobytes_when_idle(instance, seats, count):
    tables = await games.create(instance.port, count // seats, seats=seats)
    (worker,), writers = instance.workers(), []
    before = worker.memory_info().rss
    for table in tables:
        for token in table.tokens:
            reader, writer = await _open(instance.port, table, token, **_GZIP)
            await _chunk(reader)
            writers.append(writer)
    each = (worker.memory_info().rss - before) / len(writers) / 1000
    wire.close(writers)
    return each
