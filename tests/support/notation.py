"""Cards as tests write them: "3S 3D 9H=4" ends with a red nine laid as a four."""

import json
from pathlib import Path

from rednines.rules.cards import RANK


def cases(name):
    return json.loads((Path(__file__).parents[1] / f"cases/{name}.json").read_text())["cases"]


def hands(*texts):
    return tuple(tuple(text.split()) for text in texts)


def declared(text):
    """Pairs of a card and its declared rank, if it has one."""
    parts = (word.partition("=") for word in text.split())
    return [(card, int(rank) if rank else None) for card, _, rank in parts]


def cards_to_lay(text):
    return [{"card": card} | ({"as_rank": rank} if rank else {}) for card, rank in declared(text)]


def laid(text):
    """Cards as they lie on the pile."""
    return [{"card": card, "as_rank": rank or RANK[card]} for card, rank in declared(text)]


# Seat 0 can go out in one turn, with OUT_IN_ONE.
QUICK_DEAL = hands(
    "AS 2S 3S 4S 5S 6S 7S 8S 9S TS JS QS KS",
    "AC AD AH 2C 2D 2H 3D 3H 9D 9H KC KD KH",
    "3C 4D 4H 5C 6D 6H 7C 8D 8H 9C JC JD JH",
    "4C 5D 5H 6C 7D 7H 8C TC TD TH QC QD QH",
)
OUT_IN_ONE = " ".join(QUICK_DEAL[0])
