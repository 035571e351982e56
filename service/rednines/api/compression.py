"""gzip for a stream, in which each message can be decoded as soon as it is sent."""

import struct
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing

_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_LAST_BLOCK = b"\x03\0"
_FARTHEST_MATCH = 32 * 1024
# Every view is longer than this. A shorter message must not push the last view out of reach.
_SHORT_MESSAGE = 1024
_KEPT_OF_SHORT_MESSAGES = 8 * 1024


def gzipped(messages: Generator[bytes, None, None]) -> Iterator[bytes]:
    """A compressor is too large to keep for each stream, so each message gets a new one.

    Its dictionary is the text just before, which the reader still has. Flushed, the pieces make up
    one ordinary deflate stream.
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
