"""Named game situations for tests. Each sets up hands, then makes real game changes. No I/O."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from rednines.rules.deal import shuffled_deal
from rednines.rules.position import Position, position_of
from rednines.rules.refusal import Refusal
from rednines.sandbox import steps
from rednines.sandbox.faults import FaultKind
from rednines.table import absence, management
from rednines.table.events import Change
from rednines.table.game import Actor, Game, Kind, Millis, Seat
from rednines.table.view import Json, Viewer, view

YOU = 0
SEED = bytes(range(32)).hex()
TIME: Millis = 1_798_804_800_000  # noon on 1 January 2027
_NAMES = "Ann Bo Cy Di Ed Flo Gus Hal Ivy Jo Kim Lee Max Nia Oz Pat".split()  # noqa: SIM905
_OTHERS_HOLD = 7


class State(NamedTuple):
    """A situation as seat 0 sees it. No seat has a bot, so the game never moves by itself."""

    sentence: str
    hand: str = "2H 5S 8D JC KH"
    pile: str = "3D 4C"
    turn: int = YOU
    options: Mapping[str, Any] = {}
    then: Callable[[Game], Iterable[Change]] = lambda game: ()
    is_waiting: bool = False
    fault: FaultKind | None = None

    def seats(self, count: int) -> list[Seat]:
        people = [Seat(Kind.HUMAN, name=name) for name in _NAMES[: 1 if self.is_waiting else count]]
        return people + [Seat(Kind.OPEN)] * (count - len(people))

    def all_options(self) -> dict[str, Any]:
        """Set each option whose default varies, so a state is the same with or without a tenant."""
        allowed = dict.fromkeys(("hints", "spectators", "public_join", "rematch"), True)
        return {**allowed, "sealed": False, "turn_seconds": None, **self.options}

    def position(self, seats: int) -> Position | None:
        if self.is_waiting:
            return None
        hand, pile = self.hand.split(), self.pile.split()
        shuffled = Counter(card for dealt in shuffled_deal(SEED, "", seats, 1) for card in dealt)
        rest = list((shuffled - Counter(hand + pile)).elements())
        hands = [hand, *(rest[seat::seats][:_OTHERS_HOLD] for seat in range(1, seats))]
        return position_of([(one, ()) for one in hands], [(one, None) for one in pile], self.turn)


def _go_out(game: Game) -> Iterable[Change]:
    return steps.autoplay(game, TIME, 1, None)


STATES = {
    "waiting for players": State("You sit in seat 0, and the others are open.", is_waiting=True),
    "your lead": State("The pile is empty, and you may lay any card.", pile=""),
    "your turn": State("The pile needs a five, and you must lay yours."),
    "you must pass": State("The pile needs a five, and you have none.", "2H 7S 8D JC KH"),
    "you hold a red nine": State("You may lay a red nine as a five, or pass.", "2H 7S 9H JC KH"),
    "you can go out": State("Your last card fits, and ends the round.", "5S"),
    "another's turn": State("Seat 1 is on turn.", turn=1),
    "your clock is about to run out": State(
        "It is your turn, and 1 s of your 30 is left.",
        options={"turn_seconds": 30},
        then=lambda game: steps.advance_clock(game, 29_000),
    ),
    "a break": State(
        "You went out in round 1, and a break of 30 s has just begun.",
        "5S",
        options={"break_seconds": 30},
        then=_go_out,
    ),
    "paused": State(
        "The host has paused the game in your turn.",
        then=lambda game: [management.pause(game, TIME, Actor.HOST)],
    ),
    "you are away": State(
        "You are marked away, and seat 1 is on turn.",
        turn=1,
        then=lambda game: [absence.mark_away(game, TIME, YOU, Actor.PLAYER)],
    ),
    "finished": State(
        "You have won a game of one round.", "5S", options={"rounds": 1}, then=_go_out
    ),
    "aborted": State(
        "The host has aborted the game.",
        then=lambda game: [management.abort(game, TIME, Actor.HOST)],
    ),
    "the next request is rate limited": State(
        "It is your turn. The next request to this game, or of `operation`, gets a 429.",
        fault=FaultKind.RATE_LIMITED,
    ),
    "the next request finds the service unavailable": State(
        "It is your turn. The next request to this game, or of `operation`, gets a 503.",
        fault=FaultKind.UNAVAILABLE,
    ),
}


def named(name: str) -> State:
    """Find a state by name, ignoring case and extra spaces, and accepting a curly apostrophe."""
    if state := STATES.get(" ".join(name.lower().replace("\u2019", "'").split())):
        return state
    raise Refusal("unknown_state", f"There is no state `{name}`. Use one of: {'; '.join(STATES)}.")


def values_of(game: Game, tokens: Mapping[int | None, str]) -> Json:
    """The response of `setUpState`. `tokens` are by seat, with the host's under None."""
    playable = view(game, Viewer(YOU))["you"]["playable"]
    return {
        "game_id": game.id,
        "seat": YOU,
        "token": tokens[YOU],
        "host_token": tokens[None],
        "version": game.version,
        "card": playable[0]["card"] if playable else None,
        "seat_tokens": [
            {"seat": seat, "token": token} for seat, token in tokens.items() if seat is not None
        ],
    }
