"""Who may call what. A route names one policy, which is both enforced and published."""

from collections.abc import Callable
from typing import NamedTuple

from rednines.access.callers import Caller, Role
from rednines.rules.refusal import Refusal
from rednines.table.checks import human_at
from rednines.table.game import Game
from rednines.table.view import Viewer

_NAMES = {Role.SEAT: "a seat token", Role.HOST: "the host token", Role.TENANT: "an API key"}


class Policy(NamedTuple):
    """The kinds of caller that a route takes, and what else must hold for one of them."""

    roles: tuple[Role, ...]
    condition: Callable[[Game, Caller], None] | None = None
    # Whether a token that the request itself has ended may still repeat that request.
    outlives_token: bool = False

    def check(self, game: Game, caller: Caller) -> None:
        self.check_role(caller)
        if self.condition:
            self.condition(game, caller)

    def check_role(self, caller: Caller) -> None:
        if caller.role is Role.ANYONE and Role.ANYONE not in self.roles:
            raise Refusal("unauthorized", "Send a credential as `Authorization: Bearer …`.")
        if caller.role not in self.roles:
            raise Refusal(
                "forbidden", f"This needs {' or '.join(map(_NAMES.__getitem__, self.roles))}."
            )


def _has_spectators(game: Game, caller: Caller) -> None:
    if caller.role is Role.ANYONE and not game.options.spectators:
        raise Refusal("unauthorized", "This game has no spectators. Send a token or an API key.")


def _is_public(game: Game, caller: Caller) -> None:
    if not game.options.public_join and caller.role is not Role.TENANT:
        code = "unauthorized" if caller.role is Role.ANYONE else "forbidden"
        raise Refusal(code, "This game has no public_join, so joining needs its tenant's API key.")


def _players_manage(game: Game, caller: Caller) -> None:
    if caller.role is Role.SEAT and not game.options.players_manage:
        raise Refusal("forbidden", "This needs the host token or an API key.")


def _players_start(game: Game, caller: Caller) -> None:
    if caller.role is Role.SEAT and game.options.manual_start:
        raise Refusal("forbidden", "Only the host token or an API key starts this game.")
    if not game.is_rematch:
        _players_manage(game, caller)


def _is_owner(game: Game, caller: Caller) -> None:
    if game.tenant and caller.role is not Role.TENANT:
        raise Refusal("forbidden", "Only its tenant's API key deletes this game.")


_ALL = (Role.SEAT, Role.HOST, Role.TENANT, Role.ANYONE)

KEY_OR_ANYONE = Policy((Role.TENANT, Role.ANYONE))
WATCHERS = Policy(_ALL, _has_spectators)
JOINERS = Policy(_ALL, _is_public)
PLAYERS = Policy((Role.SEAT, Role.TENANT))
PLAYERS_AND_MANAGERS = Policy((Role.SEAT, Role.HOST, Role.TENANT))
LEAVERS = PLAYERS_AND_MANAGERS._replace(outlives_token=True)
MANAGERS = Policy((Role.HOST, Role.TENANT))
OWNERS = Policy((Role.HOST, Role.TENANT), _is_owner)
STARTERS = Policy((Role.HOST, Role.TENANT, Role.SEAT), _players_start)
RESUMERS = Policy((Role.HOST, Role.TENANT, Role.SEAT), _players_manage)
PLATFORM = Policy((Role.TENANT,))


def require_key(caller: Caller, **given: object) -> None:
    """Refuse the fields that only a tenant may use, if any has a value."""
    for name, value in given.items():
        if value is not None and caller.role is not Role.TENANT:
            detail = f"`{name}` needs an API key. Send one, or leave it out."
            raise Refusal("forbidden", detail, field=name)


def acting_seat(game: Game, caller: Caller, viewer: Viewer) -> int:
    """The seat that the caller plays for."""
    if caller.acts_as is not None:
        human_at(game, caller.acts_as)
    if viewer.seat is None:
        raise Refusal("forbidden", "An API key acts for a player only with ?seat=N. Name the seat.")
    return viewer.seat
