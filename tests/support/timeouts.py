"""When a game's turns timed out. Times are in milliseconds."""

from itertools import pairwise
from typing import NamedTuple

from tests.support.onlooker import millis


class Timeout(NamedTuple):
    deadline: int  # the deadline that the turn began with
    at: int


def timeouts(table):
    return [
        Timeout(millis(before["deadline"]), millis(event["at"]))
        for before, event in pairwise(table.events())
        if event["type"] == "timed_out"
    ]
