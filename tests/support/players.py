"""Erasing a player's data, and exporting it."""

from tests.support.client import BOT, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, laid
from tests.support.pages import every_game
from tests.support.servers import KEY

ID, NAME = "user-4711", "Zebediah"
PLAYER = {"external_id": ID, "name": NAME}
OTHER = {"external_id": "user-other", "name": "Somebody"}
SEED = "5e" * 32


def erase(api, key=KEY):
    """Erase the player, calling until no more is left. Return the count that each call reported."""
    counts, has_more = [], True
    while has_more:
        answer = ok(api.post("/v1/erasures", json={"external_id": ID}, auth=key))
        counts.append(answer["erased"])
        has_more = answer["has_more"]
    return counts


def export(api, player, key=KEY, **query):
    return every_game(api, "/v1/exports", key, external_id=player["external_id"], **query)


def types(events):
    return [event["type"] for event in events]


def leave_in_round_two(api, player):
    """The player goes out in round 1, and leaves in round 2. A bot then plays on into round 3."""
    seats, fields = [player, OTHER, BOT, BOT], {"first_deal": QUICK_DEAL, "seed": SEED}
    table = api.create(seats, KEY, {"rounds": 3}, **fields)
    ok(table.play(0, OUT_IN_ONE))
    ok(table.leave(0), 204)
    while table.take_turn()["round"]["number"] < 3:
        pass


def check_leaver(seat):
    assert (seat["left"], seat["name"], types(seat["events"])) == (True, "Zebediah", ["seat_left"])
    assert seat["hands"] == [{"round": 1, "cards": list(QUICK_DEAL[0])}]
    assert [(play["round"], play["cards"]) for play in seat["plays"]] == [(1, laid(OUT_IN_ONE))]
