"""What each body in openapi/scenarios leads to when every seat makes the suggested play."""

import json

from tests.support.servers import ROOT

FOLDER = ROOT / "openapi/scenarios"
# A tenant's game always has a turn clock. This limit is too long to run out on any machine.
LONG_CLOCK = {"turn_seconds": 24 * 3600}


def _red_nine_finish(game, events):
    result = game["last_round"]
    assert (result["went_out"], result["red_nine_finish"]) == (0, True)
    # Seat 1's score is doubled a second time, for the red nine in its hand.
    assert [hand["multiplier"] for hand in result["hands"][1:]] == [4, 2, 2]
    assert game["winners"] == [0]


def _blocked_pile(game, events):
    turns = [(one["seat"], one["next_rank"]) for one in events if one["type"] == "turn_started"]
    assert turns == [(0, None), (1, 3), (2, 2), (3, 2), (0, 2), (1, None)]
    assert [one["seat"] for one in events if one["type"] == "passed"] == [2, 3, 0]
    assert game["winners"] == [1]


def _tie(game, events):
    assert [seat["score"] for seat in game["seats"]] == [26, 26, 148, 112]
    assert game["winners"] == [0, 1]


OUTCOMES = {"red-nine-finish": _red_nine_finish, "blocked-pile": _blocked_pile, "tie": _tie}


def create(api, name, key=None, **options):
    body = json.loads((FOLDER / f"{name}.json").read_text())
    return api.create(key=key, **body | {"options": LONG_CLOCK | body["options"] | options})


def play_out(table, name):
    game = table.finish()
    assert game["fairness"]["preset"]
    OUTCOMES[name](game, table.events())
