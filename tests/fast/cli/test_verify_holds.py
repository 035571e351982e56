"""`rednines verify` on holds and away seats, and on the records of later releases."""

import pytest

from rednines.table import absence, management, turns
from rednines.table.events import Change
from rednines.table.game import Actor
from rednines.table.record import record
from rednines.table.view import SPECTATOR
from tests.support.client import BOT, HUMAN, OPEN, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, declared
from tests.support.onlooker import as_json
from tests.support.tables import new_game, parts


def play(cards, ends_turn=True):
    return lambda game: turns.play(game, 0, game.round.turn, declared(cards), ends_turn, None)


def command(function, *arguments):
    return lambda game: function(game, 0, *arguments)


def claim(type, **facts):
    """Return a step that forges an event: it is added to the log, but the game does not change."""

    def step(game):
        change = Change(game)
        change.emit(type, **facts)
        return change

    return step


def record_of(*steps, **options):
    """The record of a game that takes these steps, and is then aborted."""
    game, events = parts(new_game(first_deal=QUICK_DEAL, **options))
    for step in (*steps, command(management.abort, Actor.HOST)):
        game, more = parts(step(game))
        events = (*events, *more)
    return as_json(record(game, events, SPECTATOR))


AWAY, BACK = command(absence.mark_away, 0, Actor.HOST), command(absence.mark_back, 0)
PAUSE, RESUME = command(management.pause, Actor.HOST), command(management.resume, Actor.HOST)
SAID_AWAY = claim("seat_away", seat=0, by="host")
SAID_HELD = claim("hold_started", reason="paused", until=None)


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        ([AWAY, BACK], {}),
        ([play("5S", False), AWAY], {}),
        ([play("5S", False), PAUSE, RESUME, play("6S", False), PAUSE], {}),
        ([PAUSE, AWAY, RESUME], {}),
        ([AWAY], {"bot_delay_ms": 500}),
        ([AWAY, BACK, play("KS", False)], {"bot_delay_ms": 500}),
        ([play(OUT_IN_ONE)], {"break_seconds": 5}),
        ([], {"auto_start": False}),
        # The service would make the same play for an away seat.
        ([SAID_AWAY, play(OUT_IN_ONE)], {}),
    ],
)
def test_a_sound_record(verify, steps, options):
    status, said = verify(record_of(*steps, **options))
    assert status == 0, said


FORGERIES = {
    "an away seat gets another lead": ([SAID_AWAY, play("KS AS", False)], "event 6"),
    "an away seat gets more than the plain play": (
        [play("QS KS JS"), claim("seat_away", seat=1, by="host"), play("9H KC", False)],
        "should be 'passed'",
    ),
    "an away seat finishes its turn in its own way": (
        [play("KS", False), SAID_AWAY, play("QS")],
        "event 7",
    ),
    "a play in a hold": ([SAID_HELD, play("AS", False)], "on hold"),
    "a pass in a hold": ([play("QS KS JS"), SAID_HELD, play("")], "on hold"),
    "a timeout in a hold": ([SAID_HELD, lambda game: turns.advance(game, 10**6)], "on hold"),
    "a turn that starts again with no hold": (
        [claim("turn_started", seat=0, next_rank=None, deadline=None), play("AS", False)],
        "event 5",
    ),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_forged_record(verify, forgery):
    steps, named = FORGERIES[forgery]
    status, said = verify(record_of(*steps, turn_seconds=30))
    assert (status, named in said) == (1, True), said


def test_a_game_that_was_aborted_before_its_start(api, verify):
    table = api.create([HUMAN, OPEN, BOT, BOT])
    table.ready(0, entropy="abc")
    ok(table.update(listed=True))
    table.manage("/abort")
    exported = ok(table.get("/record", table.tokens[0]))
    assert (exported["deals"], verify(exported)[0]) == ([], 0)
    exported["game"]["winners"] = [0]
    assert verify(exported)[0] == 1


def test_events_and_fields_of_a_later_release_are_let_be(verify):
    exported = record_of(PAUSE, claim("chat", seat="all"), RESUME, claim("chat"), play(OUT_IN_ONE))
    for event in exported["events"]:
        event |= {"cards": 3, "mood": []} if event["type"] == "chat" else {"mood": "good"}
    exported["game"]["options"]["chat"] = True
    assert verify(exported)[0] == 0
    exported["rules_version"] += 1
    status, said = verify(exported)
    assert (status, "Upgrade" in said) == (2, True)
