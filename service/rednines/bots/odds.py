"""Where the unseen cards probably are, and so how a sequence will probably go on."""

from collections import Counter
from typing import NamedTuple

from rednines.bots.knowledge import Knowledge
from rednines.bots.steps import LEAD, Position
from rednines.rules.cards import KING, NINE, RANK, RANKS, RED_NINES

# The chance that laying one more card ends the round, by the number of cards in that hand.
GOES_OUT = {1: 1.0, 2: 0.4, 3: 0.15, 4: 0.05}


class Odds(NamedTuple):
    """Each list is by rank. Rivals are in the order of play, from the bot's left."""

    unseen: list[int]  # ordinary cards in the rivals' hands
    holds: list[list[float]]  # each rival's chance of holding the rank
    lays_first: list[list[float]]  # each rival's chance of being the first to have the rank
    goes_out: list[float]  # the chance that the rival who lays the rank goes out


class Forecast(NamedTuple):
    """The chances for the rest of the pile's rising sequence, if nobody lays a red nine."""

    mine: list[float]  # by rank, the chance that the bot lays it
    theirs: list[float]  # by rank, the chance that a rival lays it
    lead: float  # the chance that the bot starts the next sequence
    rival_out: float  # the chance that a rival goes out
    # The expected number of turns in which the bot could lay a red nine as the needed rank, and the
    # rank after that is one that the bot has, or that no rival has.
    bridge_chances: float


def read_odds(known: Knowledge) -> Odds:
    round = known.round
    seats = len(known.card_counts)
    rivals = [(round.turn + step) % seats for step in range(1, seats)]
    unseen = _unseen(known)
    # A rival has no card of a rank it passed on, so it is likelier to have each remaining rank.
    crowding = []
    for seat in rivals:
        lacks = round.lacks[seat]
        room = sum([unseen[rank] for rank in RANKS if not lacks >> rank & 1])
        crowding.append((lacks, known.card_counts[seat] / (room + 1)))
    finishing = [GOES_OUT.get(known.card_counts[seat], 0.0) for seat in rivals]

    nobody = [0.0] * len(rivals)
    odds = Odds(unseen, [nobody] * LEAD, [nobody] * LEAD, [0.0] * LEAD)
    for rank in RANKS:
        claims = [0.0 if lacks >> rank & 1 else claim for lacks, claim in crowding]
        total, copies = sum(claims), unseen[rank]
        if not total or not copies:
            continue
        holds, first = [], []
        passed = 1.0  # the chance that the rivals so far hold none
        beyond = total
        for claim, finishes in zip(claims, finishing, strict=True):
            holds.append(1 - (1 - claim / total) ** copies)
            beyond -= claim
            still_passed = (beyond / total) ** copies
            first.append(passed - still_passed)
            odds.goes_out[rank] += finishes * claim / total
            passed = still_passed
        odds.holds[rank], odds.lays_first[rank] = holds, first
    return odds


def forecast(position: Position, odds: Odds) -> Forecast:
    """Follow the sequence up rank by rank, tracking the chance that each seat laid last."""
    held, unseen = position.held, odds.unseen
    mine, theirs = [0.0] * len(held), [0.0] * len(held)
    rivals = range(len(odds.holds[KING]))
    rival_laid = [0.0] * len(rivals)
    bot_laid = nobody_out = 1.0
    bridge_chances = 0.0
    for rank in range(position.needed, LEAD):
        holds = odds.holds[rank]
        passing = 0.0  # the chance that the turn comes this far round with the rank still needed
        for rival in rivals:
            passing += rival_laid[rival]
            rival_laid[rival] = lays = passing * holds[rival]
            passing -= lays
        if held[rank]:
            mine[rank] = bot_laid = bot_laid + passing
        else:
            if held[rank + 1] or not unseen[rank + 1]:
                bridge_chances += passing
            if not unseen[rank]:
                break
            passing += bot_laid
            first = odds.lays_first[rank]
            for rival in rivals:
                rival_laid[rival] += passing * first[rival]
            bot_laid = 0.0
        theirs[rank] = 1 - bot_laid
        nobody_out *= 1 - theirs[rank] * odds.goes_out[rank]
    # A pass on a rank that nobody has leaves the lead with the rival who laid last.
    lead = bot_laid if position.laid_last or any(theirs) else 0.0
    return Forecast(mine, theirs, lead, 1 - nobody_out, bridge_chances)


def _unseen(known: Knowledge) -> list[int]:
    seats = len(known.card_counts)
    unseen = [0, *[seats] * KING, 0]
    unseen[NINE] = seats // 2  # only the black nines, since red nines are wild
    seen = Counter([laid.card for laid in known.round.pile])
    seen.update(known.round.hand)
    for card, copies in seen.items():
        if card not in RED_NINES:
            unseen[RANK[card]] -= copies
    return unseen
