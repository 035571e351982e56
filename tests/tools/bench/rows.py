"""How large a run is, and the rows that it reports."""

from typing import NamedTuple


class Size(NamedTuple):
    trials: int
    games: int  # in one trial
    requests: int  # in one trial of the bare route or of 304s
    idle_streams: int
    stored_games: int
    crowd: int  # tables with clocks, or readers of records
    seconds: int  # of a surge, or of watching a worker


class Row(NamedTuple):
    measure: str
    value: float
    target: str = ""
    is_met: bool | None = None
    note: str = ""


def at_least(measure, value, target, note=""):
    return Row(measure, value, f"≥ {target}", value >= target, note)


def at_most(measure, value, target, note=""):
    return Row(measure, value, f"≤ {target}", value <= target, note)
