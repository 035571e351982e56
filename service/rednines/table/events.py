"""Events: the public facts of a game, the same for every reader."""

from typing import Any

from rednines.rules.values import Value, replace
from rednines.table.game import Actor, Game, Millis, Seat

# Each event type and its facts (fields). A fact that an older event lacks is read as None.
FACTS: dict[str, tuple[str, ...]] = {
    "game_created": (),
    "game_started": (),
    "game_abandoned": ("reason", "by"),
    "game_finished": ("winners", "scores"),
    "seat_taken": ("seat", "kind"),
    "seat_left": ("seat", "by"),
    "token_reissued": ("seat", "by"),
    "round_started": ("round", "dealer"),
    "round_ended": ("result",),
    "turn_started": ("seat", "next_rank", "deadline"),
    "cards_played": ("seat", "cards"),
    "passed": ("seat",),
    "timed_out": ("seat",),
    "rematch_created": ("game_id",),
    "seat_ready": ("seat",),
    "seat_away": ("seat", "by"),
    "seat_back": ("seat",),
    "hold_started": ("reason", "until", "by"),
    "hold_ended": ("by",),
    "options_changed": ("by",),
}
# Extra facts of an event that an API key caused: the key's name and, on a play or pass, `by`.
FACTS_OF_A_KEY = ("by", "key_name")


class Event(Value, frozen=True):
    """One entry in a game's log. `seq` counts from 1."""

    seq: int
    type: str
    at: Millis
    facts: dict[str, Any]


class Change:
    """The new state of a game after a command, and the events that the command adds.

    It is built step by step. The game that it started from stays as it was.
    """

    def __init__(self, game: Game, now: Millis = 0, by: Actor | None = None) -> None:
        self.game = game
        self.now = now
        self.by = by  # who asked for the change; the events that start and end a pause report it
        self.events: list[Event] = []
        self.erases = False  # whether the change erases a player's personal data
        # The version before the first turn that the service took itself, such as a bot's turn.
        self.automatic_after: int | None = None

    def emit(self, type: str, **facts: Any) -> None:
        self.update(version=self.game.version + 1, changed_at=self.now)
        self.events.append(Event(self.game.version, type, self.now, facts))

    def sign(self, key_name: str) -> None:
        """Add the API key's name to the events that its request caused, not to automatic turns."""
        for event in self.events:
            if event.seq <= (self.automatic_after or event.seq):
                event.facts["key_name"] = key_name

    def update(self, **fields: Any) -> None:
        self.game = replace(self.game, **fields)

    def set_seat(self, number: int, seat: Seat) -> None:
        seats = self.game.seats
        self.update(seats=(*seats[:number], seat, *seats[number + 1 :]))

    def update_seat(self, number: int, **fields: Any) -> None:
        self.set_seat(number, replace(self.game.seats[number], **fields))
