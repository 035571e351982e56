"""gzip for a stream, in which each message can be decoded as soon as it is sent."""

import struct
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing

_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_LAST_BLOCK = b"\x03\0"
_FARTHEST_MATCH = 32 * 1024
# A view (a game as one caller sees it) is always longer than this, and compresses best against the
# previous view. So shorter messages extend the compression dictionary instead of replacing it.
_SHORT_MESSAGE = 1024
_KEPT_OF_SHORT_MESSAGES = 8 * 1024


def gzipped(messages: Generator[bytes, None, None]) -> Iterator[bytes]:
    """Compress the messages into one ordinary gzip stream, flushing after each message.

    A compressor takes too much memory to keep for each stream, so each message gets a new one. Its
    dictionary is the text sent just before, which the client's decompressor still has.
    """
    header, before, checksum, size = _HEADER, b"", 0, 0
    with closing(messages):
        for message in messages:
            yield header + _deflate(message, before)
            header, checksum, size = b"", zlib.crc32(message, checksum), size + len(message)
            if len(message) > _SHORT_MESSAGE:
                before = message[-_FARTHEST_MATCH:]
            else:
                before = (before + message)[-max(len(before), _KEPT_OF_SHORT_MESSAGES) :]
    yield header + _LAST_BLOCK + struct.pack("<II", checksum, size % 2**32)


def _deflate(message: bytes, before: bytes) -> bytes:
    compressor = zlib.compressobj(wbits=-zlib.MAX_WBITS, zdict=before)
    return compressor.compress(message) + compressor.flush(zlib.Z_SYNC_FLUSH)
