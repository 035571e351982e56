"""Events: the public facts of a game, the same for every reader."""

from typing import Any, NamedTuple

from rednines.table.game import Game, Millis, Seat

# Each type, and the facts that it carries.
FACTS: dict[str, tuple[str, ...]] = {
    "game_created": (),
    "game_started": (),
    "game_abandoned": (),
    "game_finished": ("winners", "scores"),
    "seat_taken": ("seat", "kind"),
    "seat_left": ("seat",),
    "token_reissued": ("seat",),
    "round_started": ("round", "dealer"),
    "round_ended": ("result",),
    "turn_started": ("seat", "next_rank", "deadline"),
    "cards_played": ("seat", "cards"),
    "passed": ("seat",),
    "timed_out": ("seat",),
    "rematch_created": ("game_id",),
}


class Event(NamedTuple):
    seq: int
    type: str
    at: Millis
    facts: dict[str, Any]


class Change(NamedTuple):
    """What a command made of a game, and the events that tell of it."""

    game: Game
    events: tuple[Event, ...] = ()


class Draft:
    """A change in the making. It never touches the game that it started from."""

    def __init__(self, game: Game, now: Millis) -> None:
        self.game = game
        self.now = now
        self._events: list[Event] = []

    @property
    def version(self) -> int:
        return self.game.version + len(self._events)

    def emit(self, type: str, **facts: Any) -> None:
        self._events.append(Event(self.version + 1, type, self.now, facts))

    def update(self, **fields: Any) -> None:
        self.game = self.game._replace(**fields)

    def set_seat(self, number: int, seat: Seat) -> None:
        seats = self.game.seats
        self.update(seats=(*seats[:number], seat, *seats[number + 1 :]))

    def done(self) -> Change:
        return Change(self.game._replace(version=self.version), tuple(self._events))
