"""The features by which the standard bot scores its options. Their weights are in weights.py.

A run is a string of cards of rising rank in the hand. It is closed if no rival can build on it, so
that laying it keeps the lead (the right to start the next sequence), and open otherwise. To bridge
is to lay a red nine as a rank that the hand lacks.
"""

from operator import mul, sub
from typing import NamedTuple

from rednines.bots.odds import Odds, forecast
from rednines.bots.steps import Position
from rednines.rules.cards import ACE, KING, NINE, RANKS
from rednines.rules.scoring import ACE_PENALTY

POINTS = (0, ACE_PENALTY, *RANKS[1:])
# Each red nine in a hand doubles its penalty. Without this cap, that would outweigh other features.
MOST_DOUBLINGS = 3
# The assumed chance that a red nine which could bridge a gap is actually laid there.
BRIDGE_CHANCE = 0.7


class Features(NamedTuple):
    """Counts are of the hand that the bot can expect to hold once this sequence has stopped."""

    cards: float = 0
    points: float = 0
    aces: float = 0  # an ace can be laid only as a lead
    kings: float = 0
    spares: float = 0  # second and later copies of a rank, each needing another sequence

    open_runs: float = 0
    wide_runs: float = 0  # open runs, counted again for a 2nd and 3rd rival card of the next rank
    closed_runs: float = 0
    entries: float = 0  # runs whose top card is likely to win the lead
    low_starts: float = 0  # runs, weighted by how low they start
    thin_starts: float = 0  # runs whose first rank has more unplayed cards than the rank below
    orphans: float = 0  # runs that start one rank above a rank that no rival has

    red_nine: float = 0  # 1 if the bot keeps at least one red nine
    doubled_points: float = 0  # the penalty that red nines add
    bridges: float = 0  # open runs that a kept red nine could close or join to the next
    bridge_chances: float = 0  # the bot's chances to bridge before somebody next gets the lead

    lead: float = 0  # the chance of starting the next sequence
    lead_orphans: float = 0  # `lead` times `orphans`: an orphan can be laid as a lead
    lead_bridges: float = 0  # `lead` times `bridges`: the leader can lay a run and bridge it

    ready: float = 0  # 1 with no open run left, falling toward 0 with more
    ready_points: float = 0  # `ready` times the penalty, which matters less when about to go out
    nearly_out: float = 0  # 1 with no card left, 0 with two or more
    finish: float = 0  # 1 if the bot keeps the lead and can lay every card from there
    red_finish: float = 0  # 1 if the bot can finish like that with a red nine as its last card

    rival_points: float = 0  # the penalty points that the rivals lay in this sequence
    points_at_risk: float = 0  # the penalty, times the chance that a rival goes out this sequence


class Runs(NamedTuple):
    """The counts behind the run fields of `Features`, and the gaps that one red nine could fill."""

    spares: float
    open: float
    wide: float
    closed: float
    entries: float
    low_starts: float
    thin_starts: float
    orphans: float
    gaps: float


def features(position: Position, odds: Odds) -> Features:
    held, red_nines = position.held, position.red_nines
    ahead = forecast(position, odds)
    mine = list(map(sub, held, ahead.mine))
    theirs = list(map(sub, odds.unseen, ahead.theirs))
    runs = _runs(mine, theirs)
    cards = sum(mine)
    points = sum(map(mul, mine, POINTS)) + NINE * red_nines

    # With at most one open run, the bot can lay its closed runs first and go out on the open run.
    if ahead.lead == 1 and not any(ahead.theirs) and runs.open - min(red_nines, runs.gaps) <= 1:
        spare_red_nine = red_nines > 0 and runs.open - min(red_nines - 1, runs.gaps) <= 1
        return Features(points=points, finish=1, red_finish=spare_red_nine)

    penalty = points * (1 << min(red_nines, MOST_DOUBLINGS))
    bridges = min(red_nines, runs.gaps)
    ready = 1 / (1 + (runs.open - BRIDGE_CHANCE * bridges) ** 2 / 2)
    return Features(
        cards=cards,
        points=points,
        aces=mine[ACE],
        kings=mine[KING],
        spares=runs.spares,
        open_runs=runs.open,
        wide_runs=runs.wide,
        closed_runs=runs.closed,
        entries=runs.entries,
        low_starts=runs.low_starts,
        thin_starts=runs.thin_starts,
        orphans=runs.orphans,
        red_nine=red_nines > 0,
        doubled_points=penalty - points,
        bridges=bridges,
        bridge_chances=ahead.bridge_chances if red_nines else 0,
        lead=ahead.lead,
        lead_orphans=ahead.lead * runs.orphans,
        lead_bridges=ahead.lead * bridges,
        ready=ready,
        ready_points=ready * penalty,
        nearly_out=max(0, 1 - cards / 2) ** 2,
        rival_points=sum(map(mul, ahead.theirs, POINTS)),
        points_at_risk=ahead.rival_out * penalty,
    )


def _runs(mine: list[float], theirs: list[float]) -> Runs:
    """Count the runs. The lists give the bot's and the rivals' expected cards, as floats by rank.

    This is the bot's hottest loop, so it avoids min and max, which cost three times a comparison.
    """
    spares = open_runs = wide = closed = entries = low = thin = orphans = gaps = 0.0
    for rank in RANKS:
        copies = mine[rank]
        if copies < 0.01:
            continue
        in_play = copies + theirs[rank]
        if copies > 1:
            spares += copies - 1

        if (starts := copies - mine[rank - 1]) > 0:
            below = theirs[rank - 1]
            low += starts * (KING - rank) / KING
            if below < 1:
                orphans += starts * (1 - below)
            if (shortfall := in_play - below - mine[rank - 1]) > 0:
                thin += starts * shortfall / in_play

        if (ends := copies - mine[rank + 1]) > 0:
            above = theirs[rank + 1]
            openness = above if above < 1 else 1
            open_runs += ends * openness
            closed += ends * (1 - openness)
            wide += ends * ((above if above < 3 else 3) - openness)
            top = ends if ends < 1 else 1
            entries += top * copies / in_play / (1 + above) ** 2
            if rank < KING and not mine[rank + 1]:
                beyond = theirs[rank + 2]
                landing = mine[rank + 2] + (1 - beyond if beyond < 1 else 0)
                gaps += top * openness * (landing if landing < 1 else 1)
    return Runs(spares, open_runs, wide, closed, entries, low, thin, orphans, gaps)
