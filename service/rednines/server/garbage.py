"""When a worker collects its garbage.

A collection stops the worker while it walks what is still alive, which for 2,000 long polls is
over 100 ms. The few cycles that a request leaves die young. So the young objects are walked
often, and the others only once the worker has grown.
"""

import gc
import sys

_YOUNG_OBJECTS = 2500
_NEVER = 2**31 - 1
_BLOCKS_OF_GROWTH = 300_000  # about 25 MB


def tune_collector() -> None:
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS, _NEVER)


class Growth:
    def __init__(self) -> None:
        self._least_blocks = sys.getallocatedblocks()
        self._collections = 0

    def collect_if_grown(self) -> None:
        if (blocks := sys.getallocatedblocks()) > self._least_blocks + _BLOCKS_OF_GROWTH:
            # Most often only what is new since the last time, which is far quicker than all.
            self._collections += 1
            gc.collect(1 if self._collections % 10 else 2)
            self._least_blocks = sys.getallocatedblocks()
        self._least_blocks = min(self._least_blocks, blocks)
