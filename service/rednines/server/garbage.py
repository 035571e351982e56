"""Decides when a worker runs Python's garbage collector.

A collection stops the worker while it scans the live objects, which takes over 100 ms with 2,000
long polls open. The few reference cycles that a request leaves are short-lived. So the youngest
generation is collected often, the middle one once a minute or when the worker's memory has grown,
and the oldest one only after much growth, or once a minute while the worker is small.
"""

import gc
import sys

_YOUNG_OBJECTS = 2500
_NEVER = 2**31 - 1
_BLOCKS_OF_GROWTH = 300_000  # about 25 MB
_SECONDS_BETWEEN_COLLECTIONS = 60
_BLOCKS_OF_A_SMALL_WORKER = 1_000_000  # Below this, a full collection is quick.


def tune_collector() -> None:
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS, _NEVER)


class Collector:
    def __init__(self) -> None:
        self._least_blocks = sys.getallocatedblocks()
        self._collections = 0
        self._seconds = 0

    def collect_if_due(self) -> None:
        """The worker calls this once a second."""
        self._seconds += 1
        if (blocks := sys.getallocatedblocks()) > self._least_blocks + _BLOCKS_OF_GROWTH:
            # A full collection is slow, so nine times in ten the oldest generation is left out.
            self._collections += 1
            gc.collect(1 if self._collections % 10 else 2)
            self._least_blocks = sys.getallocatedblocks()
        elif not self._seconds % _SECONDS_BETWEEN_COLLECTIONS:
            # Without this, a steady worker would slowly fill up with garbage.
            gc.collect(2 if blocks < _BLOCKS_OF_A_SMALL_WORKER else 1)
        self._least_blocks = min(self._least_blocks, blocks)
