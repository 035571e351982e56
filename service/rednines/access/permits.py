"""Who may do what. A permit returns quietly, or refuses with a 401 or a 403."""

from collections.abc import Callable

from rednines.access.callers import Caller, Role
from rednines.rules.refusal import Refusal
from rednines.table.game import Game
from rednines.table.seating import human_at
from rednines.table.view import Viewer

Permit = Callable[[Game, Caller], None]


def to_watch(game: Game, caller: Caller) -> None:
    if caller.role is Role.ANYONE and not game.options.spectators:
        raise Refusal("unauthorized", "This game has no spectators. Send a token or an API key.")


def to_join(game: Game, caller: Caller) -> None:
    if not game.options.public_join and caller.role is not Role.TENANT:
        code = "unauthorized" if caller.role is Role.ANYONE else "forbidden"
        raise Refusal(code, "This game has no public_join, so joining needs its tenant's API key.")


def to_play(game: Game, caller: Caller) -> None:
    _require(caller, "a seat token, or an API key and ?seat=N", Role.SEAT, Role.TENANT)


def to_leave(game: Game, caller: Caller) -> None:
    _require(caller, "a token or an API key", Role.SEAT, Role.HOST, Role.TENANT)


def to_host(game: Game, caller: Caller) -> None:
    _require(caller, "the host token or an API key", Role.HOST, Role.TENANT)


def to_start(game: Game, caller: Caller) -> None:
    if not (game.is_rematch and caller.role is Role.SEAT):
        to_host(game, caller)


def to_manage(game: Game, caller: Caller) -> None:
    _require(caller, "an API key", Role.TENANT)


def require_key(caller: Caller, **given: object) -> None:
    """Refuse the fields that only a tenant may use, if any has a value."""
    for name, value in given.items():
        if value is not None and caller.role is not Role.TENANT:
            raise Refusal("forbidden", f"`{name}` needs an API key. Send one, or leave it out.")


def acting_seat(game: Game, caller: Caller, viewer: Viewer) -> int:
    """The seat that the caller plays for."""
    if caller.acts_as is not None:
        human_at(game, caller.acts_as)
    if viewer.seat is None:
        raise Refusal("forbidden", "An API key acts for a player only with ?seat=N. Name the seat.")
    return viewer.seat


def _require(caller: Caller, needed: str, *roles: Role) -> None:
    if caller.role not in roles:
        raise Refusal("forbidden", f"This needs {needed}.")
