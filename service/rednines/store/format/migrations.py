"""Pure functions from the JSON of one stored format to that of the next. They run on each load.

They spell out every field and import nothing from the service, so that no later change to the
game's classes can alter them.
"""

from collections.abc import Callable
from typing import Any

Stored = dict[str, Any]

# Format 1 stored each object as an array. These are the names of the arrays' items, in order.
_GAME_1 = (
    "format rules_version id tenant created_at options seats host_digest seed seed_given "
    "first_deal metadata is_rematch creation_key status version expires_at entropy round "
    "deadline round_scores last_round rematch_id"
)
_OPTIONS_1 = "rounds turn_seconds auto_pass sets_on_restart listed public_join spectators"
_SEAT_1 = "kind level name external_id left entropy token_hash taken_at_version rematch_nonce"
_ROUND_1 = "number hands turn lacks pile next_rank set_rank last_to_lay"
_EVENTS_1 = (
    ("turn_started", "seat next_rank deadline"),
    ("cards_played", "seat cards"),
    ("passed", "seat"),
    ("timed_out", "seat"),
    ("round_started", "round dealer"),
    ("round_ended", "result"),
    ("game_created", ""),
    ("game_started", ""),
    ("game_finished", "winners scores"),
    ("game_abandoned", ""),
    ("seat_taken", "seat kind"),
    ("seat_left", "seat"),
    ("token_reissued", "seat"),
    ("rematch_created", "game_id"),
)


def game_from_format_1(stored: list[Any]) -> Stored:
    game = _named(_GAME_1, stored)
    del game["format"]
    options = game["options"] = _named(_OPTIONS_1, game["options"])
    game["rules"] = {name: options.pop(name) for name in ("rounds", "auto_pass", "sets_on_restart")}
    game["rules"]["version"] = game.pop("rules_version")
    seats = game["seats"] = [_named(_SEAT_1, seat) for seat in game["seats"]]
    for seat in seats:
        seat["token_hash"] = seat["token_hash"] and _named("nonce digest", seat["token_hash"])
    game["first_deal"] = game["first_deal"] and _hands_1(game["first_deal"])
    game["last_round"] = game["last_round"] and _result_1(game["last_round"])
    if game["round"]:
        round = _named(_ROUND_1, game["round"])
        game["round"] = round | {"hands": _hands_1(round["hands"]), "rules": game["rules"]}
    if game["deadline"]:
        game["turn_started_at"] = game["deadline"] - 1000 * options["turn_seconds"]
    has_humans = any(seat["kind"] == "human" for seat in seats)
    game["is_vacated"] = game["status"] == "waiting" and game["version"] > 1 and not has_humans
    game["former_players"] = [
        {
            "seat": number,
            "external_id": seat["external_id"],
            "first_version": 0,
            "last_version": game["version"],
        }
        for number, seat in enumerate(seats)
        if seat["left"] and seat["external_id"]
    ]
    return game


def game_from_format_2(game: Stored) -> Stored:
    """Migrate to format 3. Format 2 had no forfeits, so finishing places go by score alone."""
    seats = game["seats"]
    game["own_turns"] = game["missed_turns"] = [0] * len(seats)
    totals = [sum(scores) for scores in game["round_scores"]]
    is_over = game.get("status") in ("finished", "abandoned")
    for seat, total in zip(seats, totals, strict=True):
        seat["erased"] = seat["kind"] == "human" and not seat.get("token_hash")
        if is_over and game.get("end_reason") != "aborted":
            seat["place"] = 1 + sum(other < total for other in totals)
    return game


def event_from_format_1(stored: list[Any]) -> list[Any]:
    code, at, *values = stored
    type, names = _EVENTS_1[code]
    facts = _named(names, values)
    if type == "round_ended":
        facts["result"] = _result_1(facts["result"])
    return [type, at, facts]


def _result_1(stored: list[Any]) -> Stored:
    result = _named("number went_out red_nine_finish hands", stored)
    hands = [_named("cards points multiplier", hand) for hand in result["hands"]]
    return result | {"hands": [hand | {"cards": hand["cards"].split()} for hand in hands]}


def _hands_1(stored: list[str]) -> list[list[str]]:
    return [hand.split() for hand in stored]


def _named(names: str, values: list[Any]) -> Stored:
    return dict(zip(names.split(), values, strict=True))


# The key is the format that the function reads.
MIGRATIONS: dict[int, Callable[[Any], Stored]] = {1: game_from_format_1, 2: game_from_format_2}
