"""What an outage, a hold by the operator and a step of the service's clock do to a turn's clock."""

import pytest

from rednines.table import management, turns
from rednines.table.clocks import Interruptions
from rednines.table.game import Actor
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, declared
from tests.support.tables import new_game

HOUR = 3_600_000


def started_at(now, **options):
    """A game whose first turn starts at that time."""
    paused = management.pause(new_game(first_deal=QUICK_DEAL, **options).game, 0, Actor.PLATFORM)
    return management.resume(paused.game, now, Actor.HOST).game


def after(game, now, **interruptions):
    """The new deadline, or "timed out"."""
    change = turns.advance(game, now, Interruptions(**interruptions))
    return "timed out" if change.events else change.game.deadline


@pytest.mark.parametrize(
    ("seconds", "interruptions", "expected"),
    [
        (10, {"recovered_at": HOUR + 9000}, HOUR + 19_000),
        (60, {"recovered_at": HOUR + 59_000}, HOUR + 89_000),
        (60, {"recovered_at": HOUR + 20_000}, "timed out"),
        (10, {"recovered_at": HOUR}, "timed out"),
        (10, {"is_held": True}, HOUR + 10_000),
        (3600, {"stepped_at": HOUR + 900_000, "step": 600_000}, 2 * HOUR + 600_000),
        (10, {"stepped_at": HOUR + 2000, "step": 600_000}, HOUR + 12_000),
        (10, {"stepped_at": HOUR - 1, "step": 600_000}, "timed out"),
    ],
)
def test_a_deadline_that_has_come(seconds, interruptions, expected):
    game = started_at(HOUR, turn_seconds=seconds)
    assert after(game, game.deadline, **interruptions) == expected


def test_a_step_forward_is_made_up_for_once():
    game, step = (
        started_at(HOUR, turn_seconds=3600),
        {"stepped_at": HOUR + 900_000, "step": 600_000},
    )
    moved = turns.advance(game, game.deadline, Interruptions(**step)).game
    assert after(moved, moved.deadline, **step) == "timed out"


def test_after_a_step_back_a_turn_a_bots_wait_and_a_break_begin_now():
    now = HOUR - 600_000
    assert after(started_at(HOUR, turn_seconds=10), now) == now + 10_000

    waiting = started_at(HOUR, bot_delay_ms=500)
    assert turns.advance(waiting, now).game.turn_started_at == now

    game = started_at(HOUR, break_seconds=20)
    in_break = turns.play(game, HOUR, 0, declared(OUT_IN_ONE), True, None).game
    assert turns.advance(in_break, now).game.hold.until == now + 20_000
